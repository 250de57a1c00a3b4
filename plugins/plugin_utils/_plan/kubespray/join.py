# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The addresses of the API that a worker will use while it joins, and afterwards."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import urlsplit

from ....module_utils._core.errors import InputError
from ....module_utils._probes.join.model import Endpoint, Join
from .checkout import Kubespray
from .variables import HostVariables, port_number


def join_for(variables: HostVariables, kubespray: Kubespray, control_planes: Mapping[str, str]) -> Join:
    """`control_planes` has the address of each, in the group's order; empty where it is not known."""
    balancer = variables.loadbalancer_apiserver
    port = variables.kube_apiserver_port
    servers = {host: Endpoint(ip, port, f"the address of {host}") for host, ip in control_planes.items() if ip}
    first = _first_control_plane(variables, servers.get(next(iter(control_planes), "")), port)
    endpoint = _api_endpoint(variables, first)
    local = endpoint is not None and any(name in endpoint.host for name in ("localhost", "127.0.0.1"))
    discovery, kubelet = (first, None) if local else (endpoint, endpoint)
    if fqdn := variables.kubeadm_config_api_fqdn:
        balancer_port = port_number((balancer or {}).get("port", port), "loadbalancer_apiserver.port")
        discovery = Endpoint(fqdn, balancer_port, "kubeadm_config_api_fqdn")
        if not balancer:
            # Kubespray then leaves the kubelet with the server that kubeadm gave it.
            local, kubelet = False, None
    features = kubespray.features
    by_file = variables.kubeadm_use_file_discovery and features.has_file_discovery
    adds_localhost = features.writes_localhost_to_hosts_file and variables.populate_localhost_entries_to_hosts_file
    return Join(
        by_file,
        None if by_file else _with_hosts_entry(discovery, variables, kubespray),
        tuple(servers.values()) if local and variables.loadbalancer_apiserver_localhost else (),
        _with_hosts_entry(kubelet, variables, kubespray),
        "localhost" if local and endpoint and endpoint.host == "localhost" and not adds_localhost else "",
        features.has_file_discovery,
    )


def _first_control_plane(variables: HostVariables, server: Endpoint | None, port: int) -> Endpoint | None:
    address = variables.first_kube_control_plane_address
    if not address or (server and server.host == address):
        return server
    return Endpoint(address, port, "first_kube_control_plane_address")


def _api_endpoint(variables: HostVariables, first: Endpoint | None) -> Endpoint | None:
    """None where it is the first control plane, and its address is not known."""
    balanced = variables.loadbalancer_apiserver is not None
    url = variables.kube_apiserver_endpoint
    if not url:
        if balanced or first:
            variables.get("kube_apiserver_endpoint")  # it raises, and says why
        return None
    origin = "loadbalancer_apiserver" if balanced else "kube_apiserver_endpoint"
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port or 443
    except ValueError:
        host = None
    if not host:
        raise InputError(f"kube_apiserver_endpoint is no URL with a host and a port; check {origin}")
    if first and (host, port) == (first.host, first.port):
        return first
    return Endpoint(host, port, origin)


def _with_hosts_entry(endpoint: Endpoint | None, variables: HostVariables, kubespray: Kubespray) -> Endpoint | None:
    """Some releases write the balancer's name to /etc/hosts, so it need not resolve beforehand."""
    writes = kubespray.features.writes_balancer_to_hosts_file
    address = (variables.loadbalancer_apiserver or {}).get("address")
    if not (endpoint and address and writes and variables.populate_loadbalancer_apiserver_to_hosts_file):
        return endpoint
    named = endpoint.host == variables.apiserver_loadbalancer_domain_name.lower() != address
    return replace(endpoint, address=str(address)) if named else endpoint
