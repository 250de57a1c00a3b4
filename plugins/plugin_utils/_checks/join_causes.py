# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What keeps an autoscaler's nodes out: a bad token, a loop, or a controller that stands still."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._core.durations import spoken
from ...module_utils._core.findings import Finding, Status, check, passed, problem, skipped
from ...module_utils._core.wording import some
from ...module_utils._kube.watch.model import (
    CONTROL_PLANE,
    EKSA_CLUSTER,
    EVENTS,
    KUBEADM_CONFIG,
    MACHINE,
    MACHINE_DEPLOYMENT,
    MACHINE_POOL,
    NODE_POOL,
    Carrier,
    Discard,
    Lag,
    Ref,
    Validity,
    Watch,
    resource,
)
from .join import not_seen, settled, unread, with_reason

_LOOP = 3
_STILL_GOING = 1800
"""Twice the time for which cluster-autoscaler waits for a node."""

_RENEW = (
    "the kubeadm bootstrap controller should renew it: see that the Cluster is not paused, and read "
    "`kubectl -n capi-kubeadm-bootstrap-system logs deploy/capi-kubeadm-bootstrap-controller-manager`; "
    "then replace the machines that were started with it"
)
_BAD_TOKENS = {
    Validity.REFUSED: ("has expired or was deleted: the API server refuses it", _RENEW),
    Validity.MALFORMED: (
        "is not 6 characters, a dot and 16 characters",
        "remove the token from the KubeadmConfig and its template, so that the bootstrap controller makes one",
    ),
    Validity.UNSIGNED: (
        "has no valid signature in kube-public/cluster-info, so kubeadm will not trust the cluster",
        "give the token the usage signing, and see that kube-controller-manager runs bootstrapsigner",
    ),
}
_UNJUDGED = {
    Validity.OTHER_PROVIDER: "is not bootstrapped by a KubeadmConfig",
    Validity.NO_TOKEN: "has no token in its KubeadmConfig",
    Validity.OTHER_CLUSTER: "joins the cluster {cluster}; look for {token} in `kubeadm token list` there",
}


@check(
    "join.token",
    "The bootstrap token that a waiting Machine or a MachinePool carries is valid.",
    fix="See that the Cluster is not paused, and that the kubeadm bootstrap controller and bootstrapsigner run. Then "
    "replace the machines that were started with the token.",
)
def token(watch: Watch) -> Iterator[Finding]:
    yield from map(_carried, watch.carriers)
    for kind in (MACHINE, MACHINE_POOL):
        if not watch.has_read(resource(kind)):
            yield not_seen(watch, resource(kind))
        elif not any(each.ref.kind == kind for each in watch.carriers):
            yield skipped("none_waiting", f"no {kind.name} needs a token", subject=resource(kind))


def _carried(carrier: Carrier) -> Finding:
    ref, validity = carrier.ref, carrier.validity
    if carrier.failure:
        return unread(f"the token of {ref}", carrier.failure)
    if validity is Validity.VALID:
        return passed(f"the API server accepts token {carrier.token_id}", subject=str(ref))
    if validity in _UNJUDGED:
        why = _UNJUDGED[validity].format(cluster=carrier.cluster, token=carrier.token_id)
        return skipped(validity.value, f"{ref} {why}", subject=str(ref))
    state, fix = _BAD_TOKENS[validity]
    which = f"token {carrier.token_id}" if carrier.token_id else "the token"
    message = f"{which} of {ref}, in {Ref(KUBEADM_CONFIG, carrier.config)}, {state}"
    return problem(
        Status.FAIL if carrier.waiting else Status.WARN,
        validity.value,
        message if carrier.waiting else f"{message}; its next scale-up will fail",
        fix=fix,
        subject=str(ref),
        kind=ref.kind.name,
        name=carrier.owner,
    )


@check(
    "join.churn",
    "Machines are not being created and discarded in a loop.",
    fix="Read the kubelet's log on the next machine before it is removed, and check the pool's image, user data, "
    "role, subnets and token.",
)
def churn(watch: Watch, grace: float) -> Iterator[Finding]:
    pools = [
        problem(
            Status.FAIL,
            "registration_failing",
            with_reason(
                f"the launches of {each.ref} have been failing for {spoken(watch.now - each.since)}", each.said
            ),
            fix="check its node class (image, user data, role, subnets), and the kubelet's log on its next instance",
            subject=str(each.ref),
            kind=NODE_POOL.name,
            name=each.ref.name,
        )
        for each in watch.failing_pools
    ]
    yield from pools or [settled(watch, resource(NODE_POOL), "no NodePool says that its nodes fail to register")]
    groups: dict[str, list[Discard]] = {}
    for each in sorted(watch.discards, key=lambda each: each.at):
        groups.setdefault(each.group, []).append(each)
    loops = [_loop(group) for group in groups.values() if _is_loop(group, watch.now, grace)]
    yield from loops or [settled(watch, EVENTS, "the events show no machines being discarded in a loop")]


def _is_loop(discards: list[Discard], now: float, grace: float) -> bool:
    """Machines that are lost together, as with a rack, are no loop."""
    first, last = discards[0].at, discards[-1].at
    return len({each.machine for each in discards}) >= _LOOP and last - first >= grace and now - last < _STILL_GOING


def _loop(discards: list[Discard]) -> Finding:
    first, machines = discards[0], tuple(dict.fromkeys(each.machine for each in discards))
    count = f"{len(machines)} machines within {spoken(discards[-1].at - first.at)}"
    if first.unregistered:
        status, cause, message = Status.FAIL, "discarded", f"{first.group} removed {count}, unregistered"
    else:  # the event does not say whether they had joined
        status, cause, message = Status.WARN, "remediated", f"a health check of {first.group} gave up {count}"
    fix = "read the kubelet's log on the next machine before it is removed, and check the group's bootstrap token"
    return problem(
        status, cause, f"{message}: {some(machines, 3)}", fix=fix, subject=first.group, kind="group", name=first.group
    )


@check(
    "join.controller",
    "No scaling object stays with its observedGeneration behind its generation.",
    fix="Bring the controller back, lift the pause, or correct what the failure message names. Else look for the "
    "object in the controller's log.",
)
def controller(watch: Watch, grace: float) -> Iterator[Finding]:
    for kind in (EKSA_CLUSTER, CONTROL_PLANE, MACHINE_DEPLOYMENT, MACHINE_POOL):
        behind = [
            _behind(each, watch.now)
            for each in watch.lags
            if each.ref.kind == kind and (each.since is None or watch.now - each.since >= grace)
        ]
        yield from behind or [settled(watch, resource(kind), f"no {kind.name} has been behind for {spoken(grace)}")]


def _behind(lag: Lag, now: float) -> Finding:
    ref, name, status = lag.ref, lag.ref.kind.controller, Status.FAIL
    deployment = f"kubectl -n {lag.controller_namespace or 'NAMESPACE'} {{}} deploy/{name}"
    if lag.controller_down:  # first, as nothing then updates the rest
        cause, why = "controller_down", f"{name} has no available pod"
        fix = f"bring the controller back; see `{deployment.format('describe')}`"
    elif lag.paused_by:
        cause, why = "paused", f"it is paused by {lag.paused_by}"
        fix = f"unless an upgrade or a move is under way: {lag.resume}"
    elif lag.said:
        cause, why = "failure_message", lag.said
        fix = f"correct what the message names, and apply the change again; see `{ref.kubectl('describe')}`"
    else:
        cause, why = "not_observed", "its status gives no reason"
        fix = f"look for {ref.name} in `{deployment.format('logs')}`"
        status = Status.WARN if lag.since is None else Status.FAIL
    age = "" if lag.since is None else f" for {spoken(now - lag.since)}"
    return problem(
        status,
        cause,
        f"{ref} has been at generation {lag.generation}{age}, but its controller is at {lag.reached}: {why}",
        fix=fix,
        subject=str(ref),
        kind=ref.kind.name,
        name=ref.path,
    )
