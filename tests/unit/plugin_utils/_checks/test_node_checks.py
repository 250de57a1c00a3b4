"""The checks of post_scale, from one healthy observed that each row changes."""

from dataclasses import replace

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.findings import Status
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.api import Failure
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival import model
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.model import (
    Agent,
    Condition,
    Decision,
    Lease,
)
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.quarantine import TAINT
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.stages import Stage
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.use import NodeReadings, NodeUse
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.wait import WaitQuestion
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.daemonsets import DaemonSet, Taint, Toleration
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.nodes import Node
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.pods import Pod
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.snapshot import Snapshot
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial import scripts as smoke
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.model import Image, Trial
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.kubelet import Kubelet, Unit
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.join.probe import ApiResult
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.engine import Engine
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.remote import Unreachable
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.cluster import ClusterAccess
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.post_scale.expectation import NodeSpec
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.post_scale.kubelet_fault import (
    host_clues,
    is_hopeless,
)
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.post_scale.observations import Observations
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.post_scale.quarantine import (
    Afterwards,
    Quarantine,
)
from ansible_collections.scaleguard.kube.plugins.plugin_utils._stages.post_scale import STAGE
from tests.lab.certificates import certificate

NOW = 10_000.0
EXPECTED = model.Expected(("w1",), addresses={"w1": "10.0.0.6"}, settle_time=5)
NODE = Node("w1", ("10.0.0.6",), ready=True, kubelet="v1.34.3")
STATE = model.NodeState(NODE, Condition("Ready", "True"), since=NOW - 600, heartbeat=NOW - 200, labels={"a": "b"})
PROXY = Agent(DaemonSet("kube-system", "kube-proxy"), desired=3, ready=2)
POD = Pod("kube-system", "kube-proxy-x", "w1", "kube-proxy", host_network=True, phase="Running", ready=True)
FORBIDDEN = Failure("forbidden", "the API server answered 403")
KUBELET = Kubelet(Unit("kubelet", installed=True, running=True), configured=True, api_probe=ApiResult())
CA, RENEWED_CA, OTHER_CA = certificate(seed=1), certificate(start=1e9, seed=1), certificate()
BEFORE = Snapshot(1, {"v1.34.3": ("old",)}, restarts={"old/etcd": 2})


def seen(**changes):
    usual = {"nodes": {"w1": STATE}, "leases": {"kube-node-lease/w1": Lease(NOW - 9, 40)}}
    return {"seen": model.Arrivals(NOW, **usual | {"agents": {"p": PROXY}, "pods": {"p": POD}} | changes)}


def node(**changes):
    return seen(nodes={"w1": replace(STATE, **changes)})


def not_ready(message):
    return node(node=replace(NODE, ready=False), readiness=Condition("Ready", "False", message=message))


def request(decision, age=1, **changes):
    return {"r": model.Request("csr-1", "w1", decision, created=NOW - age, decided=NOW - age, **changes)}


def pod(**changes):
    return seen(pods={"p": replace(POD, **{"ready": False, **changes})})


def wanted(**spec):
    return {"specs": {"w1": NodeSpec(**spec)}}


def use(warnings=None, unmeasured=(), **fields):
    return {"readings": NodeReadings({"w1": NodeUse(**fields)}, unmeasured, warnings or {})}


def smoked(event="", **fields):
    pods = {"w1": Pod("default", "s", "w1", **fields)}
    return tried(pods=pods, warnings={"default/s": (event,)}, pod_subnets=("10.244.0.0/16", "fd00::/64"))


def tried(**fields):
    return {"trial": Trial(images={"w1": Image("busybox")}, **fields), "tried": {"w1": "busybox"}}


def since(**changes):
    return {"before": BEFORE, "after": replace(BEFORE, **changes)}


def observed(changes):
    return Observations("w1", EXPECTED, {"w1": "w1"}, access=ClusterAccess("cp1", {}), **seen() | use() | changes)


def judge(given):
    return Engine("post_scale", {Observations: given}, lambda _host: ()).run(STAGE.check_ids)


def problems(changes):
    findings = (each for each in judge(observed(changes)) if each.status not in (Status.PASS, Status.SKIP))
    return "; ".join(f"{f.status.value} {f.check} {f.cause}" for f in findings if f.cause != "blocked")


def in_quarantine(tolerated, **changes):
    """With the start-up taint GPU, and a DaemonSet that tolerates only the key `tolerated`."""
    agent = Agent(DaemonSet("gpu", "driver", tolerations=(Toleration(tolerated, "Exists"),)), desired=1, ready=1)
    return seen(nodes={"w1": replace(STATE, taints=(TAINT, GPU))}, agents={"d": agent}) | changes


def lifted(*taints):
    after = seen(nodes={"w1": replace(STATE, taints=taints)})["seen"]
    return Quarantine({"w1"}, is_decided=True, lifted={"w1"}, afterwards=Afterwards(after, {}), awaited={"w1"})


GPU = Taint("readiness.k8s.io/gpu", "", "NoSchedule")
ALIAS = replace(STATE, node=replace(NODE, name="ip-10-0-0-6"), heartbeat=NOW)
CASES = [
    ({}, ""),
    (seen(nodes={}), "fail node.registered not_seen"),
    (seen(nodes={}, requests=request(Decision.PENDING)), "fail node.registered csr_pending"),
    (seen(nodes={}, requests=request(Decision.DENIED)), "fail node.registered csr_denied"),
    (seen(nodes={}, requests=request(Decision.APPROVED)), "fail node.registered csr_unsigned"),
    (seen(nodes={}, requests=request(Decision.ISSUED)), "fail node.registered not_registering"),
    (seen(nodes={"ip-10-0-0-6": ALIAS}), "fail node.registered other_name"),
    (seen(nodes={"ip-10-0-0-6": replace(ALIAS, heartbeat=0)}), "fail node.registered other_name"),
    (seen(nodes={"x": replace(ALIAS, readiness=Condition("Ready", "Unknown"))}), "fail node.registered not_seen"),
    (seen(leases={"kube-node-lease/w1": Lease(NOW - 25, 40)}), "fail node.ready kubelet_silent"),
    (seen(leases={}), "fail node.ready kubelet_silent"),
    (seen(leases={}, unread={"leases": FORBIDDEN}), "unknown node.ready forbidden"),
    (node(since=NOW - 2), "fail node.ready not_settled"),
    (node(pressures=(Condition("DiskPressure", "True"),)), "fail node.ready disk_pressure"),
    (not_ready("Network plugin returns error: cni plugin not initialized"), "fail node.ready no_cni_config"),
    (not_ready("container runtime is down"), "fail node.ready runtime_down"),
    (not_ready("PLEG is not healthy"), "fail node.ready not_ready"),
    (wanted(version="1.34.3", addresses=("10.0.0.6",), labels={"a": "b"}), ""),
    (wanted(version="1.34"), ""),
    (wanted(version="1.34.1"), "fail node.spec wrong_version"),
    (wanted(version="1.35.0", pinned=False), "warn node.spec wrong_version"),
    (wanted(addresses=("10.0.0.7",)), "fail node.spec wrong_address"),
    (wanted(labels={"a": "c"}), "fail node.spec missing_label"),
    (wanted(taints=(Taint("gpu", "", "NoSchedule"),)), "fail node.spec missing_taint"),
    (wanted(taints=(Taint("node.cilium.io/agent-not-ready", "true", "NoExecute"),)), ""),
    (node(cordoned=True), "fail node.spec cordoned"),
    (node(taints=(Taint("node.cilium.io/agent-not-ready", "", "NoExecute"),)), "fail node.spec start_up_taint"),
    (seen(pods={}), "fail node.agents no_pod"),
    (seen(pods={}, nodes={"w1": replace(STATE, taints=(Taint("gpu", "", "NoSchedule"),))}), ""),
    (seen(pods={}, agents={"p": replace(PROXY, ready=0)}), "warn node.agents no_pod"),
    (seen(pods={}, agents={"p": replace(PROXY, desired=1, ready=0)}), "fail node.agents no_pod"),
    (seen(unread={"pods": FORBIDDEN}), "unknown node.agents forbidden"),
    (pod(reason="ImagePullBackOff"), "fail node.agents image_pull"),
    (pod(reason="CrashLoopBackOff", exit_code=1), "fail node.agents crashing"),
    (pod(ready=True, started=NOW - 1), "fail node.agents pod_not_ready"),
    (pod(ready=True, started=NOW - 1, restarted=NOW - 1), "fail node.agents crashing"),
    (pod(ready=True, started=NOW - 60, restarted=NOW - 60), ""),
    (use(kubelet=Failure("timeout", "no answer within 10 s")), "fail node.kubelet_api timeout"),
    (use(kubelet=Failure("server_error", "lookup w1 on 10.0.0.1:53: no such host")), "fail node.kubelet_api dns"),
    (use(kubelet=Failure("forbidden", 'cannot get resource "nodes/proxy"')), "unknown node.kubelet_api forbidden"),
    (seen(requests=request(Decision.PENDING, serving=True)), "warn node.kubelet_api serving_csr"),
    (
        seen(requests=request(Decision.PENDING, serving=True)) | use(kubelet=Failure("server_error", "tls: error")),
        "fail node.kubelet_api serving_csr",
    ),
    (use(unmeasured=("w1",)), "warn node.kubelet_api no_metrics"),
    (use(unmeasured=("w1",)) | node(since=NOW - 20), ""),
    (smoked(phase="Succeeded", address="10.244.1.2"), ""),
    (smoked(phase="Succeeded", address="10.88.0.2"), "warn node.smoke other_cni"),
    (smoked(phase="Failed", exit_code=smoke.NO_SERVICE, address="10.88.0.2"), "fail node.smoke other_cni"),
    (smoked(phase="Failed", exit_code=smoke.NO_SERVICE), "fail node.smoke service_unreachable"),
    (smoked(phase="Failed", exit_code=smoke.NO_DNS), "fail node.smoke dns"),
    (smoked(phase="Failed", exit_code=smoke.NO_TOOL), "unknown node.smoke unfit_image"),
    (smoked('failed to find plugin "bridge" in path'), "fail node.smoke cni_binary_missing"),
    (smoked("open /run/systemd/resolve/resolv.conf: no such file"), "fail node.smoke resolver_missing"),
    (tried(refused={"w1": FORBIDDEN}), "unknown node.smoke pod_refused"),
    ({"trial": Trial(left=FORBIDDEN)}, "warn node.smoke not_removed"),
    (use({"a/b": ("event FailedCreatePodSandBox: x",)}, creating=("a/b",)), "warn node.smoke pods_stuck"),
    (since(restarts={"old/etcd": 2, "w1/kube-proxy-x": 1}, created=("w1/kube-proxy-x",)), ""),
    (since(ready={}, not_ready=("old",)), "fail cluster.undisturbed not_ready"),
    (since(ready={}), "fail cluster.undisturbed node_gone"),
    (since(ready={"v1.35.0": ("old",)}), "fail cluster.undisturbed version_changed"),
    (since(restarts={"old/etcd": 3}), "warn cluster.undisturbed pods_restarted"),
    (since(created=("old/kube-proxy-y",)), "warn cluster.undisturbed pods_restarted"),
    (since(failure=FORBIDDEN), "unknown cluster.undisturbed forbidden"),
]


@pytest.mark.parametrize(("changes", "expected"), CASES, ids=[expected or "healthy" for _changes, expected in CASES])
def test_findings(changes, expected):
    assert problems(changes) == expected


CRASHING = Unit("kubelet", installed=True, crashing=True)


@pytest.mark.parametrize(
    ("changes", "cause", "hopeless"),
    [
        ({}, "not_seen", False),
        ({"unit": Unit("kubelet")}, "kubelet_not_installed", True),
        ({"unit": Unit("kubelet"), "unreadable": "Permission denied"}, "not_seen", False),
        ({"ca": OTHER_CA}, "other_cluster", True),
        ({"ca": RENEWED_CA}, "not_seen", False),
        ({"certified_as": "w1.example"}, "other_name", True),
        ({"configured": False, "unit": CRASHING}, "never_joined", True),
        ({"configured": False, "joining": True}, "joining", False),
        ({"configured": False, "api_probe": ApiResult(login_status=401)}, "token_refused", True),
        ({"api_probe": ApiResult("refused", "connection refused")}, "api_unreachable", False),
        ({"unit": Unit("kubelet", installed=True)}, "kubelet_stopped", True),
        ({"unit": CRASHING}, "kubelet_crashing", False),
        ({"unit": CRASHING, "journal": ("containerd: cni plugin not initialized",)}, "kubelet_crashing", False),
        ({"unit": CRASHING, "journal": ('cgroup driver: "systemd" is different from',)}, "cgroup_driver", True),
    ],
)
def test_the_host_explains_a_missing_node(changes, cause, hopeless):
    clues = host_clues("w1", replace(KUBELET, **changes), CA)
    assert problems(seen(nodes={}) | {"clues": {"w1": clues}}) == f"fail node.registered {cause}"
    assert is_hopeless(clues) is hopeless


@pytest.mark.parametrize("host", [Unreachable("timeout", "no answer"), replace(KUBELET, unit=Unit("kubelet"))])
def test_the_host_cannot_fail_a_node_that_works(host):
    assert problems({"clues": {"w1": host_clues("w1", host, CA)}}) == ""


def test_a_variable_that_could_not_be_compared_is_no_pass():
    (finding,) = (
        each for each in judge(observed(wanted(unresolved={"ip": "x is not set"}))) if each.check == "node.spec"
    )
    assert (finding.status, finding.cause, finding.subject) == (Status.SKIP, "not_templated", "ip")


def test_the_checks_behind_a_broken_link_do_not_pass():
    statuses = {each.check: each.status for each in judge(observed(seen(leases={})))}
    assert {statuses[f"node.{name}"] for name in ("agents", "kubelet_api", "smoke")} == {Status.UNKNOWN}


@pytest.mark.parametrize(
    ("changes", "over"),
    [
        (seen(), True),
        (seen(nodes={}, requests=request(Decision.DENIED)), True),
        (seen(nodes={}, requests=request(Decision.DENIED, age=3600)), False),
        (seen(nodes={}, requests=request(Decision.PENDING)), False),
        (seen(requests=request(Decision.PENDING, serving=True)), False),
        (node(since=NOW - 2), False),
        (node(taints=(Taint("karpenter.sh/unregistered", "", "NoExecute"),)), False),
        (pod(reason="ImagePullBackOff"), False),
        (pod(ready=True, started=NOW - 1), False),
        (seen(pods={}, agents={"p": replace(PROXY, ready=0)}), True),
    ],
)
def test_the_wait_ends_when_waiting_can_change_nothing(changes, over):
    assert WaitQuestion(EXPECTED, 1, tuple(Stage)).is_answered(changes["seen"]) is over


@pytest.mark.parametrize(
    ("given", "fails"),
    [
        (in_quarantine(GPU.key), False),
        (in_quarantine("other"), True),
        (in_quarantine(GPU.key, quarantine=lifted()), False),
        (in_quarantine(GPU.key, quarantine=lifted(GPU)), True),
    ],
)
def test_a_start_up_taint_whose_agent_the_quarantine_holds_back_is_judged_afterwards(given, fails):
    assert ("fail node.spec start_up_taint" in problems(given)) is fails
