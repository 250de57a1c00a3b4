"""How the playbook chooses its hosts, which needs no cluster."""

import pytest

from tests.lab.playbook import run_playbook

PLAYBOOK = "scaleguard.kube.join_watch"


def test_a_large_inventory_takes_no_task_for_each_host(tmp_path):
    (tmp_path / "hosts.ini").write_text("[kube-node]\nworker[1:2000]\n")
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars/k8s_cluster.yml").write_text("scaleguard_skip: '*'\n")
    run = run_playbook("-i", "hosts.ini", PLAYBOOK, cwd=tmp_path)
    assert run.exit_code == 0, run.output
    assert [line.split()[0] for line in run.stdout.partition("PLAY RECAP")[2].splitlines()[1:] if line] == ["worker1"]


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [(("--limit", "worker1"), "leave --limit out"), (("--skip-tags", "always"), "would leave out the checks")],
)
def test_a_run_that_would_check_nothing_fails(arguments, hint, tmp_path):
    run = run_playbook(PLAYBOOK, *arguments, cwd=tmp_path)
    assert run.exit_code != 0
    assert hint in run.output
