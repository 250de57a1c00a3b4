# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What an earlier life has left on a host: a cluster's files, and running container runtimes."""

from __future__ import annotations

import base64
import json
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Dict, Optional, Tuple

from .platform import RUNTIME_PROGRAMS
from .tree import Tree, certificates_in
from .units import Override, read_override

CNI_DIRECTORY = "/etc/cni/net.d"
_CONTAINERS = {
    "containerd": "/run/containerd/io.containerd.runtime.v2.task/*/*",
    "crio": "/run/containers/storage/overlay-containers/*",
}


@dataclass(frozen=True)
class Kubeconfig:
    """Its certificates, in PEM; empty where it has none."""

    ca: str = ""
    client: str = ""


@dataclass(frozen=True)
class Leftovers:
    kubelet_conf: Optional[Kubeconfig] = None
    bootstrap_conf: bool = False
    ca: Optional[str] = None
    manifests: Tuple[str, ...] = ()
    cni_configs: Tuple[str, ...] = ()
    runtimes: Dict[str, Tuple[str, ...]] = field(default_factory=dict)
    """Those that run, each with its containers."""
    overrides: Dict[str, Override] = field(default_factory=dict)
    """By unit."""
    runs_cri_dockerd: bool = False


def read_leftovers(tree: Tree, config_dir: str, cert_dir: str) -> Leftovers:
    ca, programs = f"{cert_dir}/ca.crt", set(map(tree.program, tree.pids()))
    return Leftovers(
        kubelet_conf=read_kubeconfig(tree, f"{config_dir}/kubelet.conf"),
        bootstrap_conf=tree.has(f"{config_dir}/bootstrap-kubelet.conf"),
        ca=certificates_in(tree.text(ca)) if tree.has(ca) else None,
        manifests=_names(tree, f"{config_dir}/manifests/[!.]*"),
        cni_configs=read_cni_configs(tree),
        runtimes={name: _containers(tree, name) for name, program in RUNTIME_PROGRAMS.items() if program in programs},
        overrides={unit: found for unit in ("kubelet", "containerd") if (found := read_override(tree, unit))},
        runs_cri_dockerd="cri-dockerd" in programs,
    )


def read_cni_configs(tree: Tree) -> Tuple[str, ...]:
    """The runtime uses the first."""
    return _names(tree, *(f"{CNI_DIRECTORY}/*.{kind}" for kind in ("conf", "conflist", "json")))


def read_kubeconfig(tree: Tree, name: str) -> Kubeconfig | None:
    if not tree.has(name):
        return None
    text = tree.text(name)

    def certificates(key: str) -> str:
        found = re.search(rf"""\b{key}(-data)?"?:\s*["']?([^\s"',]+)""", text)
        if not found:
            return ""
        if not found[1]:
            return certificates_in(tree.text(str(PurePosixPath(name).parent / found[2])))
        try:
            return certificates_in(base64.b64decode(found[2]).decode())
        except ValueError:
            return ""

    return Kubeconfig(certificates("certificate-authority"), certificates("client-certificate"))


def _names(tree: Tree, *patterns: str) -> Tuple[str, ...]:
    return tuple(sorted(PurePosixPath(name).name for name in tree.find(*patterns)))


def _containers(tree: Tree, runtime: str) -> Tuple[str, ...]:
    """From the runtime's files, as its client may be missing, and a request could wake a socket-activated daemon."""
    if runtime in _CONTAINERS:
        return tuple(name[:12] for name in _names(tree, _CONTAINERS[runtime]))
    configs = (json.loads(tree.text(name) or "{}") for name in tree.find("/var/lib/docker/containers/*/config.v2.json"))
    return tuple(sorted(each["Name"].lstrip("/") for each in configs if each.get("State", {}).get("Running")))
