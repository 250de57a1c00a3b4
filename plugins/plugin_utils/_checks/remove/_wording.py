# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Words that several checks of a removal share."""

from __future__ import annotations

from collections.abc import Iterable

from ....module_utils._core.wording import some
from ....module_utils._kube.removal.model import LeavingPod

FOR_A_DEAD_HOST = "-e reset_nodes=false -e allow_ungraceful_removal=true -e drain_grace_period=0"


def no_answer_from(host: str) -> str:
    return f"{host} does not answer"


def out_of_reach(volume: str) -> str:
    return f"no remaining node reaches the volume {volume}"


def by_workload(pods: Iterable[LeavingPod]) -> dict[str, list[LeavingPod]]:
    groups: dict[str, list[LeavingPod]] = {}
    for pod in pods:
        groups.setdefault(pod.subject, []).append(pod)
    return groups


def named(pods: list[LeavingPod]) -> str:
    """`the pod shop/web-1 of the Deployment web`."""
    owner = pods[0].workload
    names = f"the pod{'s' * (len(pods) > 1)} {some([pod.name for pod in pods], 2)}"
    return f"{names} of the {owner.kind} {owner.name}" if owner else names


def in_namespace(name: str) -> str:
    """`shop/web` as kubectl takes it."""
    namespace, _slash, own = name.partition("/")
    return f"-n {namespace} {own}"
