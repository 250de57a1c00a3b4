import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._checks.version import drift, skew
from ansible_collections.scaleguard.kube.plugins.module_utils._core.pins import Pins
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.api import Failure
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.daemonsets import DaemonSet
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.nodes import Node
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.state import ClusterState

CLUSTER = ClusterState(
    api_servers=("1.34.3",),
    nodes=(Node("a", runtime="containerd://2.2.3"), Node("b", runtime="docker://28.3.1")),
    daemonsets=(
        DaemonSet("kube-system", "calico-node", ("quay.io/calico/cni:v9.9.9", "mirror:5000/calico/node:v3.31.5")),
    ),
)


@pytest.mark.parametrize(
    ("pin", "servers", "status", "cause"),
    [
        ("1.34.9", ("1.34.3",), "pass", ""),
        ("v1.34.0", ("1.34.3",), "pass", ""),
        ("1.35.0", ("1.34.3",), "fail", "newer"),
        ("1.35.0", ("1.35.0", "1.34.3"), "fail", "newer"),
        ("1.34.3", ("1.35.0", "1.34.3"), "pass", ""),
        ("1.31.0", ("1.34.3",), "warn", "older"),
        ("1.30.9", ("1.34.3",), "fail", "too_old"),
        ("1.31.0", ("1.34.3", "1.35.0"), "fail", "too_old"),
        ("1.24.0", ("1.27.0",), "fail", "too_old"),
        ("", ("1.34.3",), "skip", "no_version"),
    ],
)
def test_skew(pin, servers, status, cause):
    assert [(each.status.value, each.cause) for each in skew(Pins(pin), ClusterState(api_servers=servers))] == [
        (status, cause)
    ]


def test_skew_never_passes_unread():
    (finding,) = skew(Pins("1.34.3"), ClusterState(unread={"api_servers": Failure("forbidden", "no")}))
    assert (finding.status.value, finding.cause) == ("unknown", "forbidden")


@pytest.mark.parametrize(
    ("pins", "warnings"),
    [
        (Pins("1.34.3", runtime="containerd", runtime_version="2.2.3"), {}),
        (Pins("1.34.3", runtime="docker", runtime_version="28.3"), {}),
        (Pins("1.34.3", runtime="docker", runtime_version="latest"), {}),
        (Pins("1.34.3", runtime="crio", runtime_version="1.34.0"), {}),
        (Pins("1.35.0", network_plugin="calico", network_plugin_version="3.31.5"), {}),
        (Pins("1.34.1"), {"kube_version": "differs"}),
        (Pins("1.34.1", kube_version_pinned=False), {"kube_version": "unpinned"}),
        (Pins("1.34.3", runtime="containerd", runtime_version="2.1.0"), {"containerd_version": "differs"}),
        (Pins("1.34.3", network_plugin="calico", network_plugin_version="3.30.0"), {"calico_version": "differs"}),
    ],
)
def test_drift(pins, warnings):
    findings = drift(pins, CLUSTER)
    assert {each.subject: each.cause for each in findings if each.status.value == "warn"} == warnings
    assert not any(each.status.blocks for each in findings)
