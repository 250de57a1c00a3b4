# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The API addresses that a join will use, and what is to be tried at each."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from .model import Endpoint, Join
from .probe import ApiProbe

if TYPE_CHECKING:
    from ..._kube.tokens import ClusterInfo, Token


def plan_api_probes(join: Join, info: ClusterInfo, token: Token | None) -> tuple[ApiProbe, ...]:
    """Each distinct endpoint once. The token goes where kubeadm takes it: to the server that cluster-info names."""
    server = _server(info, join)
    discovery = join.discovery or server  # with a file too, kubeadm reads cluster-info
    api_probes: dict[tuple[str, int], ApiProbe] = {}
    for endpoint in filter(None, (discovery, server, join.kubelet, *join.proxied)):
        place = endpoint.host, endpoint.port
        api_probe = api_probes.setdefault(
            place, ApiProbe(endpoint, check_name=endpoint not in join.proxied or endpoint in (discovery, server))
        )
        if endpoint is discovery:
            api_probe = replace(api_probe, discover=True)
        api_probes[place] = replace(api_probe, token=token) if endpoint is server else api_probe
    return tuple(api_probes.values())


def _server(info: ClusterInfo, join: Join) -> Endpoint | None:
    url = urlsplit(info.server if "://" in info.server else f"https://{info.server}")
    if not url.hostname:
        return None
    # A name that kubespray will write to /etc/hosts does not resolve yet.
    address = next((each.address for each in (join.discovery, join.kubelet) if each and each.host == url.hostname), "")
    return Endpoint(url.hostname, url.port or 443, "the server in kube-public/cluster-info", address)
