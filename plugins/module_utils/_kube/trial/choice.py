# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Chooses an image that a node has anyway, and the old nodes to try the new ones against."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Iterable, Mapping, Sequence

from ..._core.concurrency import side_by_side
from ..api import Api, ApiError, Object
from ..arrival.quarantine import TAINT_KEY
from ..nodes import node_from
from .model import AUTO, Image, TrialQuestion

GROUP = 8
"""How many new nodes share the pods of two old ones."""
_PEERS = 2
_LOCAL_PROXIES = "k8s-app in (kube-nginx,kube-haproxy)"
_WITH_BUSYBOX = ("busybox", "alpine", "flannel", "kube-router")
_WITH_SHELL = ("nginx", "haproxy")
"""They have BusyBox in the Alpine builds that kubespray takes."""


@dataclass(frozen=True)
class Group:
    members: Sequence[str]
    peers: Sequence[str]
    images: Mapping[str, Image]
    """For both."""


@dataclass(frozen=True)
class _Node:
    images: Sequence[str]
    can_be_peer: bool
    is_tainted: bool
    created: str


def choose(api: Api, question: TrialQuestion) -> tuple[dict[str, Image], list[Group]]:
    """The image for each new node that has one, and the groups in which traffic is tried."""
    wanting = [node for node, image in question.images.items() if image == AUTO]
    listed = api.items("/api/v1/nodes") if wanting or question.networked else ()
    nodes = {item["metadata"]["name"]: _node(item) for item in listed}
    proxies = side_by_side(lambda it: _local_proxy(api, it), wanting, timeout=api.timeout, late=lambda _node: None)
    # A new node reports its images up to a minute late, and has the pause image that the others have.
    usual_pause = _pause(name for each in nodes.values() for name in each.images)
    images = {node: Image(name) for node, name in question.images.items() if name != AUTO}
    for node, proxy in zip(wanting, proxies):
        own = nodes[node].images if node in nodes else ()
        if image := proxy or _with_shell(own) or _pause(own) or usual_pause:
            images[node] = image
    members = [node for node in question.networked if node in images and images[node].has_shell]
    return images, _groups(members, images, nodes, set(question.new))


def _groups(members: list[str], images: Mapping[str, Image], nodes: Mapping[str, _Node], new: set[str]) -> list[Group]:
    """Of two peers, one that is broken itself shows by failing with the other too."""
    if not members:
        return []

    def image_for(peer: str, usual: Image) -> Image:
        is_there = any(name == usual.name or name.endswith(f"/{usual.name}") for name in nodes[peer].images)
        # A node lists only its 50 largest images, so it may well have the usual one too.
        fit = [name for name in nodes[peer].images if _has_busybox(name)]
        return usual if is_there or not usual.is_chosen else _with_shell(fit) or usual

    def merit(peer: str) -> tuple[bool, bool, str]:
        must_pull = image_for(peer, images[members[0]]).name not in nodes[peer].images
        return nodes[peer].is_tainted, must_pull, nodes[peer].created

    old = sorted((name for name, node in nodes.items() if node.can_be_peer and name not in new), key=merit)
    count = -(-len(members) // GROUP)
    groups = []
    for number in range(count):
        own = members[number::count]
        peers = list(dict.fromkeys(old[(_PEERS * number + each) % len(old)] for each in range(_PEERS if old else 0)))
        theirs = {peer: image_for(peer, images[own[0]]) for peer in peers}
        if peers or len(own) > 1:
            groups.append(Group(own, peers or own[:_PEERS], {**theirs, **{node: images[node] for node in own}}))
    return groups


def _node(item: Object) -> _Node:
    spec, metadata = item.get("spec", {}), item["metadata"]
    taints = {each["key"] for each in spec.get("taints", ()) if each["effect"] != "PreferNoSchedule"}
    is_linux = metadata.get("labels", {}).get("kubernetes.io/os", "linux") == "linux"
    is_leaving = spec.get("unschedulable") or "deletionTimestamp" in metadata
    names = (name for image in item.get("status", {}).get("images", ()) for name in image.get("names") or ())
    return _Node(
        images=sorted((name for name in names if _program(name)), key=lambda name: "@" in name),
        can_be_peer=node_from(item).ready and is_linux and not is_leaving and TAINT_KEY not in taints,
        is_tainted=bool(taints),
        created=metadata["creationTimestamp"],
    )


def _local_proxy(api: Api, node: str) -> Image | None:
    with suppress(ApiError):
        selectors = {"labelSelector": _LOCAL_PROXIES, "fieldSelector": f"spec.nodeName={node}"}
        for item in api.items("/api/v1/namespaces/kube-system/pods", **selectors):
            return Image(item["spec"]["containers"][0]["image"], is_chosen=True)
    return None


def _with_shell(names: Sequence[str]) -> Image | None:
    known = [name for name in names if _program(name) in (*_WITH_BUSYBOX, *_WITH_SHELL)]
    best = min(known, key=lambda name: not _has_busybox(name), default=None)
    return Image(best, is_chosen=True) if best else None


def _has_busybox(image: str) -> bool:
    return _program(image) in _WITH_BUSYBOX or (_program(image) in _WITH_SHELL and "alpine" in image)


def _pause(names: Iterable[str]) -> Image | None:
    return next((Image(name, has_shell=False, is_chosen=True) for name in names if _program(name) == "pause"), None)


def _program(image: str) -> str:
    """The last part of its repository's name, if that is one of the known."""
    name = image.partition("@")[0].rpartition("/")[2].partition(":")[0]
    return name if name in (*_WITH_BUSYBOX, *_WITH_SHELL, "pause") else ""
