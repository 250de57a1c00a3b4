"""Writes docs/variables.md from the roles' argument specs: `make docs`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from tests.lab.state import CHECKOUT

PAGE = CHECKOUT / "docs/variables.md"
_ORDER = ("pre_scale", "post_scale", "pre_remove", "join_watch", "pool_check")
ROLES = tuple(role for role in _ORDER if (CHECKOUT / "roles" / role).is_dir())

_INTRODUCTION = """\
# Variables

`make docs` writes this page. `ansible-doc -t role scaleguard.kube.ROLE` says more about each variable.

Set them in the inventory or with `-e`: `true`, `a,b` for a list, and `90`, `90s` or `5m` for a time. A misspelt name
fails `run.input`. `scale` takes those of `pre_scale` and `post_scale`, and `remove_node` those of `pre_remove`.
[Kubespray's own variables](kubespray.md#variables-and-facts) are read too.

`scaleguard_skip`, `scaleguard_warn_only` and `scaleguard_strict` can differ between hosts. For findings about the
cluster, the first worker's values apply.
"""


@dataclass(frozen=True)
class Entry:
    """What one role says of one variable. The default is as a user would write it, and empty if there is none."""

    role: str
    default: str
    paragraphs: tuple[str, ...]


def variables() -> dict[str, list[Entry]]:
    """Those that more roles share come first."""
    found: dict[str, list[Entry]] = {}
    for role in ROLES:
        for name, entry in _entries(role):
            found.setdefault(name, []).append(entry)
    return dict(sorted(found.items(), key=lambda item: -len(item[1])))


def page() -> str:
    rows: dict[str, list[str]] = {}
    for name, entries in variables().items():
        roles = "every role" if len(entries) == len(ROLES) else ", ".join(f"`{entry.role}`" for entry in entries)
        rows.setdefault(roles, []).append(_row(name, entries))
    head = "| variable | default | meaning |\n|---|---|---|\n"
    return _INTRODUCTION + "".join(f"\n## For {roles}\n\n{head}{''.join(each)}" for roles, each in rows.items())


def _entries(role: str) -> Iterator[tuple[str, Entry]]:
    spec = yaml.safe_load((CHECKOUT / f"roles/{role}/meta/argument_specs.yml").read_text())["argument_specs"]["main"]
    for paragraph in spec["description"]:
        if described := re.fullmatch(r"C\((scaleguard_\w+)\) (lists .*)", paragraph):
            yield described[1], Entry(role, "[]", (described[2][0].upper() + described[2][1:],))
    for name, option in spec["options"].items():
        default, description = option.get("default", ""), option["description"]
        paragraphs = (description,) if isinstance(description, str) else tuple(description)
        yield name, Entry(role, default if isinstance(default, str) else json.dumps(default), paragraphs)


def _row(name: str, entries: list[Entry]) -> str:
    """The first paragraph that the roles share. A role may add to what the others say, but not say otherwise."""
    first = entries[0]
    shared = [each for each in first.paragraphs if all(each in entry.paragraphs for entry in entries)]
    if not shared or any(entry.default != first.default for entry in entries):
        raise ValueError(f"the roles' argument specs disagree on the meaning or the default of {name}")
    meaning = re.sub(r"\b[COV]\(([^)]*)\)", r"`\1`", shared[0])
    return f"| `{name}` | {f'`{first.default}`' if first.default else 'none'} | {meaning} |\n"


if __name__ == "__main__":
    PAGE.write_text(page())
