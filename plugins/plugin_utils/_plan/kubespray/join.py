# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The addresses of the API that a worker will use while it joins, and afterwards."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import urlsplit

from ....module_utils._core.errors import InputError
from ....module_utils._probes.join.model import Endpoint, Join
from ..._ansible.variables import Variables
from .checkout import Kubespray

_HOSTS_FILE_SWITCH = "populate_loadbalancer_apiserver_to_hosts_file"


def token_of(variables: Variables) -> str | None:
    """Kubespray creates a token only if the variable is not defined, so a null is an empty token."""
    token = variables.optional("kubeadm_token", ...)
    return None if token is ... else "" if token is None else str(token)


def balancer_of(variables: Variables) -> dict[str, object] | None:
    balancer = variables.optional("loadbalancer_apiserver")
    if balancer is None or isinstance(balancer, dict):
        return balancer
    raise InputError("loadbalancer_apiserver is not a mapping; expected {address: ..., port: ...}")


def join_for(variables: Variables, kubespray: Kubespray, control_planes: Mapping[str, str]) -> Join:
    """`control_planes` has the address of each, in the group's order; empty where it is not known."""
    balancer = balancer_of(variables)
    port = _port(variables.get("kube_apiserver_port"), "kube_apiserver_port")
    servers = {host: Endpoint(ip, port, f"the address of {host}") for host, ip in control_planes.items() if ip}
    first = _first_control_plane(variables, servers.get(next(iter(control_planes), "")), port)
    endpoint = _api_endpoint(variables, first)
    local = endpoint is not None and any(name in endpoint.host for name in ("localhost", "127.0.0.1"))
    discovery, kubelet = (first, None) if local else (endpoint, endpoint)
    if fqdn := variables.optional("kubeadm_config_api_fqdn"):
        balancer_port = _port((balancer or {}).get("port", port), "loadbalancer_apiserver.port")
        discovery = Endpoint(str(fqdn), balancer_port, "kubeadm_config_api_fqdn")
        if not balancer:
            # Kubespray then leaves the kubelet with the server that kubeadm gave it.
            local, kubelet = False, None
    by_file = bool(variables.get("kubeadm_use_file_discovery"))
    return Join(
        by_file,
        None if by_file else _with_hosts_entry(discovery, variables, kubespray),
        tuple(servers.values()) if local and variables.get("loadbalancer_apiserver_localhost") else (),
        _with_hosts_entry(kubelet, variables, kubespray),
    )


def _first_control_plane(variables: Variables, server: Endpoint | None, port: int) -> Endpoint | None:
    address = variables.optional("first_kube_control_plane_address")
    if not address or (server and server.host == address):
        return server
    return Endpoint(str(address), port, "first_kube_control_plane_address")


def _api_endpoint(variables: Variables, first: Endpoint | None) -> Endpoint | None:
    """None where it is the first control plane, and its address is not known."""
    balanced = variables.optional("loadbalancer_apiserver") is not None
    url = (
        variables.get("kube_apiserver_endpoint") if balanced or first else variables.optional("kube_apiserver_endpoint")
    )
    if url is None:
        return None
    origin = "loadbalancer_apiserver" if balanced else "kube_apiserver_endpoint"
    try:
        parts = urlsplit(str(url).strip())
        host, port = parts.hostname, parts.port or 443
    except ValueError:
        host = None
    if not host:
        raise InputError(f"kube_apiserver_endpoint is no URL with a host and a port; check {origin}")
    if first and (host, port) == (first.host, first.port):
        return first
    return Endpoint(host, port, origin)


def _with_hosts_entry(endpoint: Endpoint | None, variables: Variables, kubespray: Kubespray) -> Endpoint | None:
    """Some releases write the balancer's name to /etc/hosts, so it need not resolve beforehand."""
    writes = _HOSTS_FILE_SWITCH in kubespray.text("kubernetes/preinstall/defaults/main.yml")
    address = (balancer_of(variables) or {}).get("address")
    if not (endpoint and address and writes and variables.get(_HOSTS_FILE_SWITCH)):
        return endpoint
    named = endpoint.host == str(variables.get("apiserver_loadbalancer_domain_name")).lower() != address
    return replace(endpoint, address=str(address)) if named else endpoint


def _port(value: object, name: str) -> int:
    if not (str(value).isdecimal() and 0 < int(str(value)) < 65536):
        raise InputError(f"{name} is '{value}'; expected a port number")
    return int(str(value))
