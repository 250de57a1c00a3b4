"""Which programs the lab is made of, in which versions, and from where."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from tests.lab import conda
from tests.lab.hosts import debian
from tests.lab.process import run

KUBERNETES_VERSION = "1.34.3"
RUNC_VERSION = "1.4.1"
CNI_VERSION = "1.3.0"
COREDNS_VERSION = "1.8.4"
# Whatever Debian 13 has, which keeps a version for the life of a release.
ETCD_VERSION = "3.5.16"
DEFAULT_CONTAINERD = 2

_HOST_PACKAGES = (
    *("ca-certificates", "curl", "dbus", "openssh-server", "procps", "python3", "sudo", "systemd", "systemd-sysv"),
    *("conntrack", "iproute2", "iptables", "kmod", "nftables", "haproxy", "keepalived"),
    *("busybox-static", "docker-registry", "libnginx-mod-stream", "nginx", "tinyproxy-bin"),
)
# Kubespray would install these, and a fresh host has no apt source.
_KUBESPRAY_PACKAGES = (
    *("apparmor", "apt-transport-https", "bash-completion", "e2fsprogs", "ebtables", "gnupg", "ipset", "iputils-ping"),
    *("mergerfs", "python3-apt", "rsync", "socat", "software-properties-common", "unzip", "xfsprogs"),
)


def operating_system(*, for_kubespray: bool) -> Path:
    return debian.installed("bookworm", _HOST_PACKAGES + (_KUBESPRAY_PACKAGES if for_kubespray else ()))


def etcd() -> Path:
    """A directory of programs."""
    return debian.unpacked("trixie", ["containerd", "etcd-client", "etcd-server"]) / "usr/bin"


def containerd(major: int) -> Path:
    """A directory of programs. Debian 13 has containerd 1, and Debian's testing has 2."""
    return etcd() if major == 1 else debian.unpacked("testing", ["containerd"]) / "usr/bin"


@cache
def containerd_version(major: int = DEFAULT_CONTAINERD) -> str:
    """Asked of the program, as testing moves on."""
    _name, _package, version, *_revision = run([containerd(major) / "containerd", "--version"]).stdout.split()
    return re.split("[+~-]", version.removeprefix("v"))[0]


def coredns() -> Path:
    return conda.environment(f"coredns={COREDNS_VERSION}") / "bin/coredns"


def runc_and_cni() -> Path:
    """A conda prefix."""
    return conda.environment(f"runc={RUNC_VERSION}", f"cni-plugins={CNI_VERSION}")


def kubernetes(version: str) -> Path:
    """A directory of programs."""
    return conda.environment(*(f"kubernetes-{part}=={version}" for part in ("client", "node", "server"))) / "bin"
