import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.api import ApiError
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.model import Decision, Request
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.timestamps import parse_time
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch import model
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.cluster_api import (
    from_machine,
    from_machine_pool,
)
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.core import Member, unanswered
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.karpenter import (
    from_node_claim,
    from_node_pool,
)
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.lags import lag_of
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.model import Carrier, Step, Validity, Waiting
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.served import served_at
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.tokens import judged
from tests.lab import autoscalers as made
from tests.lab.autoscalers import condition

CREATED, LATER = "2026-01-01T00:00:00Z", "2026-01-01T01:00:00Z"
TOKEN = "abcdef.0123456789abcdef"
both_versions = pytest.mark.parametrize("version", ["v1beta1", "v1beta2"])


def stored(item, generation=1, **metadata):
    return {
        **item,
        "metadata": {**item["metadata"], "creationTimestamp": CREATED, "generation": generation, **metadata},
    }


def writer(section, time=None):
    return {"fieldsV1": {f"f:{section}": {}}, **({"time": time} if time else {})}


def steps(records):
    return [each.step for each in records if isinstance(each, Waiting)]


class Objects:
    """An API that has these objects, and accepts no token."""

    def __init__(self, by_path):
        self.find, self.reviews = by_path.get, []

    def create(self, path, body):
        self.reviews.append(body)
        return {"status": {}}


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ([condition("Launched", "Unknown", "LaunchFailed")], [Step.INSTANCE]),
        ([condition("Launched"), condition("Registered", "Unknown")], [Step.REGISTRATION]),
        ([condition("Launched"), condition("Registered", "False", "MultipleNodesFound")], [Step.REGISTRATION]),
        ([condition("Launched"), condition("Registered"), condition("Initialized", "Unknown")], [Step.INITIALIZATION]),
        ([condition("Launched"), condition("Registered"), condition("Initialized", "Unknown", "NodeNotReady")], []),
        ([condition("Launched"), condition("Registered"), condition("Initialized")], []),
    ],
)
def test_a_node_claim_waits_at_its_first_open_step(conditions, expected):
    assert steps(from_node_claim(stored(made.node_claim("c", *conditions)))) == expected


def test_an_object_that_no_controller_has_touched_waits_at_the_start():
    assert steps(from_node_claim({**stored(made.node_claim("c")), "status": None})) == [Step.INSTANCE]
    assert steps(from_machine({**stored(made.machine("m")), "status": None})) == [Step.BOOTSTRAP_DATA]


@pytest.mark.parametrize(("status", "failing"), [("False", 1), ("Unknown", 0), ("True", 0)])
def test_a_node_pool_that_has_launched_nothing_is_not_failing(status, failing):
    pool = stored(made.node_pool("p", condition("NodeRegistrationHealthy", status)))
    assert len(list(from_node_pool(pool))) == failing


@both_versions
def test_a_machine_waits_until_it_has_a_node(version):
    assert steps(from_machine(stored(made.machine("m", version)))) == [Step.REGISTRATION]
    assert list(from_machine(stored(made.machine("m", version, nodeRef={"name": "n"})))) == []


@pytest.mark.parametrize(
    "status",
    [
        {"bootstrapReady": True, "failureMessage": "no quota"},
        {
            "initialization": {"bootstrapDataSecretCreated": True},
            "deprecated": {"v1beta1": {"failureMessage": "no quota"}},
        },
        {
            "bootstrapReady": True,
            "v1beta2": {"conditions": [condition("InfrastructureReady", "False", "", "no quota")]},
        },
    ],
)
def test_a_machine_without_an_instance_says_why(status):
    waiting = next(from_machine({**stored(made.machine("m")), "status": status}))
    assert (waiting.step, waiting.said) == (Step.INSTANCE, "no quota")


def test_slow_provisioning_does_not_count_against_the_join():
    provisioned = {"type": "InfrastructureReady", "status": "True", "lastTransitionTime": LATER}
    assert next(from_machine(stored(made.machine("m", conditions=[provisioned])))).since == parse_time(LATER)


def test_a_token_in_a_status_is_hidden():
    assert TOKEN[7:] not in repr(list(from_machine(stored(made.machine("m", failureMessage=f"bad: {TOKEN}")))))


@both_versions
@pytest.mark.parametrize(("replicas", "joined", "short"), [(3, 1, True), (3, 3, False), (2, 3, False), (0, 0, False)])
def test_a_machine_pool_is_judged_by_its_node_refs(version, replicas, joined, short):
    records = list(from_machine_pool(stored(made.machine_pool("p", version, replicas=replicas, joined=joined))))
    assert steps(records) == [Step.REGISTRATION] * short
    assert [each.waiting for each in records if isinstance(each, Carrier)] == [short]


@pytest.mark.parametrize(
    ("writers", "since"),
    [
        ([writer("spec", LATER)], LATER),
        ([writer("spec", CREATED), writer("status", LATER)], CREATED),
        ([writer("spec", CREATED), writer("spec"), writer("status", LATER)], LATER),
        ([], CREATED),
    ],
)
def test_an_old_pool_waits_only_since_it_was_scaled(writers, since):
    pool = stored(made.machine_pool("p", replicas=2, joined=1), managedFields=writers)
    assert next(from_machine_pool(pool)).since == parse_time(since)


@pytest.mark.parametrize(
    ("status", "annotations", "expected"),
    [
        ({}, {}, [(1, "", "")]),
        ({"observedGeneration": 2}, {}, []),
        ({"observedGeneration": 2, "failureMessage": "no hardware"}, {}, [(1, "", "no hardware")]),
        ({"observedGeneration": 2, "reconciledGeneration": 2, "failureMessage": "old"}, {}, []),
        ({"observedGeneration": 2}, {"anywhere.eks.amazonaws.com/paused": "false"}, []),
        (
            {"observedGeneration": 2},
            {"anywhere.eks.amazonaws.com/paused": "true"},
            [(1, "the annotation anywhere.eks.amazonaws.com/paused", "")],
        ),
    ],
)
def test_eks_anywhere_is_behind_also_where_it_observed_and_refused(status, annotations, expected):
    cluster = stored(made.eks_anywhere_cluster("c", **status), 2, annotations=annotations)
    assert [(each.reached, each.paused_by, each.said) for each in lag_of(model.EKSA_CLUSTER, cluster)] == expected


def test_cluster_api_is_paused_by_an_empty_annotation():
    deployment = stored(made.machine_deployment("md"), 2, annotations={"cluster.x-k8s.io/paused": ""})
    (lag,) = lag_of(model.MACHINE_DEPLOYMENT, deployment)
    assert lag.resume == "kubectl -n default annotate machinedeployments.cluster.x-k8s.io md cluster.x-k8s.io/paused-"


@pytest.mark.parametrize(
    ("decisions", "ready", "expected"),
    [
        ([Decision.PENDING], False, ["0"]),
        ([Decision.PENDING], True, []),
        ([Decision.DENIED, Decision.ISSUED], False, []),
        ([Decision.ISSUED, Decision.PENDING], False, ["1"]),
    ],
)
def test_only_a_nodes_latest_request_counts(decisions, ready, expected):
    requests = [Request(str(age), "n", decision, created=age) for age, decision in enumerate(decisions)]
    assert [each.name for each in unanswered(requests, [Member("n", ready, "")])] == expected


def serving(kind, **plurals):
    group = f"/apis/{kind.group}"
    lists = {f"{group}/{version}": {"resources": [{"name": plural}]} for version, plural in plurals.items()}
    return {group: {"versions": [{"version": version} for version in plurals]}, **lists}


@pytest.mark.parametrize(
    ("plurals", "version"),
    [
        ({"v1beta1": "machines", "v1beta2": "machines"}, "v1beta2"),
        ({"v1alpha4": "machines", "v1beta1": "machines"}, "v1beta1"),
        ({"v1beta2": "clusters", "v1beta1": "machines"}, "v1beta1"),
        ({"v1beta2": "clusters"}, ""),
    ],
)
def test_the_newest_known_version_is_used(plurals, version):
    assert served_at(Objects(serving(model.MACHINE, **plurals)), model.MACHINE).rpartition("/")[2] == version


def test_an_unknown_version_is_not_taken_for_absence():
    with pytest.raises(ApiError, match="served as v1beta1; expected v1"):
        served_at(Objects(serving(model.NODE_CLAIM, v1beta1="nodeclaims")), model.NODE_CLAIM)


@pytest.mark.parametrize(
    ("token", "own", "validity", "reviews"),
    [
        (TOKEN, {"default/prod"}, Validity.REFUSED, 1),
        (TOKEN, {"other/prod"}, Validity.OTHER_CLUSTER, 0),
        (TOKEN.upper(), {"default/prod"}, Validity.MALFORMED, 0),
        ("", {"default/prod"}, Validity.NO_TOKEN, 0),
    ],
)
def test_a_token_goes_only_to_its_own_cluster_and_is_not_returned(token, own, validity, reviews):
    path = "/apis/bootstrap.cluster.x-k8s.io/v1beta1/namespaces/default/kubeadmconfigs/m"
    config = made.kubeadm_config("m", token, "192.0.2.1:6443", "v1beta1")
    api = Objects({**serving(model.KUBEADM_CONFIG, v1beta1="kubeadmconfigs"), path: config})
    (carrier,) = judged(api, list(from_machine(stored(made.machine("m", "v1beta1"))))[1:], own, 600)
    assert (carrier.validity, len(api.reviews)) == (validity, reviews)
    assert TOKEN[7:] not in repr(carrier).lower()
