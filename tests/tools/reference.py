"""The reference of the modules and roles, by antsibull-docs: `lint` checks it, and `build` writes dist/reference."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.lab.collection import copy_sources
from tests.lab.state import CHECKOUT

SITE = CHECKOUT / "dist/reference"

_PRIVATE = re.compile(r"^short_description: .* \(private\)$", re.MULTILINE)
_SPHINX_SETTINGS = {
    "project": "scaleguard.kube",
    "extensions": "sphinx_antsibull_ext",
    "html_theme": "nature",
    "html_copy_source": "0",
    "html_show_copyright": "0",
    # Links into Ansible's own manual resolve only with its index, which would have to be fetched. `lint` checks them.
    "suppress_warnings": "ref.ref",
}


def private_plugins(collection: Path) -> list[Path]:
    """The modules and lookups whose documentation says that they serve only our roles and playbooks."""
    return sorted(path for path in collection.glob("plugins/*/*.py") if _PRIVATE.search(path.read_text()))


def lint(scratch: Path) -> None:
    """It covers the private plugins too, as ansible-doc and Galaxy show them."""
    _run(
        scratch,
        *("antsibull-docs", "lint-collection-docs", "--plugin-docs", "--no-skip-rstcheck"),
        *("--validate-collection-refs=dependent", "--disallow-unknown-collection-refs"),
        copy_sources(scratch),
    )


def build(scratch: Path) -> None:
    """antsibull-docs cannot be told to leave a plugin out, so it reads a copy without the private ones."""
    for plugin in private_plugins(copy_sources(scratch)):
        plugin.unlink()
    rst, html = scratch / "rst", scratch / "html"
    rst.mkdir(mode=0o700)  # antsibull-docs refuses a directory that others can write to
    _run(
        scratch,
        *("antsibull-docs", "collection", "--use-current", "--squash-hierarchy", "--fail-on-error"),
        *(f"--dest-dir={rst}", "scaleguard.kube"),
    )
    _run(
        scratch,
        *("sphinx-build", "--isolated", "--quiet", "--fail-on-warning", f"--doctree-dir={scratch / 'doctrees'}"),
        *(f"--define={name}={value}" for name, value in _SPHINX_SETTINGS.items()),
        *(rst, html),
    )
    shutil.rmtree(SITE, ignore_errors=True)
    shutil.copytree(html, SITE)
    print(SITE.relative_to(CHECKOUT) / "index.html")


def _run(collections: Path, program: str, *arguments: str | Path) -> None:
    tools = Path(sys.prefix, "bin")
    # antsibull-docs starts ansible-doc by name.
    environment = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}", "ANSIBLE_COLLECTIONS_PATH": str(collections)}
    command = [tools / program, *arguments]
    result = subprocess.run(command, env=os.environ | environment, stdin=subprocess.DEVNULL, check=False)
    if result.returncode:
        sys.exit(f"{program} failed with exit code {result.returncode}")


def main() -> None:
    verbs = {"lint": lint, "build": build}
    parser = argparse.ArgumentParser(prog="python -m tests.tools.reference", description=__doc__)
    parser.add_argument("verb", choices=verbs)
    verb = verbs[parser.parse_args().verb]
    with tempfile.TemporaryDirectory() as scratch:
        verb(Path(scratch))


if __name__ == "__main__":
    main()
