# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the cluster could be read, on which the other checks of the cluster rest."""

from __future__ import annotations

from typing import TYPE_CHECKING, Iterable, Iterator, Mapping

from .._core.findings import Finding, Status, check, or_else, passed, problem
from .._kube.exec_plugin import EXEC_PLUGIN

if TYPE_CHECKING:
    from .._kube.api import Failure

_API_DOWN = "bring the API server up; `kubectl get --raw /readyz` on a control-plane host must say ok"
_FIXES = {
    "no_control_plane": "list the control plane in the group kube_control_plane, or set scaleguard_kubeconfig",
    "no_kubectl": "install kubectl on the control plane, correct bin_dir, or set scaleguard_kubeconfig",
    "no_admin_conf": "run with --become, and list only working control-plane hosts in kube_control_plane",
    "kubectl_failed": "repair admin.conf, or set scaleguard_kubeconfig",
    "no_client": "pip install kubernetes, into the Python that runs Ansible",
    "bad_kubeconfig": "correct the kubeconfig or its context (scaleguard_kubeconfig, scaleguard_context)",
    "unauthorized": "renew the credentials; for admin.conf: kubeadm certs renew admin.conf",
    "forbidden": "use credentials with the rights that docs/security.md lists",
    "bad_request": "check the server's address in the kubeconfig, and any proxy in front of the API server",
    "bad_selector": "correct scaleguard_node_selector, or node_wait's selector; `kubectl get nodes -l` must accept it",
    "not_an_api": "correct the server's address in the kubeconfig",
    "bad_input": "correct it, and run again",
    "no_ssh": "restore SSH to a control-plane host, or set scaleguard_kubeconfig",
}


def _fix(failure: Failure) -> str:
    if failure.cause == "bad_kubeconfig" and EXEC_PLUGIN in failure.message:
        return "install the plugin where the kubeconfig is used, or run it by hand with its args and env to see why"
    return _FIXES.get(failure.cause, _API_DOWN)


def unread(what: str, failure: Failure) -> Finding:
    """The finding of a check whose part of the cluster could not be read."""
    message = f"{what} could not be read: {failure.message}"
    root = "part of the cluster could not be read"
    return problem(Status.UNKNOWN, failure.cause, message, fix=_fix(failure), root=root)


@check(
    "cluster.health",
    "The API is ready, the first control-plane host is a working member, and certificates last.",
    fix="Restore the API server or the way to it: SSH, `--become` and kubectl, or the kubeconfig. Put a working host "
    "first in `kube_control_plane`. Renew certificates with `kubeadm certs renew all`.",
)
def health(
    via: str,
    failures: Mapping[str, Failure],
    *,
    first_is_needed: bool = False,
    detour: Failure | None = None,
    inside: Iterable[Finding] = (),
) -> Iterator[Finding]:
    """`via` is where the cluster was read, if anywhere; `failures` are by the places that were tried before.

    `detour` says why the admin.conf of `via` could not be used as it is. `inside` has the problems that were found in
    a cluster that could be read.
    """
    repoint = f"set `server:` in admin.conf on {via} to that host's own API server"
    for position, (place, failure) in enumerate(failures.items()):
        message, fix = f"{place}: {failure.message}", _fix(failure)
        if not via:
            root = "the cluster could not be read"
            yield problem(Status.FAIL, failure.cause, message, fix=fix, subject=place, root=root)
        elif position == 0 and first_is_needed:
            message += "; scale.yml creates its token on the first control-plane host, and tries no other"
            fix = f"repair {place}, or put {via} first in kube_control_plane" + (f" and {repoint}" if detour else "")
            yield problem(Status.FAIL, "first_control_plane", message, fix=fix, subject=place)
        else:
            yield problem(Status.WARN, failure.cause, message, fix=f"repair {place}", subject=place)
    if detour:
        message, fix = f"{via}: {detour.message}", f"bring that server back, or {repoint}"
        if first_is_needed and not failures:
            message += "; scale.yml runs kubeadm and kubectl with that file"
            yield problem(Status.FAIL, "first_control_plane", message, fix=fix, subject=via)
        else:
            yield problem(Status.WARN, detour.cause, message, fix=fix, subject=via)
    if via:
        yield from or_else(passed(f"the cluster was read through {via}", subject=via), inside)
