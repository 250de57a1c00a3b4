"""Writes docs/checks.md from the checks' declarations: `make docs`."""

from __future__ import annotations

import sys
from importlib import import_module
from itertools import groupby
from typing import NamedTuple

from tests.lab.collection import collections_path
from tests.lab.state import CHECKOUT

PAGE = CHECKOUT / "docs/checks.md"
_ENGINE = "ansible_collections.scaleguard.kube.plugins.plugin_utils._engine"

_INTRODUCTION = """\
# Checks

`make docs` writes this page. The fixes here are general; a [finding](failures.md) has one that names your host, URL or
variable. Ids that start with `site.` are [your own](playbooks.md#your-own-checks).
"""

_OF_THE_RUN = """
## The run itself: every stage

These appear only where they do not hold, and no setting skips them.

| id | holds when | if it does not |
|---|---|---|
"""


class _Stage(NamedTuple):
    title: str
    families: tuple[str, ...]


_STAGES = (
    _Stage(
        "Before a scale-out: `pre_scale`",
        ("artifact", "token", "network", "version", "inventory", "kubespray", "host", "cluster"),
    ),
    _Stage("After a scale-out: `post_scale`", ("node", "cluster.undisturbed")),
    _Stage("Removing a node: `pre_remove` and `remove_node`", ("remove",)),
    _Stage("Failed joins: `join_watch`", ("join", "alert")),
    _Stage("Node-pool changes: `pool_check`", ("pool",)),
)


def page() -> str:
    sys.path.append(str(collections_path()))
    checks, run = (import_module(f"{_ENGINE}.{name}") for name in ("checks", "faults"))
    catalogue = {each: checks.judges_of(each)[0].declared for each in checks.check_ids() if not each.startswith("run.")}
    stage_of = {family: stage for stage in _STAGES for family in stage.families}

    def family(check: str) -> str:
        return check if check in stage_of else check.partition(".")[0]

    ordered = sorted(catalogue, key=lambda check: (list(stage_of).index(family(check)), check))
    text = _INTRODUCTION
    for stage, ids in groupby(ordered, lambda check: stage_of[family(check)]):
        text += f"\n## {stage.title}\n\n| id | holds when | if it does not |\n|---|---|---|\n"
        text += "".join(f"| `{check}` | {catalogue[check].purpose} | {catalogue[check].fix} |\n" for check in ids)
    rows = (f"| `{each.id}` | {each.purpose} | {each.fix} |\n" for each in (run.INPUT, run.ANSIBLE, run.COMPLETED))
    return text + _OF_THE_RUN + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page())
