# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The API server of a control-plane host itself.

Without a load balancer kubeadm points admin.conf on every such host at the first one. It points scheduler.conf at
the host's own.
"""

from __future__ import annotations

from pathlib import Path

from .._core.programs import output_or_nothing
from .api import ApiError, Failure
from .kubectl import through_kubectl

ADMIN_CONF_SERVER = "admin_conf_server"
"""The cause where admin.conf leads to a server that does not answer, and the host's own does."""


def own_server(kubectl: str, admin_conf: str, timeout: float) -> str:
    return _server_in(kubectl, str(Path(admin_conf).with_name("scheduler.conf")), timeout)


def explained(failure: Failure, kubectl: str, admin_conf: str, timeout: float) -> Failure:
    """`failure`, which was met through admin.conf, or a closer cause."""
    if failure.cause not in ("unreachable", "timeout") or not (own := own_server(kubectl, admin_conf, timeout)):
        return failure
    if (named := _server_in(kubectl, admin_conf, timeout)) == own:
        return failure
    try:
        with through_kubectl(kubectl, admin_conf, timeout, own) as api:
            api.get("/api")
    except ApiError:
        return failure
    message = f"{admin_conf} leads to {named}, which does not answer, though this host's own API server at {own} does"
    return Failure(ADMIN_CONF_SERVER, message)


def _server_in(kubectl: str, kubeconfig: str, timeout: float) -> str:
    if not Path(kubeconfig).is_file():
        return ""
    view = ("config", "view", "--minify", f"--kubeconfig={kubeconfig}", "-o=jsonpath={.clusters[0].cluster.server}")
    return output_or_nothing(kubectl, *view, timeout=timeout)
