# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the cluster answers, is ready, and has what scale.yml will use."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ....module_utils._checks import cluster
from ....module_utils._core.durations import spoken
from ....module_utils._core.findings import Finding, Status, problem
from ..._engine.checks import part_of
from ..._inputs.certificates import certificates, moment
from ..._inputs.cluster import ClusterAccess, ControlPlaneHealth

_SOON = 7 * 86400


@part_of(cluster.health)
def health(access: ClusterAccess, inside: ControlPlaneHealth | None) -> list[Finding]:
    problems = list(_problems(inside)) if inside else []
    findings = cluster.health(
        access.via, access.failures, first_is_needed=access.first_is_needed, detour=access.detour, inside=problems
    )
    return [*findings, inside.gap] if inside and inside.gap and inside.gap not in problems else findings


def _problems(inside: ControlPlaneHealth) -> Iterator[Finding]:
    if inside.gap and inside.gap.status.blocks:
        yield inside.gap
    for path in inside.missing_files:
        message = f"{inside.host} has no {path}, which scale.yml uses on the first control-plane host"
        fix = (
            "put a complete control-plane host first in kube_control_plane, "
            "or correct bin_dir and kube_config_dir: kubespray uses the new host's there"
        )
        yield problem(Status.FAIL, "first_control_plane", message, fix=fix, subject=path)
    if inside.cluster.settings.dns_is_down:
        message = "no pod of cluster DNS is Ready, so pods on the new node would resolve no name"
        fix = "`kubectl -n kube-system get pods -o wide -l k8s-app=kube-dns` shows them; delete those on a dead node"
        yield problem(Status.WARN, "dns_down", message, fix=fix)
    if failure := inside.cluster.unread.get("readiness"):
        yield cluster.unread("/readyz", failure)
        return
    if failing := inside.cluster.readiness.failing:
        message = f"the API server answers, but is not ready: {', '.join(failing)} failed"
        yield problem(Status.FAIL, "not_ready", message, fix="`kubectl get --raw '/readyz?verbose'` shows more")
    yield from lasting(inside.certificates, inside.cluster.readiness.now, inside.min_lifetime)


def lasting(pems: Mapping[str, str], now: float, run_time: float) -> Iterator[Finding]:
    """Of a bundle, the certificate that lasts longest counts."""
    for name, pem in pems.items():
        end = max((each.not_after for each in certificates(pem)), default=None)
        if end is None or end - now > max(_SOON, run_time):
            continue
        fix = (
            "rotate the CA"
            if name.endswith("CA")
            else "`kubeadm certs renew all` on each control-plane host, then restart its pods"
        )
        if end < now:
            status, cause, seen = Status.FAIL, "certificate_expired", f"expired on {moment(end)}"
        else:
            status = Status.FAIL if end - now < run_time else Status.WARN
            cause, seen = "certificate_expiring", f"expires in {spoken(end - now)}"
        yield problem(status, cause, f"the certificate of {name} {seen}", fix=fix, subject=name)
