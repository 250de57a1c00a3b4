"""What the lab takes from Debian: tools for this machine, the hosts' root file system, containerd and etcd.

containerd 2 is the build of Debian testing. apt checks the signature of that index but not its date, as a package
cache's copy is often over a week old.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from tests.lab.process import run
from tests.lab.state import cached

_MACHINE_PACKAGES = ("apt-utils", "debian-archive-keyring", "iproute2", "mmdebstrap", "openssh-client")
_OPTIONS = (
    "--dpkgopt=force-unsafe-io",
    "--dpkgopt=path-exclude=/usr/share/doc/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
    "--dpkgopt=path-exclude=/usr/share/man/*",
)


def install_machine_packages(packages: tuple[str, ...] = _MACHINE_PACKAGES) -> None:
    states = run(["dpkg-query", "--show", "--showformat=${db:Status-Status}\n", *packages], check=False)
    if states.stdout.split().count("installed") < len(packages):
        env = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        run(["apt-get", "update"], env=env, timeout=600)
        run(["apt-get", "install", "--yes", "--no-install-recommends", *packages], env=env, timeout=600)


def installed(suite: str, packages: Iterable[str]) -> Path:
    """A root file system in which `packages` are installed."""
    return _bootstrap(suite, "apt", packages)


def unpacked(suite: str, packages: Iterable[str]) -> Path:
    """The files of `packages`; none of their scripts has run."""
    # The index of testing is valid for a week only, so a package cache's copy is often out of date. Its signature
    # is still checked.
    options = ['--aptopt=Acquire::Check-Valid-Until "false"'] if suite == "testing" else []
    return _bootstrap(suite, "extract", packages, *options)


def archives(suite: str, packages: Iterable[str]) -> list[Path]:
    """The .deb files of `packages` and of all that they depend on."""
    root = _bootstrap(suite, "extract", packages, "--skip=essential/unlink", "--skip=cleanup/apt/cache")
    return sorted(root.glob("var/cache/apt/archives/*.deb"))


def _bootstrap(suite: str, variant: str, packages: Iterable[str], *options: str) -> Path:
    arguments = [f"--variant={variant}", f"--include={','.join(sorted(packages))}", *_OPTIONS, *options, suite]
    key = hashlib.sha256(repr(arguments).encode()).hexdigest()[:12]
    # In namespaces of its own, an interrupted build leaves no mount of /dev or /proc in the cache.
    command = ["unshare", "--mount", "--uts", "mmdebstrap", *arguments]
    return cached(f"debian-{suite}-{key}", lambda path: run([*command, path], timeout=1200))
