"""Gets plans out of a real ansible-playbook run, through the action plugin in tests/fixtures/action_plugins."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from tests.lab.playbook import run_playbook
from tests.lab.state import CHECKOUT

Plain = dict[str, Any]


def write_yaml(path: Path, content: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(content, sort_keys=False))
    return path


def facts_of(host: str, address: str, architecture: str = "x86_64") -> Plain:
    return {
        "architecture": architecture,
        "system": "Linux",
        "os_family": "Debian",
        "hostname": f"{host}-os",
        "default_ipv4": {"address": address},
        "default_ipv6": {},
    }


def run_planner(  # noqa: PLR0913 - all but three are options
    work: Path,
    hosts: Sequence[str],
    facts: Mapping[str, Plain],
    *arguments: str,
    kubespray: str = "",
    read: Sequence[str] = (),
    first: Sequence[Plain] = (),
    then: Sequence[Plain] = (),
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    venv: Path | None = None,
) -> Plain:
    """Plan `hosts` of the inventory in `work`/inventory, between the plays `first` and `then`.

    Returns the plugin's answer, with Ansible's `output`.
    """
    question, answer = work / "question.json", work / "answer.json"
    question.write_text(
        json.dumps({"kubespray": kubespray, "hosts": hosts, "facts": facts, "addresses": {}, "read": read})
    )
    task = {"dump_plan": {"question": str(question), "dest": str(answer)}, "run_once": True}
    playbook = write_yaml(work / "plan.yml", [*first, {"hosts": "all", "gather_facts": False, "tasks": [task]}, *then])
    settings = {
        "ANSIBLE_ACTION_PLUGINS": str(CHECKOUT / "tests/fixtures/action_plugins"),
        "ANSIBLE_CACHE_PLUGIN": "memory",
        **(env or {}),
    }
    run = run_playbook("-i", work / "inventory", playbook, *arguments, cwd=cwd or work, env=settings, venv=venv)
    if run.exit_code:
        raise RuntimeError(run.output[-6000:])
    return {**json.loads(answer.read_bytes()), "output": run.output}
