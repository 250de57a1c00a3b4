# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Faults that are known by their words, in a condition, an event or a journal."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Container, Iterable, Sequence

from ..._core.excerpts import quoted


@dataclass(frozen=True)
class Symptom:
    cause: str
    pattern: str
    meaning: str
    fix: str


# The first that matches counts, so a cause stands before its consequences.
_SYMPTOMS = (
    Symptom(
        "kubelet_option",
        r"failed to parse kubelet flag|unknown command |unrecognized feature gate|feature is locked to"
        r"|unknown 'kubernetes.io' or|failed to load kubelet config file(?!.*no such file)"
        r"|failed to validate kubelet configuration|LimitedSwap but it is only supported",
        "the kubelet refuses one of its flags or settings",
        "correct what its journal names, in kubelet_custom_flags, kubelet_feature_gates or kubelet_config_extra_args",
    ),
    Symptom(
        "over_reserved",
        r"invalid Node Allocatable configuration",
        "more is reserved than the host has",
        "lower kube_memory_reserved, system_memory_reserved or their like, or eviction_hard, for this host",
    ),
    Symptom(
        "runtime_configuration",
        r"invalid (plugin|cri image|cri runtime) config|failed to (load|unmarshal) TOML",
        "the runtime refuses its configuration",
        "correct what its journal names, in containerd_extra_args or the variable behind that line",
    ),
    Symptom(
        "snapshotter",
        r"failed to mount (rootfs component|\S*tmpmounts)\b.*invalid argument|does not support d_type"
        r"|failed to mount.*overlay.*(invalid argument|no such device)",
        "the runtime cannot mount overlayfs in its storage directory",
        "point containerd_storage_dir at ext4 or XFS with ftype=1, and let the module overlay load",
    ),
    Symptom(
        "no_unpacker",
        r"no unpack platforms defined",
        "containerd cannot unpack images for its snapshotter",
        "give its transfer service an unpack_config for that snapshotter, in containerd_extra_args",
    ),
    Symptom(
        "no_kmsg",
        r"open /dev/kmsg: ",
        "the kubelet cannot open /dev/kmsg",
        "pass /dev/kmsg into the container, or link it to /dev/console",
    ),
    Symptom(
        "no_localhost",
        r"lookup localhost\b",
        "the name localhost does not resolve",
        "add the line `127.0.0.1 localhost` to /etc/hosts",
    ),
    Symptom(
        "cgroup_driver",
        r"cgroup driver: .* is different from|expected cgroupsPath to be of format",
        "the kubelet and the runtime use different cgroup drivers",
        "give both the same one (kubelet_cgroup_driver, containerd_use_systemd_cgroup), and restart them",
    ),
    Symptom(
        "cgroup_v1",
        r"not run on a host using cgroup v1",
        "the kubelet refuses cgroup v1",
        "boot the host with cgroup v2, or set kubelet_fail_cgroup_v1: false",
    ),
    Symptom(
        "swap",
        r"(?i)running with swap on is not supported",
        "the kubelet refuses to run with swap",
        "swapoff -a, and disable whatever turns swap on at boot",
    ),
    Symptom(
        "port_in_use",
        r"bind: address already in use",
        "another program holds a port that the node needs",
        "stop the program that `ss -ltnp` shows on that port",
    ),
    Symptom(
        "resolver_missing",
        r"open \S*resolv\.conf: no such file",
        "the resolver file that the kubelet was given does not exist",
        "start systemd-resolved, or point kube_resolv_conf (the kubelet's resolvConf) at a file that exists",
    ),
    Symptom(
        "runtime_down",
        r"container runtime is down|validate (CRI v1 runtime API|service connection)|\.sock: connect: ",
        "the container runtime does not answer",
        "start the runtime; `journalctl -u containerd` (or crio) says why it stopped",
    ),
    Symptom(
        "cni_binary_missing",
        r"failed to find plugin",
        "a CNI plugin is not where the runtime looks for it",
        "install the CNI plugins in the runtime's bin_dir, usually /opt/cni/bin",
    ),
    Symptom(
        "no_pod_address",
        r"no IP addresses available|CIDRNotAvailable|pod cidr not assigned",
        "there is no pod address for the node",
        "free a pod range or widen the pod network (kube_pods_subnet, kube_network_node_prefix)",
    ),
    Symptom(
        "no_cni_config",
        r"(?i)cni plugin not initialized|no CNI configuration file|cni config uninitialized",
        "the node has no CNI configuration",
        "get the network plugin's pod running there, or put its configuration in /etc/cni/net.d",
    ),
    Symptom(
        "sandbox_image",
        r"failed to get sandbox image",
        "the runtime cannot pull its pause image",
        "put the pause image in the registry, or correct pod_infra_image_repo and the runtime's mirrors",
    ),
    Symptom(
        "image_pull",
        r"ImagePullBackOff|ErrImage(Never)?Pull|InvalidImageName",
        "an image cannot be pulled",
        "put the image in the registry, or give the node's runtime the mirror and login that the old nodes have",
    ),
    Symptom(
        "pod_network",
        r"failed to set ?up network for sandbox|failed to create pod network sandbox",
        "the network plugin cannot set up a pod",
        "read the log of the network plugin's pod there, and compare /etc/cni/net.d with an old node's",
    ),
)


# Every new node has these for a while, or they come later than the kubelet's start and registration.
_OF_POD_NETWORK = ("cni_binary_missing", "no_pod_address", "no_cni_config", "pod_network")


def symptom_in(texts: Iterable[str], *, besides: Container[str] = ()) -> Symptom | None:
    text = "\n".join(texts)
    return next((each for each in _SYMPTOMS if each.cause not in besides and re.search(each.pattern, text)), None)


def start_symptom_in(texts: Iterable[str]) -> Symptom | None:
    """One that can keep a kubelet from running or from reaching the API."""
    return symptom_in(texts, besides=_OF_POD_NETWORK)


def line_with_symptom(lines: Sequence[str]) -> str:
    symptom = start_symptom_in(lines)
    return next((line for line in reversed(lines) if symptom and re.search(symptom.pattern, line)), "")


def keeping_symptom(line: str) -> str:
    """The line, or its end from the symptom on, if quoting it would leave that out."""
    symptom = symptom_in([line])
    if symptom is None or symptom_in([quoted(line)]) is symptom:
        return line
    whole = quoted(line, longest=2 * len(line))
    found = re.search(symptom.pattern, whole)
    return f"... {whole[found.start() :]}" if found else line
