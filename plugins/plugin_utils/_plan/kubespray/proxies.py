# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The proxy settings that kubespray gives to its downloads and to the runtime."""

from __future__ import annotations

from collections.abc import Mapping

from ....module_utils._core.errors import InputError
from ....module_utils._http.model import Environment
from ..._ansible.templates import as_text
from ..._ansible.variables import Variables
from .addresses import Addresses
from .join import balancer_of


def download_environment(variables: Variables) -> Environment:
    """proxy_env. The plays blank the host's own proxy variables, so nothing else counts."""
    env = variables.get("proxy_env", {})
    if not isinstance(env, Mapping):
        raise InputError("proxy_env is not a mapping of environment variables")
    http, https, no_proxy = (
        env.get(name) or env.get(name.upper()) for name in ("http_proxy", "https_proxy", "no_proxy")
    )
    return Environment(str(http or ""), str(https or ""), str(no_proxy or ""), str(env.get("SSL_CERT_FILE") or ""))


def daemon_environment(variables: Variables) -> Environment:
    """The runtime's systemd drop-in, which reads the three variables and not proxy_env."""
    if not uses_proxy(variables):
        return Environment()
    return Environment(*(str(variables.optional(name) or "") for name in ("http_proxy", "https_proxy", "no_proxy")))


def uses_proxy(variables: Variables) -> bool:
    return any(variables.optional(name) is not None for name in ("http_proxy", "https_proxy"))


def generates_no_proxy(variables: Variables) -> bool:
    return uses_proxy(variables) and variables.optional("no_proxy") is None


def with_no_proxy(variables: Variables, addresses: Addresses) -> Variables:
    """Adds the no_proxy that kubespray's tasks generate when there is a proxy and the user has set none."""
    if not generates_no_proxy(variables):
        return variables
    no_proxy = variables.once((with_no_proxy, addresses), lambda: _generated(variables, addresses))
    return variables.under({"no_proxy": as_text(no_proxy)})


def _generated(variables: Variables, addresses: Addresses) -> str:
    domain = variables.get("dns_domain")
    entries = []
    if balancer := balancer_of(variables):
        entries += [variables.optional("apiserver_loadbalancer_domain_name"), balancer.get("address")]
    for host in addresses.no_proxy_hosts(workers=not variables.get("no_proxy_exclude_workers")):
        names = [name for name in (addresses.hostname(host), host) if name]
        entries += [addresses.access_address(host), *names, *(f"{name}.{domain}" for name in names)]
    entries += [
        *str(variables.optional("additional_no_proxy", "")).split(","),
        "127.0.0.1",
        "localhost",
        variables.get("kube_service_subnets", variables.get("kube_service_addresses")),
        variables.get("kube_pods_subnets", variables.get("kube_pods_subnet")),
        "svc",
        f"svc.{domain}",
    ]
    return ",".join(dict.fromkeys(str(entry) for entry in entries if entry))
