"""The rehearsal works templates out by itself. Where it claims a value or a failure, that must be Ansible's."""

import json
from random import Random

import pytest

from tests.lab.plans import write_yaml
from tests.lab.playbook import run_playbook
from tests.lab.state import CHECKOUT
from tests.lab.templates import FILTER_PLUGIN, Generated

VARIABLES = {
    "number": 5,
    "indirect": "{{ number }}",
    "nothing": None,
    "indirect_nothing": "{{ nothing }}",
    "yes_": True,
    "word": "word",
    "words": ["x", "y"],
    "as_json": "{{ words | to_json }}",
    "table": {"a": {"b": "{{ word }}"}},
    "rows": [{"n": 1}, {"n": 2, "extra": True}],
    "broken": "a{{ absent }}",
    "partly_broken": {"fine": 1, "broken": "{{ absent }}"},
    "cycle_a": "{{ cycle_b }}",
    "cycle_b": "{{ cycle_a }}",
}


def compared(directory, variables, env=None):
    """By each variable as it is written: our result, and Ansible's."""
    task = {"compare_templates": {"dest": str(directory / "results.json")}}
    play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": [task]}
    env = {"ANSIBLE_ACTION_PLUGINS": str(CHECKOUT / "tests/fixtures/action_plugins"), **(env or {})}
    run = run_playbook(write_yaml(directory / "play.yml", [play]), cwd=directory, env=env)
    assert run.exit_code == 0, run.output[-3000:]
    results = json.loads((directory / "results.json").read_bytes())
    return {repr(written): results[name] for name, written in variables.items() if name in results}


@pytest.mark.parametrize("native", ["false", "true"])
def test_each_construct_has_the_value_that_ansible_gives_it(tmp_path, native):
    lines = (CHECKOUT / "tests/fixtures/templates.txt").read_text().splitlines()
    cases = {f"case{number}": text for number, text in enumerate([*lines, *(f"{line}\n" for line in lines[:20])])}

    results = compared(tmp_path, VARIABLES | cases, {"ANSIBLE_JINJA2_NATIVE": native})

    assert {written: pair for written, pair in results.items() if pair[0] != pair[1]} == {}
    assert [written for written, pair in results.items() if pair[0] == "<unknown>"] == []


def test_a_generated_template_has_that_value_or_is_unknown_and_runs_no_program(tmp_path):
    generated = Generated(Random(0), tmp_path)
    for _number in range(200):
        generated.add()
    (tmp_path / "filter_plugins").mkdir()
    (tmp_path / "filter_plugins/own.py").write_text(FILTER_PLUGIN)
    given = {"site": "a", "nested": {"sites": ["a"]}, "ansible_kernel": "a", **generated.common()}
    effects = {
        "piped": "{{ lookup('pipe', 'touch piped') }}",
        "password": "{{ lookup('password', 'written.creds') }}",
        "with_it": "{{ password | default('d') }}",
    }

    results = compared(tmp_path, given | generated.variables | effects)

    assert {written: pair for written, pair in results.items() if pair[0] != pair[1]} == {}
    assert sum(ours not in ("<unknown>", "<fails>") for ours, _theirs in results.values()) > 40
    assert [path.name for path in tmp_path.rglob("*") if path.name in ("piped", "written.creds")] == []
