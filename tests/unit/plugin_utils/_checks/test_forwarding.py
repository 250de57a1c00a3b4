"""From what nft 1.0.6 prints to the verdict. The matrix has the same with the real nft."""

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.daemonsets import DaemonSet
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.firewall import (
    Firewall,
    ForwardChain,
    forward_chain,
)
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.network.forwarding import forwarding
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.needs import Needs

COUNT, ACCEPT = {"counter": {"packets": 0}}, {"accept": None}
REJECT = [COUNT, {"xt": {"type": "target", "name": "REJECT"}}]
IPTABLES, OWN = "ip filter FORWARD", "inet own forward"


def state(op, *names):
    return {"match": {"op": op, "left": {"ct": {"key": "state"}}, "right": list(names)}}


def coming_from(interface):
    return {"match": {"op": "==", "left": {"meta": {"key": "iifname"}}, "right": interface}}


def jump(target):
    return {"jump": {"target": target}}


@pytest.mark.parametrize(
    ("policy", "rules", "status"),
    [
        ("accept", [], "pass"),
        ("drop", [], "fail"),
        ("accept", [REJECT], "fail"),
        ("accept", [[COUNT, {"xt": None}]], "skip"),
        ("accept", [[{"log": None}, {"drop": None}]], "fail"),
        ("accept", [[{"xt": {"type": "match", "name": "comment"}}, jump("KUBE-FORWARD")], REJECT], "fail"),
        ("accept", [[state("in", "invalid"), {"drop": None}]], "pass"),
        ("accept", [[{"xt": {"type": "match", "name": "conntrack"}}, ACCEPT], REJECT], "skip"),
        ("drop", [[state("in", "established", "related"), ACCEPT]], "fail"),
        ("drop", [[state("in", "new"), ACCEPT]], "skip"),
        ("drop", [[state("!=", "invalid"), ACCEPT]], "skip"),
        ("drop", [[jump("ufw-before-forward")]], "skip"),
        (
            "drop",
            [[jump("DOCKER")], [coming_from("docker0"), ACCEPT], [coming_from("br-3e32bdc5bc2a"), ACCEPT]],
            "fail",
        ),
        ("drop", [[coming_from("cni0"), ACCEPT]], "skip"),
        ("drop", [[jump("DOCKER-USER")]], "skip"),
    ],
)
def test_which_chain_is_closed(policy, rules, status):
    chain = {"family": "ip", "table": "filter", "name": "FORWARD", "policy": policy}
    chains = {"FORWARD": rules, "DOCKER-USER": [[ACCEPT]]}
    found = forward_chain(chain, lambda name: [{"metainfo": {}}, *({"rule": {"expr": each}} for each in chains[name])])
    assert [each.status.value for each in forwarding(Firewall(chains=(found,)), Needs(), Firewall(), None)] == [status]


WRITTEN_TO = Firewall(chains=(ForwardChain(IPTABLES, has_own_rules=True),))


@pytest.mark.parametrize(
    ("chain", "plugin", "cluster", "status"),
    [
        (ForwardChain(IPTABLES, "rule"), "cni", None, "warn"),
        (ForwardChain(IPTABLES, "policy"), "cni", None, "warn"),
        (ForwardChain(IPTABLES, "rule"), "cni", WRITTEN_TO, "warn"),
        (ForwardChain(IPTABLES, "rule"), "flannel", WRITTEN_TO, "fail"),
        (ForwardChain(IPTABLES, "policy"), "flannel", WRITTEN_TO, "pass"),
        (ForwardChain(IPTABLES, "rule"), "calico", None, "fail"),
        (ForwardChain(IPTABLES, "policy", has_own_rules=True), "calico", None, "pass"),
        (ForwardChain(IPTABLES, "rule"), "cilium", WRITTEN_TO, "pass"),
        (ForwardChain(OWN, "policy"), "calico", WRITTEN_TO, "fail"),
        (ForwardChain(OWN, "policy"), "cilium", WRITTEN_TO, "warn"),
        (ForwardChain(OWN, "policy"), "calico", Firewall(chains=(ForwardChain(OWN, "policy"),)), "warn"),
    ],
)
def test_whether_the_pod_network_gets_past_it(chain, plugin, cluster, status):
    findings = forwarding(Firewall(chains=(chain,)), Needs(network_plugin=plugin), cluster, None)
    assert [each.status.value for each in findings] == [status]


def test_rules_that_cannot_be_read_do_not_pass():
    assert [each.status.value for each in forwarding(Firewall(is_known=False), Needs(), None, None)] == ["skip"]


def test_without_kubespray_a_daemonset_tells_the_plugin():
    closed = Firewall(chains=(ForwardChain(IPTABLES, "policy"),))
    findings = forwarding(closed, Needs(), None, [DaemonSet("kube-system", "calico-node")])
    assert [each.status.value for each in findings] == ["pass"]
