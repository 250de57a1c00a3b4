# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What scale.yml needs on the control-plane host that it works through."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Dict, Tuple

from .leftovers import read_cni_configs, read_kubeconfig
from .tree import Tree, certificates_in

_CERTIFICATES = ("apiserver.crt", "apiserver-kubelet-client.crt")


@dataclass(frozen=True)
class ControlPlaneFiles:
    missing: Tuple[str, ...] = ()
    certificates: Dict[str, str] = field(default_factory=dict)
    """In PEM, by file."""
    cni_configs: Tuple[str, ...] = ()


def read_control_plane_files(tree: Tree, config_dir: str, cert_dir: str, needed: Tuple[str, ...]) -> ControlPlaneFiles:
    certificates = {name: certificates_in(tree.text(f"{cert_dir}/{name}")) for name in _CERTIFICATES}
    for name in ("admin.conf", "controller-manager.conf"):
        kubeconfig = read_kubeconfig(tree, f"{config_dir}/{name}")
        certificates[name] = kubeconfig.client if kubeconfig else ""
    return ControlPlaneFiles(
        tuple(name for name in needed if not tree.has(name)),
        {name: pem for name, pem in certificates.items() if pem},
        read_cni_configs(tree),
    )
