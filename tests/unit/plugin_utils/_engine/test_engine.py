"""The engine, on checks and inputs of its own; and that every real check can get its inputs."""

from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from typing import NewType

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError
from ansible_collections.scaleguard.kube.plugins.module_utils._core.findings import Status, passed, problem, skipped
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine import engine as module
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.checks import check, check_ids, judges_of
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.engine import Engine, providers_in
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.inputs import (
    BlockedError,
    Each,
    FoundBy,
    Host,
    Hosts,
    MissingError,
    Wanted,
)
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.cluster import ControlPlaneHealth
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.run import Run

Size = NewType("Size", int)
Total = NewType("Total", int)
Costly = NewType("Costly", str)
SIZES = {
    "fine": 1,
    "gone": BlockedError("a.root"),
    "other": MissingError(skipped("n_a", "no")),
    "typo": InputError("bad size"),
    "bug": KeyError("PLANTED"),
}


@check("a.root", "", fix="")
def root(host: Host):
    yield problem(Status.FAIL, "down", "it is down", fix="start it", root="down") if host == "gone" else passed("up")


@check("a.size", "", fix="")
def size(own: Size):
    yield passed(str(own))


@check("a.total", "", fix="")
def total(every: Each[Size], absent: Costly | None, later: Callable[[], Total]):
    yield passed(f"{sorted(every)} {absent} {later()}")


@check("a.wanted", "", fix="")
def wanted(inputs: Wanted):
    yield passed(str(Size in inputs))


@check("a.crash", "", fix="")
def crash():
    yield passed("so far")
    raise KeyError("PLANTED")


@pytest.fixture
def run(monkeypatch):
    asked = []

    def own_size(host: Host) -> Size:
        asked.append(host)
        if isinstance(SIZES[host], Exception):
            raise SIZES[host]
        return SIZES[host]

    judges = {each.declared.id: (each,) for each in (root, size, total, wanted, crash)}
    monkeypatch.setattr(module, "providers_in", lambda _folder: {Size: own_size})
    monkeypatch.setattr(module, "judges_of", judges.__getitem__)

    def start(*checks, skipped=None):
        engine = Engine("", {Hosts: tuple(SIZES), Total: 7}, lambda host: (skipped or {}).get(host, ()))
        findings = [*engine.run(checks), *engine.faults]
        assert "PLANTED" not in repr(findings)
        return findings

    start.asked = asked
    return start


def said(findings):
    return [(each.check, *each.hosts, each.status.value, each.cause) for each in findings]


def test_the_engine_says_why_an_input_is_missing(run):
    assert said(run("a.size")) == [
        ("a.size", "fine", "pass", ""),
        ("a.size", "gone", "unknown", "blocked"),
        ("a.size", "other", "skip", "n_a"),
        ("a.size", "typo", "unknown", "blocked"),
        ("a.size", "bug", "unknown", "blocked"),
        ("run.input", "typo", "fail", "bad_input"),
        ("run.completed", "bug", "unknown", "internal_error"),
    ]


def test_a_skipped_check_still_blocks_those_that_rest_on_it(run):
    (gone,) = (
        each
        for each in run("a.root", "a.size", skipped={"gone": ["a.root"]})
        if each.cause == "blocked" and each.hosts == ("gone",)
    )
    assert (gone.check, gone.root, gone.fix) == ("a.size", "down", "start it")


def test_a_check_of_the_cluster_runs_once_and_each_input_is_worked_out_once(run):
    (finding,) = (each for each in run("a.size", "a.total") if each.check == "a.total")
    assert (finding.hosts, finding.message) == ((), "['fine'] None 7")
    assert run.asked == list(SIZES)


def test_nothing_is_worked_out_or_wanted_for_a_skipped_check(run):
    findings = run("a.size", "a.wanted", skipped={"fine": ["a.size"]})
    assert "fine" not in run.asked
    assert [each.message for each in findings if each.check == "a.wanted"][:2] == ["False", "True"]


def test_a_check_that_raises_is_unknown_and_keeps_what_it_found(run):
    assert said(run("a.crash")) == [("a.crash", "pass", ""), ("a.crash", "unknown", "internal_error")]


def test_where_the_hosts_are_not_known_a_check_says_so_once(monkeypatch):
    def hosts() -> Hosts:
        raise MissingError(skipped("n_a", "no hosts"))

    monkeypatch.setattr(module, "providers_in", lambda _folder: {Hosts: hosts})
    monkeypatch.setattr(module, "judges_of", lambda _check: (root,))
    assert said(Engine("", {}, lambda _host: ()).run(["a.root"])) == [("a.root", "skip", "n_a")]


STAGES = {
    name: import_module(f"{module.__package__.rpartition('.')[0]}._stages.{name}").STAGE
    for name in ("pre_scale", "post_scale", "join_watch", "pool_check", "pre_remove", "remove_node")
}


def test_every_check_has_a_file_of_its_name_and_a_stage():
    assert {each for stage in STAGES.values() for each in stage.check_ids} == set(check_ids())
    assert [each for each in check_ids() if not judges_of(each)] == []


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_provides_every_input_of_its_checks(name):
    engine, judges = (
        Engine(name, {}, lambda _host: ()),
        [each for id_ in STAGES[name].check_ids for each in judges_of(id_)],
    )
    needed = frozenset().union(*(engine._needs(each.function) for each in judges))  # noqa: SLF001
    only_before_the_join = {ControlPlaneHealth} if name != "pre_scale" else set()
    assert needed - {*providers_in(name), Run, Host, FoundBy, ExitStack} == only_before_the_join
