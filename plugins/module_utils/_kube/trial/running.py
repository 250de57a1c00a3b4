# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A trial from start to end: a smoke pod on each new node, and the pods that try its traffic."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace
from typing import Iterable, Mapping, Sequence

from ..api import Api, ApiError, Object
from ..events import read_warnings
from ..ipam import read_ipam
from ..replica import following
from ..settings import is_in_subnets, read_pod_subnets
from . import scripts
from .choice import Group, choose
from .manifests import labels_of
from .model import Image, Traffic, Trial, TrialQuestion
from .objects import PATIENCE, Objects, Order, Seen
from .policies import read_policies
from .traffic import CALLING, GroupTrial

_TICK = 0.05
_AFTERLIFE = 30
"""How long the pods outlive the wait for them, so that they do not expire before they are judged."""
_DNS = {"labelSelector": "k8s-app=kube-dns"}


def longest(question: TrialQuestion, timeout: float) -> float:
    """How many seconds a trial can take, where one request may take `timeout`."""
    return question.seconds + CALLING + 3 * PATIENCE * timeout


def run_trial(api: Api, question: TrialQuestion) -> Trial:
    """It is one call, and not slices, so that what creates the pods also removes them, even after Ctrl-C."""
    api.get("/api")  # so that another control-plane host is tried if this one's API server is away
    objects = Objects(api, question.run)
    try:
        trial = _run(api, question, objects)
    finally:
        left = objects.remove()
    return replace(trial, left=left)


def _run(api: Api, question: TrialQuestion, objects: Objects) -> Trial:
    trial = Trial()
    try:
        images, groups = choose(api, question)
        if not images:
            return trial
        trial = Trial(images=images, swept=objects.sweep())
        trial = replace(trial, with_dns=any(map(_serves_dns, api.items("/api/v1/namespaces/kube-system/services"))))
        objects.create_job(next(iter(images.values())), question.seconds + CALLING + _AFTERLIFE)
    except ApiError as error:
        return replace(trial, refused=dict.fromkeys(question.images, error.failure))

    roles = {node: str(number) for number, node in enumerate(images)}
    objects.create_pods({roles[node]: _smoke(node, image, with_dns=trial.with_dns) for node, image in images.items()})
    trials = _start(objects, groups, with_dns=trial.with_dns) if objects.pods else []
    with following(api, [objects.replica]):
        _wait(objects, {roles[node]: image for node, image in images.items()}, trials, question.seconds)
    pods = {node: objects.pods[role].pod for node, role in roles.items() if role in objects.pods}
    traffic = _joined(each.traffic(api.timeout) for each in trials)
    has_failed = any(each.exit_code for each in pods.values()) or not all(each.works for each in traffic.calls)
    return replace(
        trial,
        pods=pods,
        refused={node: objects.refused[role] for node, role in roles.items() if role in objects.refused},
        warnings=read_warnings(api, [str(each) for each in pods.values() if each.phase in ("Pending", "Failed")]),
        pod_subnets=_pod_subnets(api, traffic, question.new) if any(each.address for each in pods.values()) else (),
        traffic=traffic,
        policies=tuple(read_policies(api, labels_of(question.run, "0"))) if has_failed else (),
        lost=objects.lost,
    )


def _serves_dns(service: Object) -> bool:
    """By its port, as CoreDNS from its Helm chart has another name and label."""
    return any(each["port"] == 53 for each in service["spec"].get("ports", ()))


def _smoke(node: str, image: Image, *, with_dns: bool) -> Order:
    return node, image, [scripts.SMOKE, "dns" if with_dns else "no-dns", "/etc/resolv.conf"] if image.has_shell else []


def _start(objects: Objects, groups: Sequence[Group], *, with_dns: bool) -> list[GroupTrial]:
    trials = [GroupTrial(objects, number, group, with_dns=with_dns) for number, group in enumerate(groups)]
    objects.create_pods({role: order for each in trials for role, order in each.listeners().items()})
    for each in trials:
        each.create_services()
    return trials


def _wait(objects: Objects, smoke: Mapping[str, Image], trials: Sequence[GroupTrial], seconds: float) -> None:
    """A smoke pod that runs gets the time to finish, as the calls do."""
    end = time.monotonic() + seconds
    while True:
        time.sleep(_TICK)
        objects.refresh()
        now = time.monotonic()
        for each in trials:
            each.advance(last=now >= end)
        pods = [(objects.pods[role], image) for role, image in smoke.items() if role in objects.pods]
        open_ends = (end + CALLING * seen.is_running for seen, image in pods if not _has_shown_all(seen, image))
        if now >= max(open_ends, default=0) and not any(each.is_waiting or each.is_calling for each in trials):
            return


def _has_shown_all(seen: Seen, image: Image) -> bool:
    return seen.has_ended or (seen.is_running and not image.has_shell) or (seen.lacks_image and image.is_chosen)


def _joined(parts: Iterable[Traffic]) -> Traffic:
    whole = Traffic()
    for part in parts:
        whole = Traffic(
            (*whole.calls, *part.calls),
            {**whole.addresses, **part.addresses},
            {**whole.heard, **{node: (*whole.heard.get(node, ()), *more) for node, more in part.heard.items()}},
            {**whole.peers, **part.peers},
            {**whole.idle, **part.idle},
            whole.no_service or part.no_service,
            whole.pods + part.pods,
        )
    return whole


def _pod_subnets(api: Api, traffic: Traffic, new: Sequence[str]) -> tuple[str, ...]:
    """Those of kubeadm, Calico and Cilium, unless the pods of the old nodes have other addresses."""
    with suppress(ApiError, ValueError):
        ipam = read_ipam(api)
        pools = (each.network for each in ipam.calico_pools), (each.network for each in ipam.cilium_ranges)
        subnets = tuple(dict.fromkeys((*read_pod_subnets(api), *pools[0], *pools[1])))
        old = [each for node, addresses in traffic.addresses.items() if node not in new for each in addresses]
        dns = (each.get("status", {}).get("podIP") for each in api.items("/api/v1/namespaces/kube-system/pods", **_DNS))
        return subnets if any(is_in_subnets(each, subnets) for each in old or filter(None, dns)) else ()
    return ()
