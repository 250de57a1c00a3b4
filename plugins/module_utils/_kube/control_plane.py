# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the API tells of the API servers and the controller manager."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Optional, Tuple

from .._core.versions import find_version
from .api import Api, Object
from .timestamps import parse_time

_LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-controller-manager"
_RENEWAL = 3  # the leader renews its lease every 2 s
_PATIENCE = 30  # a live signer needs well under a second


@dataclass(frozen=True)
class ControllerManager:
    lease_age: Optional[float] = None
    """None where there is no lease."""
    lease_lapsed: bool = False
    controllers: Optional[Tuple[str, ...]] = None
    """Its --controllers; None where it does not run as a pod, so that its flags cannot be seen."""
    signs_certificates: bool = False
    """Whether those flags give it a key for the kubelets' client certificates."""
    unsigned_requests: Tuple[str, ...] = ()
    """Kubelets' CSRs that were approved a while ago, and still have no certificate."""
    signed_requests: int = 0


def read_api_servers(api: Api) -> Tuple[str, ...]:
    """The version of the server that answers, then those of the others, which differ during an upgrade."""
    tags = (pod["spec"]["containers"][0]["image"].split("@")[0].rpartition(":")[2] for pod in _pods(api, "apiserver"))
    versions = map(find_version, (api.get("/version").get("gitVersion", ""), *tags))
    return tuple(dict.fromkeys(str(version) for version in versions if version))


def read_controller_manager(api: Api) -> ControllerManager:
    age, lapsed = _lease(api)
    flags = read_flags(api, "controller-manager")
    requests = list(
        api.items(
            "/apis/certificates.k8s.io/v1/certificatesigningrequests",
            fieldSelector="spec.signerName=kubernetes.io/kube-apiserver-client-kubelet",
        )
    )
    return ControllerManager(
        lease_age=age,
        lease_lapsed=lapsed,
        controllers=None if flags is None else tuple(flags.get("--controllers", "*").split(",")),
        signs_certificates=any(
            (flags or {}).get(f"--cluster-signing-{name}key-file") for name in ("", "kubelet-client-")
        ),
        unsigned_requests=tuple(each["metadata"]["name"] for each in requests if _overdue(each, api.now())),
        signed_requests=sum("certificate" in each.get("status", {}) for each in requests),
    )


def _pods(api: Api, component: str) -> list[Object]:
    return list(api.items("/api/v1/namespaces/kube-system/pods", labelSelector=f"component=kube-{component}"))


def read_flags(api: Api, component: str) -> dict[str, str] | None:
    """None where the component does not run as a pod."""
    pod = next(iter(_pods(api, component)), None)
    if pod is None:
        return None
    container = pod["spec"]["containers"][0]
    flags: dict[str, str] = {}
    for word in (*container.get("command", ()), *container.get("args", ())):
        name, _equals, value = word.partition("=")
        flags[name] = f"{flags[name]},{value}" if name == "--controllers" and name in flags else value
    return flags


def _lease(api: Api) -> tuple[float | None, bool]:
    lease = (api.find(_LEASE) or {}).get("spec", {})
    renewed = parse_time(lease.get("renewTime"))
    if renewed is None:
        return None, False
    age = max(api.now() - renewed, 0)
    if lease.get("holderIdentity") and age <= lease.get("leaseDurationSeconds", 15):
        return age, False
    # The leader writes its own clock's time, which may be behind. Only a lease that stands still has lapsed.
    time.sleep(_RENEWAL)
    return age, (api.find(_LEASE) or {}).get("spec") == lease


def _overdue(request: Object, now: float) -> bool:
    status = request.get("status", {})
    conditions = {each["type"]: each for each in status.get("conditions", ())}
    if "certificate" in status or set(conditions) != {"Approved"}:
        return False
    return now - (parse_time(conditions["Approved"].get("lastUpdateTime")) or now) > _PATIENCE
