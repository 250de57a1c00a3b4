"""The rehearsal of a playbook against Ansible's own run of it."""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.lab.plans import write_yaml
from tests.lab.playbook import run_playbook
from tests.lab.state import CHECKOUT

FIXTURES = CHECKOUT / "tests/fixtures"
HOSTS = ("one", "two", "three")


@pytest.mark.parametrize("tags", [(), ("--skip-tags", "late,applied"), ("--tags", "first,applied")], ids=" ".join)
def test_what_is_called_certain_is_what_runs(tmp_path, tags):
    top, out = shutil.copytree(FIXTURES / "playbook-constructs", tmp_path / "checkout"), tmp_path / "out"
    out.mkdir()
    facts = {host: {"facts": {"hostname": "h", "system": "Linux"}, "listing": {str(out): ""}} for host in HOSTS}
    (tmp_path / "question.json").write_text(json.dumps({"kubespray": str(top), "jobs": [{"facts": facts}]}))
    arguments = {"question": str(tmp_path / "question.json"), "dest": str(tmp_path / "answer.json")}
    task = {"dump_rehearsals": arguments, "run_once": True, "tags": "always"}
    play = write_yaml(tmp_path / "play.yml", [{"hosts": "all", "gather_facts": False, "tasks": [task]}])
    env = {f"ANSIBLE_{kind.upper()}_PLUGINS": str(FIXTURES / f"{kind}_plugins") for kind in ("action", "callback")}
    for playbook in (play, top / "scale.yml"):
        given = (
            "-i",
            top / "inventory",
            "--limit",
            "kube_node",
            "-e",
            f"out={out} ansible_python_interpreter={sys.executable}",
        )
        run = run_playbook(playbook, *given, *tags, cwd=top, env=env | {"TASK_TRACE": str(tmp_path / playbook.stem)})
        assert run.exit_code == 0, run.output[-3000:]

    (answer,) = json.loads((tmp_path / "answer.json").read_bytes())
    entries = map(json.loads, (tmp_path / "scale").read_text().splitlines())
    ran = Counter((each["host"], str(Path(each["ran"]).relative_to(top))) for each in entries)
    traced = [
        (host, place, runs) for host in HOSTS for place, runs, module in answer["trace"][host] if module != "meta"
    ]
    certain = Counter((host, place) for host, place, runs in traced if runs == "CERTAINLY")
    assert (answer["stopped"], answer["findings"], answer["not_followed"]) == ("", [], [])
    assert certain - ran == Counter()
    assert [place for _host, place in ran - certain] == ([] if "--tags" in tags else ["scale.yml:55"])
