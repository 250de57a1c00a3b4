"""`make picture`: writes the README's picture from the failing run of `make demo`."""

from __future__ import annotations

import io
import sys

from rich.console import Console
from rich.padding import Padding
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from tests.lab import demo
from tests.lab.state import CHECKOUT

PICTURE = CHECKOUT / "docs/images/failing-run.svg"
_COLUMNS = 112

# Black, red, green, yellow, blue, magenta, cyan and white. Rich's own red is hard to read on its background.
_COLOURS = [
    *((110, 118, 129), (255, 123, 114), (63, 185, 80), (210, 153, 34)),
    *((88, 166, 255), (188, 140, 255), (57, 197, 207), (230, 237, 243)),
]
_THEME = TerminalTheme(background=(22, 27, 34), foreground=_COLOURS[-1], normal=_COLOURS)

# Rich's own template loads a font from the internet.
_TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
text {{ font-family: Menlo, "DejaVu Sans Mono", Consolas, monospace; font-size: {char_height}px; }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})">{backgrounds}{matrix}</g>
</svg>
"""


def main() -> None:
    with demo.broken_site() as site:
        run = demo.pre_scale(site, colours=True)
    if run.exit_code != 2 or "pre_scale: FAIL" not in run.stdout:
        sys.exit(f"The picture needs a run that ends with the verdict FAIL. This one said:\n{run.output}")
    PICTURE.parent.mkdir(exist_ok=True)
    PICTURE.write_text(svg(run.stdout))
    print(f"Wrote {PICTURE.relative_to(CHECKOUT)}")


def svg(output: str) -> str:
    """The run up to the end of its summary. Ansible's own error follows that, and has a path of this machine."""
    summary = output.partition("\nTASK [")[0].rstrip()
    console = Console(file=io.StringIO(), record=True, width=_COLUMNS)
    for line in Text.from_ansi(f"$ {demo.COMMAND}\n{summary}").split(allow_blank=True):
        # A line that is too long goes on at its own indent.
        indent = len(line.plain) - len(line.plain.lstrip())
        console.print(Padding.indent(line[indent:], indent) if indent else line)
    return console.export_svg(title="", theme=_THEME, code_format=_TEMPLATE, unique_id="run")


if __name__ == "__main__":
    main()
