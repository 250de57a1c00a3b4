from dataclasses import replace

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.api import Failure
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.model import Decision, Request
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch import model
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.model import (
    Carrier,
    Discard,
    Lag,
    Ref,
    Step,
    Unready,
    Validity,
    Waiting,
    Watch,
)
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.join.churn import churn
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.join.controller import controller
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.join.missing import missing
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.join.stuck import stuck
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.join.token import token

NOW, GRACE = 100_000, 300
POOL = Ref(model.MACHINE_POOL, "p", "default")
FORBIDDEN = Failure("forbidden", "403")


def judge(watch):
    checks = (missing(watch, GRACE, 1, ()), stuck(watch, GRACE), token(watch), churn(watch, GRACE))
    return [*(each for found in checks for each in found), *controller(watch, GRACE)]


def problems(**seen):
    found = [each for each in judge(Watch(NOW, **seen)) if each.status.value not in ("pass", "skip")]
    assert all(each.fix for each in found)
    return [f"{each.check} {each.status.value} {each.cause}" for each in found]


@pytest.mark.parametrize(
    ("step", "age", "expected"),
    [
        *((step, GRACE - 1, []) for step in Step),
        (Step.BOOTSTRAP_DATA, GRACE, ["join.missing fail no_bootstrap_data"]),
        (Step.INSTANCE, GRACE, ["join.missing fail not_provisioned"]),
        (Step.REGISTRATION, GRACE, ["join.missing fail not_registered"]),
        (Step.INITIALIZATION, GRACE, ["join.stuck fail not_initialized"]),
    ],
)
def test_a_machine_has_its_grace(step, age, expected):
    assert problems(waiting=(Waiting(Ref(model.NODE_CLAIM, "c"), step, NOW - age, "general"),)) == expected


@pytest.mark.parametrize(
    ("decision", "age", "expected"),
    [
        (Decision.PENDING, 10, []),
        (Decision.PENDING, GRACE, ["join.stuck fail csr_pending"]),
        (Decision.APPROVED, GRACE, ["join.stuck fail csr_unsigned"]),
        (Decision.DENIED, GRACE, ["join.stuck fail csr_denied"]),
        (Decision.FAILED, GRACE, ["join.stuck fail csr_failed"]),
    ],
)
def test_requests(decision, age, expected):
    assert problems(requests=(Request("csr-1", "n", decision, created=NOW - age),)) == expected


@pytest.mark.parametrize(
    ("age", "unready_for", "reported"),
    [(60, 60, False), (600, 600, True), (1200, 30, False), (90_000, 90_000, True), (90_000, 600, False)],
)
def test_only_a_node_that_failed_young_is_stuck(age, unready_for, reported):
    assert (
        problems(unready=(Unready("n", NOW - age, NOW - unready_for, ""),)) == ["join.stuck fail not_ready"] * reported
    )


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"validity": Validity.VALID}, ("pass", "")),
        ({"validity": Validity.REFUSED}, ("fail", "refused")),
        ({"validity": Validity.REFUSED, "waiting": False}, ("warn", "refused")),
        ({"validity": Validity.UNSIGNED}, ("fail", "unsigned")),
        ({"validity": Validity.MALFORMED}, ("fail", "malformed")),
        ({"validity": Validity.NO_TOKEN}, ("skip", "no_token")),
        ({"validity": Validity.OTHER_CLUSTER}, ("skip", "other_cluster")),
        ({}, ("skip", "other_provider")),
        ({"failure": FORBIDDEN}, ("unknown", "forbidden")),
    ],
)
def test_tokens(changes, expected):
    found = token(Watch(carriers=(replace(Carrier(POOL, "p", "prod", "config", waiting=True), **changes),)))[0]
    assert (found.status.value, found.cause) == expected


@pytest.mark.parametrize(
    ("minutes", "unregistered", "expected"),
    [
        ((40, 25, 10), True, ["join.churn fail discarded"]),
        ((40, 25, 10), False, ["join.churn warn remediated"]),
        ((25, 10), True, []),
        ((10, 10, 10), True, []),
        ((55, 45, 35), True, []),
    ],
)
def test_a_loop_is_repeated_and_still_going(minutes, unregistered, expected):
    discards = tuple(Discard("g", f"m{number}", NOW - 60 * ago, unregistered) for number, ago in enumerate(minutes))
    assert problems(discards=discards) == expected


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"since": NOW - 5}, None),
        ({"since": NOW - 5, "paused_by": "spec.paused"}, None),
        ({}, "fail not_observed"),
        ({"since": None}, "warn not_observed"),
        ({"since": None, "paused_by": "spec.paused"}, "fail paused"),
        ({"said": "no hardware {0}"}, "fail failure_message"),
        ({"said": "no hardware", "controller_down": True}, "fail controller_down"),
    ],
)
def test_a_lag_is_explained(changes, expected):
    lag = replace(Lag(POOL, 2, 1, NOW - GRACE), **changes)
    assert problems(lags=(lag,)) == ([f"join.controller {expected}"] if expected else [])


def test_what_was_not_read_never_passes():
    kinds = [each for each in vars(model).values() if isinstance(each, model.Kind)]
    parts = (model.NODES, model.REQUESTS, model.EVENTS, *map(model.resource, kinds))
    assert {(each.status.value, each.cause) for each in judge(Watch(unread=dict.fromkeys(parts, FORBIDDEN)))} == {
        ("unknown", "forbidden")
    }
