"""The checks of a removal, for what the test beds cannot show quickly."""

from dataclasses import replace

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.nodes import OUT_OF_SERVICE, Node
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.removal.model import (
    Attachment,
    Budget,
    LeavingPod,
    Refusal,
    RemovalState,
    Workload,
)
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.scheduling.placement import (
    Fit,
    Placement,
    Placements,
)
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.etcd import Etcd, Member
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.presence import Presence
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.remove import (
    access,
    data,
    drain,
    gone,
    quorum,
    scope,
)
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.remote import Unreachable
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_remove.cluster import Leaving, Match
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_remove.etcd import (
    EtcdAnswer,
    Groups,
    Membership,
    Seat,
)
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_remove.needed import FirstControlPlane
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.removal_record import RemovedHost
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.remove_node.remains import EtcdAfterwards
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubespray.removal import Drain, MemberSearch

LIVE, DEAD = Node("w3", ready=True), Node("w3", silent=True)
POD = LeavingPod("shop/web-1", "w3", Workload("shop", "Deployment", "web"), moves=True, ready=True)
PLAN = Drain("360s", "300", 4)
NEWEST = MemberSearch(*(True, False, False, False, False, False))
CONTROL_PLANES = ("cp1", "cp2", "cp3")


def said(findings):
    return ", ".join(f"{each.status.value} {each.cause}".strip() for each in findings)


def member(number, *, healthy=True, learner=False):
    return Member(f"{number}a", f"etcd{number}", (f"https://10.0.0.{number}:2380",), healthy, learner)


def drained(node=LIVE, pods=(POD,), plan=PLAN, budget=None, refused=(), placement=Placement(Fit.FITS)):  # noqa: B008
    budgets = [replace(budget, pods=tuple(pod.name for pod in pods))] if budget else []
    evictions = {name: Refusal("budget", "no") for name in refused}
    placements = Placements(dict.fromkeys((pod.name for pod in pods), placement))
    state = RemovalState(nodes=(node,), pods=tuple(pods))
    return drain.drain(Leaving(node, pods), plan, state, evictions, budgets, placements)


@pytest.mark.parametrize(
    ("node", "pod", "plan", "expected"),
    [
        (DEAD, {}, {}, "fail dead_node"),
        (DEAD, {"stays": True}, {}, "pass"),
        (DEAD, {}, {"grace_text": "0"}, "pass"),
        (replace(DEAD, taints=(OUT_OF_SERVICE,)), {}, {}, "pass"),
        (DEAD, {}, {"may_fail": True}, "warn dead_node"),
        (DEAD, {}, {"may_fail": True, "timeout_text": "0"}, "fail dead_node"),
        (DEAD, {}, {"may_fail": True, "may_fail_by_mistake": "false"}, "warn text_is_true, fail dead_node"),
        (Node("w3"), {}, {}, "warn not_ready"),
        (LIVE, {"finalizers": ("a/b",)}, {}, "warn finalizer"),
        (LIVE, {"finalizers": ("a/b",), "overdue": 3600}, {}, "fail finalizer"),
        (LIVE, {"overdue": 5}, {}, "pass"),
        (LIVE, {"overdue": 100}, {}, "warn terminating"),
        (LIVE, {"overdue": 3600}, {}, "fail terminating"),
        (LIVE, {"overdue": 3600}, {"grace_text": "0"}, "pass"),
        (LIVE, {"grace": 3600}, {}, "warn grace_cut"),
        (LIVE, {"grace": 3600}, {"grace_text": "-1"}, "warn outlasts_timeout"),
        (LIVE, {}, {"grace_text": "5"}, "pass"),
        (LIVE, {}, {"timeout_text": "600"}, "fail bad_option"),
        (LIVE, {}, {"timeout_text": "1h30m"}, "pass"),
        (LIVE, {}, {"grace_text": "5m", "may_fail": True}, "fail bad_option"),
    ],
)
def test_whether_a_pod_ends(node, pod, plan, expected):
    assert said(drained(node, [replace(POD, **pod)], replace(PLAN, **plan))) == expected


@pytest.mark.parametrize(
    ("changes", "placement", "expected"),
    [
        ({}, Placement(Fit.FITS), "warn slow"),
        ({"startup": 200}, Placement(Fit.FITS), "warn outlasts_timeout"),
        ({}, Placement(Fit.FITS, waits_for_deletion=True), "warn budget_may_block"),
        ({}, Placement(Fit.NO_NODE), "fail budget"),
        ({"tied_by": "Set.operator.test"}, Placement(Fit.NO_NODE), "warn slow"),
        ({"workload": None, "moves": False}, Placement(Fit.FITS), "fail budget"),
    ],
)
def test_three_pods_under_a_budget_that_allows_one(changes, placement, expected):
    pods = [replace(POD, name=f"shop/web-{number}", **changes) for number in range(3)]
    assert said(drained(pods=pods, budget=Budget("shop/web", (), 1, 3, 2, 3), placement=placement)) == expected


def test_a_budget_that_refuses_now_gives_way_once_an_unready_pod_is_replaced():
    pods = [POD, replace(POD, name="shop/web-2", ready=False)]
    budget = Budget("shop/web", (), 0, 1, 1, 2)
    assert said(drained(pods=pods, budget=budget, refused=[POD.name])) == "warn slow"
    assert said(drained(pods=pods[:1], budget=budget, refused=[POD.name])) == "fail budget"


@pytest.mark.parametrize(
    ("stays", "may_fail", "expected"), [(True, False, "fail volume_attached"), (False, False, ""), (True, True, "")]
)
def test_a_volume_that_the_drain_does_not_free(stays, may_fail, expected):
    leaving = Leaving(LIVE, [replace(POD, stays=stays, claims=("shop/data",))])
    attached = [Attachment("pv1", "w3", "shop/data")]
    assert said(drain.volumes_detach(leaving, replace(PLAN, may_fail=may_fail), attached)) == expected


@pytest.mark.parametrize(("taints", "expected"), [((), "warn volume_attached"), ((OUT_OF_SERVICE,), "")])
def test_a_dead_node_keeps_its_volume_for_minutes(taints, expected):
    leaving, attached = Leaving(replace(DEAD, taints=taints), [POD]), [Attachment("pv1", "w3", "shop/data")]
    assert said(drain.volumes_detach(leaving, replace(PLAN, may_fail=True), attached)) == expected


@pytest.mark.parametrize(
    ("node", "pod", "grace", "expected"),
    [
        (DEAD, {}, "0", "fail volume_attached"),
        (DEAD, {}, "300", "warn volume_attached"),
        (DEAD, {"claims": ()}, "0", "warn volume_attached"),
        (LIVE, {"ignores_cordon": True}, "300", "warn volume_attached"),
    ],
)
def test_a_volume_that_kubespray_may_wait_for_in_vain(node, pod, grace, expected):
    leaving = Leaving(node, [replace(POD, **{"claims": ("shop/data",), **pod})])
    attached = [Attachment("pv1", "w3", "shop/data")]
    assert said(drain.volumes_detach(leaving, replace(PLAN, grace_text=grace), attached)) == expected


def test_the_address_of_a_dead_node_may_belong_to_another_now():
    found = Match("w3", DEAD, DEAD, reset_instead=Node("w7", ready=True))
    assert said(scope.node_of_host(found)) == "fail address_reused"


@pytest.mark.parametrize(("path", "expected"), [("/srv/db", "warn host_path"), ("/var/log/app", "pass"), ("/", "pass")])
def test_a_host_path_counts_unless_every_node_has_it(path, expected):
    leaving = Leaving(LIVE, [replace(POD, host_paths=(path,))])
    assert said(data.data(Match("w3", LIVE, LIVE), leaving, [])) == expected


@pytest.mark.parametrize(
    ("control_planes", "etcd", "named", "expected"),
    [
        (CONTROL_PLANES, CONTROL_PLANES, ["w3"], "pass"),
        (CONTROL_PLANES, CONTROL_PLANES, ["cp3"], "pass"),
        (CONTROL_PLANES, CONTROL_PLANES, ["cp1"], "fail first_control_plane, fail first_etcd"),
        (CONTROL_PLANES, ("e1", "e2", "e3"), ["e1"], "fail first_etcd"),
        (("cp1",), (), ["cp1"], "fail only_control_plane"),
    ],
)
def test_the_first_and_the_last(control_planes, etcd, named, expected):
    assert said(quorum.quorum(Groups(control_planes, etcd, named))) == expected


@pytest.mark.parametrize(
    ("health", "removed", "expected"),
    [
        ("+++", [3], "warn even_members"),
        ("+++", [2, 3], "pass"),
        ("+-+", [3], "fail quorum_lost"),
        ("+-+", [2], "warn even_members"),
        ("+-+", [2, 3], "warn member_order"),
        ("++++-", [3, 4], "warn dead_member"),
        ("+++--", [3], "fail quorum_lost"),
        ("+++L", [4], "pass"),
    ],
)
def test_the_majority_counts_dead_members(health, removed, expected):
    members = [member(number, healthy=mark == "+", learner=mark == "L") for number, mark in enumerate(health, 1)]
    seats = {f"cp{number}": Seat(members[number - 1], found=[members[number - 1]]) for number in removed}
    assert said(quorum.majority(Membership(members, seats, NEWEST))) == expected


@pytest.mark.parametrize(
    ("seat", "needs_member", "expected"),
    [
        (Seat(member(3), sought="x", found=[member(3)]), False, ""),
        (Seat(member(3), sought="x", found=[member(3)], has_events_member=True), False, "warn events_member"),
        (Seat(member(3)), False, "fail no_peer_address"),
        (Seat(member(3), sought="x"), False, "fail member_not_found"),
        (Seat(member(3), sought="x", found=[member(3), member(31)]), False, "fail member_not_found"),
        (Seat(member(3), in_group=False), False, "fail member_stays"),
        (Seat(member(3), sought="x", node_lookup_fails=True), False, "fail member_lookup"),
        (Seat(None, sought="x"), False, "warn no_member"),
        (Seat(None, sought="x"), True, "fail no_member"),
    ],
)
def test_whether_kubespray_finds_the_member(seat, needs_member, expected):
    etcd = Membership([], {"cp3": seat}, replace(NEWEST, needs_member=needs_member))
    assert said(quorum.members_are_found(etcd)) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (None, "unknown no_etcdctl"),
        (Unreachable("timeout", "no answer"), "unknown timeout"),
        (Etcd(failure="no etcdctl"), "fail etcd_unread"),
        (Etcd((member(1, healthy=None),), "no health"), "unknown etcd_unread"),
    ],
)
def test_an_etcd_that_was_not_read_does_not_pass(answer, expected):
    assert said(quorum.etcd_answers(EtcdAnswer("cp1", answer, is_needed=True))) == expected


@pytest.mark.parametrize(
    ("server", "expected"),
    [("https://10.0.0.3:6443", "fail api_address, warn discovery_address"), ("https://127.0.0.1:6443", "")],
)
def test_a_host_that_was_the_first_is_still_the_address_of_the_api(server, expected):
    first = FirstControlPlane("cp1", kubectls={("kubectl",): Presence(has_kubectl=True, server=server)})
    groups, addresses = Groups(CONTROL_PLANES, (), ["cp3"]), {"cp3": frozenset({"10.0.0.3", "127.0.0.1"})}
    assert said(quorum.api_address(groups, addresses, first, RemovalState(discovery_server=server))) == expected


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        (FirstControlPlane(""), "fail no_control_plane"),
        (FirstControlPlane("cp1", Unreachable("timeout", "no answer")), "fail first_control_plane"),
        (FirstControlPlane("cp1", kubectls={("/opt/bin/kubectl",): Presence()}), "fail no_kubectl"),
        (
            FirstControlPlane("cp1", kubectls={("kubectl",): Presence(True, "https://a", "")}),
            "fail first_control_plane",
        ),
    ],
)
def test_the_first_control_plane(first, expected):
    assert said(access.control_plane(first)) == expected


@pytest.mark.parametrize(
    ("before", "answer", "expected"),
    [
        ("3a", Etcd((member(1), member(3))), "fail member_remains"),
        ("3a", Etcd(failure="no answer"), "unknown etcd_unread"),
        (None, None, "unknown not_recorded"),
        ("", None, ""),
    ],
)
def test_the_member_afterwards(before, answer, expected):
    assert said(gone.member_gone(RemovedHost("cp3", "cp3", before), lambda: EtcdAfterwards("cp1", answer))) == expected
