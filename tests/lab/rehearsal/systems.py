"""The facts that tell the distributions apart on which kubespray's CI runs."""

from __future__ import annotations

import re

# By how a file of settings names it: the distribution, its family, its package manager, and its ID in os-release.
_SYSTEMS = {
    "almalinux": ("AlmaLinux", "RedHat", "dnf", '"almalinux"'),
    "amazon-linux-": ("Amazon", "RedHat", "yum", '"amzn"'),
    "centos": ("CentOS", "RedHat", "yum", '"centos"'),
    "debian": ("Debian", "Debian", "apt", "debian"),
    "fedora": ("Fedora", "RedHat", "dnf", "fedora"),
    "flatcar": ("Flatcar", "Flatcar", "unknown", "flatcar"),
    "openeuler": ("openEuler", "RedHat", "dnf", '"openEuler"'),
    "opensuse": ("openSUSE Leap", "Suse", "zypper", '"opensuse-leap"'),
    "rockylinux": ("Rocky", "RedHat", "dnf", '"rocky"'),
    "ubuntu": ("Ubuntu", "Debian", "apt", "ubuntu"),
}
_RELEASES = {"10": "buster", "11": "bullseye", "12": "bookworm", "13": "trixie", "20": "focal", "22": "jammy"}


def facts_of_system(name: str) -> dict[str, object]:
    """For a name such as `packet_ubuntu22-crio`."""
    found = re.search(rf"({'|'.join(_SYSTEMS)})(\d*)", name)
    if not found:
        raise LookupError(f"{name} names no known distribution")
    (distribution, family, manager, identifier), major = _SYSTEMS[found[1]], found[2] or "15"
    return {
        "distribution": distribution,
        "os_family": family,
        "pkg_mgr": manager,
        "default_ipv6": {"address": "fd00::9"},
        "mounts": [{"mount": "/", "device": "/dev/vda1", "fstype": "ext4"}],
        "distribution_major_version": major,
        "distribution_version": f"{major}.04" if distribution == "Ubuntu" else f"{major}.0",
        "distribution_release": _RELEASES.get(major, "noble"),
        "os_release": f'ID={identifier}\nVERSION_ID="{major}"\n',
    }
