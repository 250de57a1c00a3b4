import pytest

from tests.lab.playbook import run_playbook


def write_play(directory, task):
    (directory / "play.yml").write_text(f"- hosts: localhost\n  gather_facts: false\n  tasks:\n    - {task}\n")


def test_sees_only_the_given_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("INHERITED", "leaked")
    write_play(tmp_path, """fail: {msg: "<{{ lookup('env', 'INHERITED') }}|{{ lookup('env', 'GIVEN') }}>"}""")

    run = run_playbook("play.yml", cwd=tmp_path, env={"GIVEN": "given"})

    assert run.exit_code == 2
    assert "<|given>" in run.stdout


def test_a_hang_ends_at_the_deadline(tmp_path):
    write_play(tmp_path, "wait_for: {timeout: 20}")
    with pytest.raises(TimeoutError, match="still running after 2 s"):
        run_playbook("play.yml", cwd=tmp_path, timeout=2)
