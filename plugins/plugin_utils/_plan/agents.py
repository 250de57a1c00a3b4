# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Adds the images of the cluster's DaemonSets to a plan: the node pulls those, whatever kubespray's table says."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ...module_utils._kube.daemonsets import DaemonSet
from ...module_utils._probes.artifacts.model import Artifacts, Image
from ...module_utils._probes.artifacts.reference import parse_reference

_KUBE_PROXY = "kube-proxy"


def with_agents(
    own: Artifacts, daemonsets: Iterable[DaemonSet], landing: Iterable[DaemonSet], copied: Iterable[str] = ()
) -> Artifacts:
    """`own` are the host's own artifacts, and `landing` those of `daemonsets` that will have a pod there.

    The kubelet pulls no image that kubespray has pulled or `copied`, unless the pod says that it always does.
    """
    # The plan can only guess kube-proxy's image from kube_version; a live DaemonSet knows.
    live_proxy = any((each.namespace, each.name) == ("kube-system", _KUBE_PROXY) for each in daemonsets)
    images = [each for each in own.images if not (live_proxy and each.name == _KUBE_PROXY)]
    known = {(_in_full(each), False) for each in (*copied, *(image.reference for image in images))}
    for agent in sorted(landing, key=lambda each: bool(_leniency(each))):
        for reference in agent.images:
            always = reference in agent.always_pulled
            name = (
                agent.name if len(agent.images) == 1 else reference.split("@")[0].rpartition("/")[2].partition(":")[0]
            )
            if (_in_full(reference), always) not in known:
                known |= {(_in_full(reference), always), (_in_full(reference), False)}
                lenient = _leniency(agent)
                images.append(Image(name, reference, warn_only=lenient, daemon_set=str(agent), always_pull=always))
    return replace(own, images=tuple(images))


def _in_full(text: str) -> str:
    reference = parse_reference(text)
    return reference.pinned if reference else text


def _leniency(agent: DaemonSet) -> str:
    if agent.pulls_with_secret:
        return "its pods pull with a secret, which was not used here"
    return "" if agent.system_agent else "the node works without this DaemonSet"
