import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.stages import is_start_up
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.daemonsets import Taint, daemonset_from

LABELS = {"kubernetes.io/os": "linux", "cores": "8"}
TAINT = Taint("dedicated", "db", "NoSchedule")


def daemonset(**pod):
    spec = {"containers": [{"image": "agent:1"}], **pod}
    return {"metadata": {"namespace": "ops", "name": "agent"}, "spec": {"template": {"spec": spec}}}


def affinity(*terms, kind="matchExpressions"):
    terms = [{kind: [{"key": key, "operator": operator, "values": values}]} for key, operator, *values in terms]
    return {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    }


@pytest.mark.parametrize(
    ("pod", "taints", "lands"),
    [
        ({"nodeSelector": {"kubernetes.io/os": "linux"}}, [], True),
        ({"nodeSelector": {"kubernetes.io/os": "windows"}}, [], False),
        (affinity(("gpu", "Exists")), [], False),
        (affinity(("gpu", "Exists"), ("cores", "Gt", "4")), [], True),
        (affinity(("cores", "Lt", "4")), [], False),
        (affinity(("gpu", "NotIn", "yes")), [], True),
        (affinity(("cores", "DoesNotExist")), [], False),
        (affinity(("metadata.name", "In", "w1"), kind="matchFields"), [], True),
        ({}, [TAINT], False),
        ({}, [Taint("dedicated", "db", "PreferNoSchedule")], True),
        ({}, [Taint("node.kubernetes.io/role", "gpu", "NoSchedule")], False),
        ({}, [Taint("node.kubernetes.io/disk-pressure", "", "NoSchedule")], True),
        ({}, [Taint("node.kubernetes.io/network-unavailable", "", "NoSchedule")], False),
        ({"hostNetwork": True}, [Taint("node.kubernetes.io/network-unavailable", "", "NoSchedule")], True),
        ({"tolerations": [{"operator": "Exists"}]}, [TAINT], True),
        ({"tolerations": [{"key": "dedicated", "value": "db"}]}, [TAINT], True),
        ({"tolerations": [{"key": "dedicated", "value": "web"}]}, [TAINT], False),
        ({"tolerations": [{"operator": "Exists", "effect": "NoExecute"}]}, [TAINT], False),
    ],
)
def test_where_it_lands(pod, taints, lands):
    assert daemonset_from(daemonset(**pod)).lands_on("w1", LABELS, taints) is lands


def test_init_images_count_and_those_never_pulled_do_not():
    init = [{"image": "setup:1"}, {"image": "local:1", "imagePullPolicy": "Never"}]
    assert daemonset_from(daemonset(initContainers=init)).images == ("setup:1", "agent:1")


def test_the_service_accounts_pull_secret_counts():
    assert daemonset_from(daemonset(serviceAccountName="puller"), {("ops", "puller")}).pulls_with_secret
    assert not daemonset_from(daemonset(), {("ops", "puller")}).pulls_with_secret


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("startup-taint.cluster-autoscaler.kubernetes.io/gpu", True),
        ("ignore-taint.cluster-autoscaler.kubernetes.io/gpu", True),
        ("readiness.k8s.io/network", True),
        ("status-taint.cluster-autoscaler.kubernetes.io/gpu", False),
    ],
)
def test_start_up_taints(key, expected):
    assert is_start_up(Taint(key, "", "NoSchedule")) is expected
