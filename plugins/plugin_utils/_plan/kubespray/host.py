# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a host's variables say of its name, its directories and its address families."""

from __future__ import annotations

from ..._ansible.variables import Failure
from .variables import HostVariables

NAME = "kube_override_hostname"


def node_name(variables: HostVariables, host: str) -> str:
    """Empty if it cannot be worked out. With an empty kube_override_hostname the kubelet takes the host's own name."""
    name = (variables.attempt(NAME) if NAME in variables else host) or variables.attempt("ansible_nodename")
    return "" if isinstance(name, Failure) else str(name).strip().lower()


def why_no_node_name(variables: HostVariables) -> str:
    value = variables.attempt(NAME)
    if isinstance(value, Failure):
        return f"{NAME} cannot be worked out: {value.reason}"
    return f"{NAME} is empty, and the host's own name is not known"


def renamed_facts(variables: HostVariables, host: str) -> dict[str, object]:
    """Kubespray's bootstrap gives each host its inventory name. It tests the switch without `| bool`."""
    renames = "override_system_hostname" not in variables or variables.attempt("override_system_hostname")
    return {"hostname": host.partition(".")[0], "nodename": host} if renames else {}


def directories_of(variables: HostVariables) -> tuple[str, str]:
    """Those of the configuration and of the certificates."""
    return variables.kube_config_dir, variables.kube_cert_dir or f"{variables.kube_config_dir}/pki"


def bin_dir_of(variables: HostVariables) -> str:
    """On Flatcar, whose /usr is read-only, kubespray's bootstrap sets another."""
    return "/opt/bin" if is_flatcar(variables) else variables.bin_dir


def is_flatcar(variables: HostVariables) -> bool:
    return "Flatcar" in variables.ansible_distribution


def families(variables: HostVariables) -> tuple[int, ...]:
    """The first is that of the node's address."""
    if not variables.ipv4_stack:
        return (6,)
    return (4, 6) if variables.ipv6_stack else (4,)
