"""From what nft 1.0.6 prints to the verdict. The matrix has the same with the real nft."""

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.firewall import (
    Firewall,
    ForwardChain,
    forward_chain,
)
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.network.forwarding import forwarding
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.needs import Needs

COUNT, ACCEPT = {"counter": {"packets": 0}}, {"accept": None}
REJECT = [COUNT, {"xt": {"type": "target", "name": "REJECT"}}]
FROM_DOCKER = {"match": {"op": "==", "left": {"meta": {"key": "iifname"}}, "right": "docker0"}}
IPTABLES, OWN = "ip filter FORWARD", "inet own forward"


def state(op, *names):
    return {"match": {"op": op, "left": {"ct": {"key": "state"}}, "right": list(names)}}


@pytest.mark.parametrize(
    ("policy", "rules", "closed_by"),
    [
        ("accept", [], ""),
        ("drop", [], "policy"),
        ("accept", [REJECT], "rule"),
        ("accept", [[{"log": None}, {"drop": None}]], "rule"),
        (
            "accept",
            [[{"xt": {"type": "match", "name": "comment"}}, {"jump": {"target": "KUBE-FORWARD"}}], REJECT],
            "rule",
        ),
        ("accept", [[state("in", "invalid"), {"drop": None}]], ""),
        ("drop", [[state("in", "established", "related"), ACCEPT]], "policy"),
        ("drop", [[state("in", "new"), ACCEPT]], ""),
        ("drop", [[state("!=", "invalid"), ACCEPT]], ""),
        ("drop", [[{"jump": {"target": "ufw-before-forward"}}]], ""),
        ("drop", [[{"jump": {"target": "DOCKER-FORWARD"}}], [FROM_DOCKER, ACCEPT]], "policy"),
        ("drop", [[{"jump": {"target": "DOCKER-USER"}}]], ""),
        ("accept", [[ACCEPT], REJECT], ""),
    ],
)
def test_which_chain_is_closed(policy, rules, closed_by):
    chain = {"family": "ip", "table": "filter", "name": "FORWARD", "policy": policy}
    chains = {"FORWARD": rules, "DOCKER-USER": [[ACCEPT]]}
    found = forward_chain(chain, lambda name: [{"metainfo": {}}, *({"rule": {"expr": each}} for each in chains[name])])
    assert (found.name, found.closed_by) == (IPTABLES, closed_by)


WRITTEN_TO = Firewall(chains=(ForwardChain(IPTABLES, has_own_rules=True),))


@pytest.mark.parametrize(
    ("chain", "plugin", "cluster", "status"),
    [
        (ForwardChain(IPTABLES), "cni", None, "pass"),
        (ForwardChain(IPTABLES, "rule"), "cni", Firewall(), "fail"),
        (ForwardChain(IPTABLES, "rule"), "cni", None, "warn"),
        (ForwardChain(IPTABLES, "rule"), "cni", WRITTEN_TO, "warn"),
        (ForwardChain(IPTABLES, "rule"), "flannel", WRITTEN_TO, "fail"),
        (ForwardChain(IPTABLES, "policy"), "flannel", WRITTEN_TO, "pass"),
        (ForwardChain(IPTABLES, "rule"), "calico", WRITTEN_TO, "pass"),
        (ForwardChain(OWN, "policy"), "calico", WRITTEN_TO, "fail"),
        (ForwardChain(OWN, "policy"), "cilium", WRITTEN_TO, "warn"),
        (ForwardChain(OWN, "policy"), "cilium", Firewall(chains=(ForwardChain(OWN, "policy"),)), "pass"),
    ],
)
def test_whether_the_pod_network_gets_past_it(chain, plugin, cluster, status):
    findings = forwarding(Firewall(chains=(chain,)), Needs(network_plugin=plugin), cluster)
    assert [each.status.value for each in findings] == [status]


def test_rules_that_cannot_be_read_do_not_pass():
    assert [each.status.value for each in forwarding(Firewall(is_known=False), Needs(), None)] == ["skip"]
