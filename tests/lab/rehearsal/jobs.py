"""Rehearses real kubespray many times over, on the ansible-core that it pins, with the facts of a real host."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.listing import read_listing
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.tree import Tree
from tests.lab.hosts import Lab
from tests.lab.plans import write_yaml
from tests.lab.process import LabError
from tests.lab.state import CHECKOUT

Plain = dict[str, Any]
NEW = "new"


@cache
def _real_facts(lab: Lab, work: Path) -> Plain:
    inventory = lab.write_inventory(work / "real")
    arguments = ("-i", inventory, "cp1", "-m", "setup", "-a", "gather_subset=!all,network,hardware", "--tree", work)
    lab.playbook(*arguments, program="ansible", home=work, kubespray=False)
    return json.loads((work / "cp1").read_bytes())["ansible_facts"]  # type: ignore[no-any-return]


def host_facts(lab: Lab, work: Path, host: str, changes: Mapping[str, object] | None = None) -> Plain:
    """Those of the lab's control plane, under another name. `changes` may replace `os_release` too."""
    facts = {name.removeprefix("ansible_"): value for name, value in _real_facts(lab, work).items()}
    facts |= {"hostname": host, "nodename": host, "os_release": (lab.system / "usr/lib/os-release").read_text()}
    facts |= changes or {}
    return {"os_release": facts.pop("os_release"), "facts": facts, "listing": read_listing(Tree(lab.system))}


def rehearse_all(
    lab: Lab, work: Path, checkout: Path, inventory: Path, limit: str, jobs: Sequence[Plain]
) -> list[Plain]:
    """tests/fixtures/action_plugins/dump_rehearsals.py says what a job is. No host is contacted."""
    question, answer = work / "question.json", work / "answer.json"
    question.write_text(json.dumps({"kubespray": str(checkout), "jobs": jobs}))
    task = {"dump_rehearsals": {"question": str(question), "dest": str(answer)}, "run_once": True}
    playbook = write_yaml(work / "rehearse.yml", [{"hosts": "all", "gather_facts": False, "tasks": [task]}])
    env = {"ANSIBLE_ACTION_PLUGINS": str(CHECKOUT / "tests/fixtures/action_plugins")}
    run = lab.playbook(
        "-i", inventory, playbook, "--limit", limit, home=work, kubespray=checkout, env=env, timeout=3000
    )
    if run.exit_code:
        raise LabError(run.output[-6000:])
    return json.loads(answer.read_bytes())  # type: ignore[no-any-return]
