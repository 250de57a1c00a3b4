# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""node.network and node.smoke, from a trial in which all works but what a row takes away."""

from dataclasses import replace
from itertools import product

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.findings import Status
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.api import Failure
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.pods import Pod
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.model import Call, Image, Kind, Traffic, Trial
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.scripts import NO_DNS, NO_SERVICE, NO_TOOL
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.tunnels import Tunnel
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pod_plugin import PodPlugin
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.post_scale.quarantine import Quarantine
from tests.unit.plugin_utils._checks.test_node_checks import judge, observed

NODES = ("w1", "a", "b")
DUAL = {node: (f"10.244.{number}.2", f"fd00:{number}::2") for number, node in enumerate(NODES)}
POLICY = ("NetworkPolicy default/deny",)
BUSYBOX = Image("busybox")
PAUSE = Image("pause", has_shell=False, is_chosen=True)


def trial(lost=lambda call: False, small=lambda call: False, *, smoke=None, image=BUSYBOX, traffic=None, **fields):
    calls = [Call(one, Kind.POD, other, family) for one, other, family in product(NODES, NODES, (4, 6))]
    calls += [Call(node, Kind.SERVICE, peer, 4) for node, peer in product(NODES, "ab")]
    calls += [Call(node, kind) for node in NODES for kind in (Kind.DNS, Kind.API)]
    calls = [replace(each, connected=not lost(each), mtu=1450, largest=1350 if small(each) else None) for each in calls]
    seen = Traffic(**{"calls": tuple(calls), "addresses": DUAL, "peers": {"w1": ("a", "b")}, **(traffic or {})})
    pod = Pod("default", "s", "w1", **{"phase": "Succeeded", "address": DUAL["w1"][0], **(smoke or {})})
    return Trial({"w1": pod}, {"w1": image}, pod_subnets=("10.244.0.0/16",), traffic=seen, **fields)


def between(*nodes):
    return lambda call: call.kind is Kind.POD and call.source != call.target and {*nodes} <= {call.source, call.target}


def with_call(given, source, target, family):
    working = Call(source, Kind.POD, target, family, connected=True)
    return replace(given, traffic=replace(given.traffic, calls=(*given.traffic.calls, working)))


def ended(code):
    return {"phase": "Failed", "exit_code": code}


def findings(given, *, in_scale=False, image="auto", **more):
    changes = {
        "trial": given,
        "tried": {"w1": image},
        "unasked": {"w1"} if in_scale else set(),
    }
    return [each for each in judge(observed(changes | more)) if each.check in ("node.network", "node.smoke")]


def summary(found):
    return "; ".join(
        f"{each.status.value} {each.check[5:]} {each.cause}" for each in found if each.status is not Status.PASS
    )


def is_dns(call):
    return call.kind is Kind.DNS


def is_cut_off(call):
    return between("w1")(call) or (is_dns(call) and call.source == "w1")


def untried(cause):
    return {"calls": (), "idle": dict.fromkeys("ab", Failure(cause, "no"))}


# The trial, what post_scale says, and what the playbook scale says if that differs.
CASES = [
    (trial(), "", None),
    (trial(is_cut_off, smoke=ended(NO_DNS)), "fail network unreachable; fail smoke dns", None),
    (trial(lambda call: between("w1")(call) and call.target == "w1"), "fail network one_way", None),
    (trial(between("w1"), traffic={"heard": {"w1": (), "a": ("w1",)}}), "fail network one_way", None),
    (trial(between("w1"), traffic={"heard": {"a": ("w1",)}}), "fail network unreachable", None),
    (trial(between("w1", "b")), "fail network unreachable", None),
    (trial(between("b")), "", None),
    (trial(between()), "fail network unreachable", None),
    (trial(lambda call: between("w1")(call) and call.family == 6), "fail network unreachable", None),
    (trial(lambda call: between()(call) and call.family == 6), "fail network unreachable", "warn network unreachable"),
    (
        trial(lambda call: between()(call) and call.family == 6, small=between("w1")),
        "fail network unreachable; fail network mtu",
        "warn network unreachable; fail network mtu",
    ),
    (
        with_call(trial(lambda call: between()(call) and call.family == 6), "w2", "a", 6),
        "fail network unreachable",
        None,
    ),
    (trial(traffic={"addresses": {**DUAL, "w1": DUAL["w1"][:1]}}), "fail network no_address", None),
    (trial(small=between("w1")), "fail network mtu", None),
    (trial(small=between()), "fail network mtu", "warn network mtu"),
    (trial(lambda call: (call.source, call.kind) == ("w1", Kind.SERVICE)), "fail network service_unreachable", None),
    (
        trial(lambda call: call.kind is Kind.SERVICE),
        "fail network service_unreachable",
        "warn network service_unreachable",
    ),
    (trial(lambda call: between("a")(call) or (call.kind, call.target) == (Kind.SERVICE, "a")), "", None),
    (trial(smoke=ended(NO_SERVICE)), "", None),
    (
        trial(smoke={"phase": "Failed", "reason": "NodeAffinity", "address": ""}),
        "skip network no_pod; unknown smoke pod_refused",
        "skip network no_pod; warn smoke pod_refused",
    ),
    (trial(traffic={"no_service": Failure("forbidden", "no")}), "warn network service_refused", None),
    (
        trial(lambda call: is_dns(call) and call.source == "w1", smoke=ended(NO_DNS), policies=POLICY),
        "fail network dns; fail smoke dns",
        None,
    ),
    (trial(is_dns, smoke=ended(NO_DNS)), "fail network dns; fail smoke dns", "warn network dns; warn smoke dns"),
    (
        trial(lambda call: True, smoke=ended(NO_SERVICE), policies=POLICY),
        "unknown network network_policy; unknown smoke network_policy",
        "warn network network_policy; warn smoke network_policy",
    ),
    (trial(lambda call: call.kind is Kind.POD), "unknown network all_stopped", "warn network all_stopped"),
    (
        trial(
            is_cut_off,
            smoke={**ended(NO_DNS), "address": "10.88.0.2"},
            traffic={"addresses": {**DUAL, "w1": ("10.88.0.3",)}},
        ),
        "fail network other_cni; fail smoke other_cni",
        None,
    ),
    (trial(traffic=untried("pod_refused")), "unknown network pod_refused", "warn network pod_refused"),
    (trial(traffic=untried("image_pull")), "unknown network image_pull", "warn network image_pull"),
    (trial(traffic=untried("unfit_image")), "warn network unfit_image", None),
    (trial(traffic={"calls": (), "peers": {}}), "skip network no_peer", None),
    (trial(image=PAUSE, smoke={"phase": "Running"}, traffic={"calls": ()}), "warn network no_shell", None),
    (
        trial(image=PAUSE, smoke={"phase": "Running", "address": "10.88.0.2"}, traffic={"calls": ()}),
        "warn network no_shell; fail smoke other_cni",
        None,
    ),
    (
        trial(image=Image("nginx", is_chosen=True), smoke=ended(NO_TOOL), traffic=untried("unfit_image")),
        "warn network unfit_image",
        None,
    ),
    (trial(smoke={"phase": "Pending", "address": ""}), "skip network no_pod; fail smoke pod_not_ready", None),
    (
        trial(image=PAUSE, smoke={"phase": "Failed", "reason": "OutOfpods", "address": ""}),
        "skip network no_pod; unknown smoke pod_not_ready",
        "skip network no_pod; warn smoke pod_not_ready",
    ),
    (
        Trial(refused={"w1": Failure("forbidden", 'admission webhook "gate" denied the request')}),
        "skip network no_pod; unknown smoke pod_refused",
        "skip network no_pod; warn smoke pod_refused",
    ),
]


@pytest.mark.parametrize(("given", "alone", "in_scale"), CASES, ids=[each[1] or "healthy" for each in CASES])
def test_findings(given, alone, in_scale):
    assert summary(findings(given)) == alone
    assert summary(findings(given, in_scale=True)) == (alone if in_scale is None else in_scale)


@pytest.mark.parametrize(
    ("plugin", "lost", "words"),
    [
        (PodPlugin({"calico"}, (Tunnel("tunl0"),)), True, "allow IP protocol 4 (tunl0) and TCP 179 (BGP) between"),
        (PodPlugin({"cilium"}, (Tunnel("cilium_geneve", 6081),)), True, "allow UDP 6081 (cilium_geneve) between"),
        (PodPlugin({"flannel"}), True, "allow UDP 8472"),
        (PodPlugin({"calico"}), False, "by 100, or set the pod MTU (calico_mtu) to 1350"),
    ],
)
def test_the_fix_is_that_of_the_plugin(plugin, lost, words):
    given = trial(between("w1")) if lost else trial(small=between("w1"))
    assert words in findings(given, plugin=plugin)[0].fix


def test_a_policy_is_named_and_a_lost_tunnel_explains_the_smoke_pod():
    assert POLICY[0] in findings(trial(lambda call: True, policies=POLICY))[0].message
    network, smoke = findings(trial(is_cut_off, smoke=ended(NO_DNS)))
    assert (smoke.root, smoke.fix) == (network.root, network.fix)


def test_what_could_not_be_tried_keeps_a_node_in_quarantine_and_only_warns_for_a_named_image():
    given = trial(traffic=untried("pod_refused"))
    assert summary(findings(given, in_scale=True, quarantine=Quarantine({"w1"}))) == "unknown network pod_refused"
    assert summary(findings(given, image="busybox")) == "warn network pod_refused"
