# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A joined worker's directories, as the rehearsal would have found them before kubespray ran there."""

from __future__ import annotations

import re
from collections.abc import Mapping

# How the names of files, directories and systemd units begin.
_OF_A_NODE = frozenset({"kubernetes", "kubelet", "kubeadm", "kubectl", "cni", "calico", "calicoctl", "cilium"})
_OF_A_RUNTIME = frozenset({"containerd", "ctr", "crictl", "nerdctl", "runc", "crun", "crio", "cri", "docker"})


def before_kubespray(listing: Mapping[str, str], *, with_runtime: bool) -> dict[str, str]:
    """Otherwise the tasks that install and join would be left out, as done already."""
    installed = _OF_A_NODE | _OF_A_RUNTIME if with_runtime else _OF_A_NODE

    def stays(name: str) -> bool:
        return re.split(r"[-.]", name.removeprefix("invocation:"))[0] not in installed

    return {
        folder: "".join(f"/{entry}" for entry in entries.split("/")[1:] if stays(entry[1:]))
        for folder, entries in listing.items()
        if all(map(stays, folder.split("/")))
    }
