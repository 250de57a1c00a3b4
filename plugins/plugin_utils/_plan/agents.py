# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Adds the images of the cluster's DaemonSets to a plan: the node pulls those, whatever kubespray's table says."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ...module_utils._kube.daemonsets import DaemonSet
from ...module_utils._probes.artifacts.model import Artifacts, Image

_KUBE_PROXY = "kube-proxy"


def with_agents(own: Artifacts, daemonsets: Iterable[DaemonSet], landing: Iterable[DaemonSet]) -> Artifacts:
    """`own` are the host's own artifacts, and `landing` those of `daemonsets` that will have a pod there."""
    # The plan can only guess kube-proxy's image from kube_version; a live DaemonSet knows.
    live_proxy = any((each.namespace, each.name) == ("kube-system", _KUBE_PROXY) for each in daemonsets)
    images = {each.reference: each for each in own.images if not (live_proxy and each.name == _KUBE_PROXY)}
    for agent in sorted(landing, key=lambda each: bool(_leniency(each))):
        for reference in agent.images:
            name = (
                agent.name if len(agent.images) == 1 else reference.split("@")[0].rpartition("/")[2].partition(":")[0]
            )
            images.setdefault(reference, Image(name, reference, warn_only=_leniency(agent), daemon_set=str(agent)))
    return replace(own, images=tuple(images.values()))


def _leniency(agent: DaemonSet) -> str:
    if agent.pulls_with_secret:
        return "its pods pull with a secret, which was not used here"
    return "" if agent.system_agent else "the node works without this DaemonSet"
