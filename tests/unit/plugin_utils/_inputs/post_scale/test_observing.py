"""Whom post_scale expects, and how it takes an API server that refuses or is away."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.api import ApiError, Failure
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.pods import pod_from
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.snapshot import Snapshot
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.model import TrialQuestion
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.running import run_trial
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.settings import Settings
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs import cluster
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.post_scale.expectation import expect, spec_of
from tests.lab.set_ups import SetUp


@pytest.mark.parametrize(
    ("limit", "new", "names"),
    [
        ((), ["new"], {"new"}),
        ((), [], {"new", "old"}),
        ((), None, {"new", "old"}),
        (("new", "old"), ["new"], {"new", "old"}),
    ],
)
def test_without_a_limit_only_new_nodes_are_expected(tmp_path, limit, new, names):
    run = SetUp(tmp_path, None, limit=limit).start()
    run.arguments = {"new": new}
    expected, _hosts = expect(run, None if new is None else Snapshot(), ())
    assert set(expected.names) == names


@pytest.mark.parametrize("name", ["kube_version", "ip", "node_labels", "node_taints"])
def test_a_variable_that_needs_facts_is_named(tmp_path, name):
    run = SetUp(tmp_path, None, variables={name: "{{ ansible_board_name }}"}).start()
    assert list(spec_of(run, "new").unresolved) == [name]


def test_a_first_start_is_no_restart():
    container = {"ready": True, "restartCount": 0, "state": {"running": {"startedAt": "1970-01-01T00:01:40Z"}}}
    pod = pod_from(
        {"metadata": {"namespace": "a", "name": "b"}, "spec": {}, "status": {"containerStatuses": [container]}}
    )
    assert (pod.started, pod.restarted) == (100, None)


@pytest.fixture
def retry(monkeypatch):
    """Asks a cluster that fails for each of `causes` in turn, on a clock that only the pauses move."""
    pauses = []
    monkeypatch.setattr(cluster, "time", SimpleNamespace(sleep=pauses.append, monotonic=lambda: sum(pauses)))
    through = cluster.Cluster(None, Settings(), ["cp1"], None)

    def run(causes, deadline):
        def ask():
            return through.failures.update(cp1=Failure(causes.pop(0), "no")) if causes else "back"

        return through.retry(ask, deadline, lambda _place: None)

    return run


@pytest.mark.parametrize(
    ("cause", "seconds", "answer"), [("unreachable", 600, "back"), ("unreachable", 0, None), ("forbidden", 600, None)]
)
def test_only_an_absence_is_retried(retry, cause, seconds, answer):
    assert retry([cause], seconds) == answer


@pytest.mark.parametrize(("refusals", "answer"), [(3, "back"), (100, None)])
def test_a_server_that_is_back_may_refuse_for_a_moment(retry, refusals, answer):
    assert retry(["unreachable", *["forbidden"] * refusals], 600) == answer


DENIED, JOB = (
    ApiError("forbidden", "no"),
    {
        "metadata": {"name": "job", "uid": "1", "labels": {"scaleguard.kube/smoke": "run"}},
        "spec": {"activeDeadlineSeconds": 9},
    },
)


@pytest.mark.parametrize(
    ("replies", "deletions", "left"),
    [([DENIED], 0, None), ([JOB, DENIED], 1, None), ([JOB, ApiError("timeout", "late")], 1, DENIED.failure)],
)
def test_pods_that_were_denied_are_not_left_behind(replies, deletions, left):
    api = Mock(
        timeout=60,
        items=Mock(return_value=()),
        pages=Mock(side_effect=DENIED),
        create=Mock(side_effect=replies),
        delete=Mock(side_effect=DENIED),
    )
    smoke = run_trial(api, TrialQuestion("run", {"w1": "busybox"}))
    assert (list(smoke.refused), api.delete.call_count, smoke.left) == (["w1"], deletions, left)
