# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a host's variables say of its name, its directories and its address families."""

from __future__ import annotations

from .._ansible.variables import Variables


def node_name(variables: Variables, host: str) -> str:
    """With an empty kube_override_hostname the kubelet takes the host's own name. It lowers either."""
    name = variables.get("kube_override_hostname", host) or variables.optional("ansible_nodename", host)
    return str(name).strip().lower()


def directories_of(variables: Variables) -> tuple[str, str]:
    """Those of the configuration and of the certificates."""
    config_dir = str(variables.optional("kube_config_dir", "/etc/kubernetes"))
    return config_dir, str(variables.optional("kube_cert_dir", f"{config_dir}/pki"))


def bin_dir_of(variables: Variables) -> str:
    """On Flatcar, whose /usr is read-only, kubespray's bootstrap sets another."""
    return "/opt/bin" if is_flatcar(variables) else str(variables.optional("bin_dir", "/usr/local/bin"))


def is_flatcar(variables: Variables) -> bool:
    return "Flatcar" in str(variables.optional("ansible_distribution", ""))


def families(variables: Variables) -> tuple[int, ...]:
    """The first is that of the node's address. Kubespray's tasks test both switches without `| bool`."""
    if not variables.optional("ipv4_stack", True):
        return (6,)
    return (4, 6) if variables.optional("ipv6_stack") else (4,)
