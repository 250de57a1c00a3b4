# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Faults on the controller itself. A callback plugin plants them, as it is loaded before the workers are forked."""

import json

import pytest

from tests.lab import pools
from tests.lab.playbook import run_playbook
from tests.lab.reports import Report

PLUGIN = """
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "fault"
"""
FULL_AT_THE_LAST_FILE = """
from pathlib import Path

write_text = Path.write_text

def filling(path, text, **options):
    if "pool_check.md" in path.name:
        path.touch()
        path = Path("/dev/full")
    write_text(path, text, **options)

Path.write_text = filling
"""
DEFECT = """
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pool_check import change

def read_plan(document):
    raise KeyError("https://ci:PLANTED@mirror/plan")

change.read_plan = read_plan
"""
# Each stands for a core that has changed something of which we are not told.
CHANGED_CORES = {
    "facts cannot be read": """
from ansible.vars.manager import VariableManager

VariableManager.set_nonpersistent_facts = lambda *arguments: None
""",
    "modules cannot be run": """
from ansible.plugins.action import ActionBase

ActionBase._execute_module = lambda self, request: {}
""",
    "templates give wrong values": """
from ansible_collections.scaleguard.kube.plugins.plugin_utils._ansible import variables

variables.Templar = lambda loader, variables: type("Lazy", (), {"template": lambda self, text: text})()
""",
    "cannot be kept out of the log": """
from ansible.utils.display import Display

Display.vvv = lambda self, msg, host=None: None
""",
}


@pytest.fixture
def pool_check(tmp_path):
    """Checks a change that is sound."""

    def run(fault, *arguments):
        (tmp_path / "fault.py").write_text(PLUGIN + fault)
        (tmp_path / "plan").write_text(json.dumps(pools.plan([pools.node_pool()], [pools.node_pool(node_count=5)])))
        variables = "scaleguard_pool_change=plan scaleguard_report_dir=reports"
        env = {"ANSIBLE_CALLBACK_PLUGINS": str(tmp_path)}
        return run_playbook("scaleguard.kube.pool_check", "-e", variables, *arguments, cwd=tmp_path, env=env)

    return run


def test_a_full_disk_fails_the_run_after_the_summary_and_leaves_no_file(pool_check, tmp_path):
    run = pool_check(FULL_AT_THE_LAST_FILE)
    assert run.exit_code == 2
    assert "pool_check: PASS" in run.stdout
    assert "pool_check.md cannot be written: No space left on device" in run.stdout
    assert list((tmp_path / "reports").iterdir()) == []


def test_a_defect_outside_any_check_is_reported_and_cannot_be_skipped(pool_check, tmp_path):
    run = pool_check(DEFECT, "-vvv", "-e", "scaleguard_skip=*")
    assert run.exit_code == 2
    assert "PLANTED" not in run.output
    assert Report.read(tmp_path / "reports/pool_check.json").problems == {
        ("run.completed", "unknown", "internal_error")
    }


@pytest.mark.parametrize("symptom", CHANGED_CORES)
def test_a_core_that_fails_the_self_test_does_not_pass(pool_check, tmp_path, symptom):
    run = pool_check(CHANGED_CORES[symptom], "-e", "scaleguard_skip=*")
    (finding,) = Report.read(tmp_path / "reports/pool_check.json").findings
    assert (run.exit_code, finding["check"], finding["cause"]) == (2, "run.ansible", "self_test")
    assert symptom in finding["message"]
