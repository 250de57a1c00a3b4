# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The findings about the cluster as a whole."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._checks.cluster import health, unread
from ....module_utils._core.findings import Finding
from ....module_utils._probes.host.state import HostState
from ..._checks.cluster_capacity import capacity
from ..._checks.control_plane import equipped, lasting, ready
from ..._engine.faults import blocked_by
from .obstacles import against_cluster, not_asked
from .scene import Scene


def judge_health(scene: Scene) -> list[Finding]:
    """Where the cluster could not be read, the first finding is the root of all that this blocks."""
    findings = health(scene.via, scene.failures, first_is_needed=scene.with_kubespray, inside=_inside(scene))
    if scene.no_control_plane:
        findings += blocked_by(scene.no_control_plane, [health.declared])
    elif scene.with_kubespray and scene.cluster and not scene.control_plane:
        message = "with scaleguard_kubeconfig the first control-plane host, which scale.yml needs, is not contacted"
        findings.append(health.declared.skipped("no_ssh", message))
    return findings


def judge_capacity(scene: Scene, root: Finding) -> list[Finding]:
    new, parts = len(scene.workers) - len(scene.joined), ("nodes", "settings", "ipam", "daemonsets")
    return against_cluster(scene, root, capacity.declared, parts, lambda cluster: capacity(cluster, new))


def _inside(scene: Scene) -> Iterator[Finding]:
    cluster, control_plane = scene.cluster, scene.control_plane
    if not cluster:
        return
    pems = {"the cluster's CA": cluster.cluster_info.ca}
    clocks = (host.inspection.clock for host in scene.hosts if host.inspection and host.inspection.clock)
    if served := next(clocks, None):
        pems["the API server"] = served.certificate
    if control_plane and isinstance(control_plane.answer, HostState) and control_plane.answer.files:
        files = control_plane.answer.files
        yield from equipped(control_plane.name, files)
        pems |= {f"{file} on {control_plane.name}": pem for file, pem in files.certificates.items()}
    elif control_plane:
        yield not_asked(control_plane.name, control_plane.answer, "files")
    if "readiness" in cluster.unread:
        yield unread("/readyz", cluster.unread["readiness"])
    else:
        yield from ready(cluster.readiness)
        yield from lasting(pems, cluster.readiness.now, scene.min_lifetime)
