# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The part of cluster.health that looks inside a cluster that answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...module_utils._core.durations import spoken
from ...module_utils._core.findings import Finding, Status, problem
from ...module_utils._kube.settings import Readiness
from ...module_utils._probes.host.control_plane import ControlPlaneFiles
from .._certificates import certificates, moment

_SOON = 7 * 86400


def ready(readiness: Readiness) -> Iterator[Finding]:
    if readiness.failing:
        message = f"the API server answers, but is not ready: {', '.join(readiness.failing)} failed"
        yield problem(Status.FAIL, "not_ready", message, fix="`kubectl get --raw '/readyz?verbose'` shows more")


def equipped(host: str, files: ControlPlaneFiles) -> Iterator[Finding]:
    for path in files.missing:
        message = f"{host} has no {path}, which scale.yml uses on the first control-plane host"
        fix = "put a complete control-plane host first in kube_control_plane, or correct bin_dir and kube_config_dir"
        yield problem(Status.FAIL, "first_control_plane", message, fix=fix, subject=path)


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
