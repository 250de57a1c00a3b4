# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The proxy settings that kubespray gives to its downloads and to the runtime.

The generated `no_proxy` is worked out from each host's own settings, where kubespray uses the first host's for all.
Release 2.30.0 hands the runtime a generated `no_proxy` that is split into characters; the plan has the intended value.
"""

from __future__ import annotations

from ....module_utils._http.model import Environment
from ..._ansible.templates import as_text
from .addresses import Addresses
from .variables import HostVariables


def download_environment(variables: HostVariables) -> Environment:
    """proxy_env. The plays blank the host's own proxy variables, so nothing else counts."""
    env = variables.proxy_env
    http, https, no_proxy = (
        env.get(name) or env.get(name.upper()) for name in ("http_proxy", "https_proxy", "no_proxy")
    )
    return Environment(str(http or ""), str(https or ""), str(no_proxy or ""), str(env.get("SSL_CERT_FILE") or ""))


def daemon_environment(variables: HostVariables) -> Environment:
    """The runtime's systemd drop-in, which reads the three variables and not proxy_env."""
    if not uses_proxy(variables):
        return Environment()
    return Environment(*(str(each or "") for each in (variables.http_proxy, variables.https_proxy, variables.no_proxy)))


def uses_proxy(variables: HostVariables) -> bool:
    return variables.http_proxy is not None or variables.https_proxy is not None


def generates_no_proxy(variables: HostVariables) -> bool:
    return uses_proxy(variables) and variables.no_proxy is None


def with_no_proxy(variables: HostVariables, addresses: Addresses, *, has_list: bool) -> HostVariables:
    """Adds the no_proxy that kubespray's tasks generate when there is a proxy and the user has set none."""
    if not generates_no_proxy(variables):
        return variables
    no_proxy = variables.once((with_no_proxy, addresses), lambda: _generated(variables, addresses, has_list=has_list))
    return variables.under({"no_proxy": as_text(no_proxy)})


def _generated(variables: HostVariables, addresses: Addresses, *, has_list: bool) -> str:
    domain = variables.dns_domain
    entries = []
    if balancer := variables.loadbalancer_apiserver:
        entries += [variables.apiserver_loadbalancer_domain_name, balancer.get("address")]
    for host in addresses.no_proxy_hosts(workers=not variables.no_proxy_exclude_workers):
        names = [name for name in (addresses.hostname(host), host) if name]
        entries += [addresses.access_address(host), *names, *(f"{name}.{domain}" for name in names)]
    more = variables.additional_no_proxy_list if has_list else variables.additional_no_proxy
    entries += [
        *(more if isinstance(more, list) else str(more or "").split(",")),
        "127.0.0.1",
        "localhost",
        variables.kube_service_subnets or variables.kube_service_addresses,
        variables.kube_pods_subnets or variables.kube_pods_subnet,
        "svc",
        f"svc.{domain}",
    ]
    return ",".join(dict.fromkeys(str(entry) for entry in entries if entry))
