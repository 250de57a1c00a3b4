# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Asks the runtime that is running on this host, without ever starting one."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from ..._core.programs import output_or_nothing
from .model import Engine
from .reference import parse_reference

# Docker runs on a containerd of its own, and serves the kubelet only through cri-dockerd.
_UNITS = {"crio.service": Engine.CRIO, "cri-dockerd.service": Engine.DOCKER, "cri-docker.service": Engine.DOCKER}
_SOCKETS = {
    Engine.CONTAINERD: "/run/containerd/containerd.sock",
    Engine.CRIO: "/run/crio/crio.sock",
    Engine.DOCKER: "/run/docker.sock",
}
_LISTINGS = {
    Engine.CONTAINERD: ("ctr", "--namespace=k8s.io", "images", "list", "--quiet"),
    Engine.CRIO: ("crictl", f"--runtime-endpoint=unix://{_SOCKETS[Engine.CRIO]}", "images", "--verbose"),
    Engine.DOCKER: ("docker", "images", "--format={{.Repository}}:{{.Tag}} {{.Repository}}@{{.Digest}}"),
}


@dataclass(frozen=True)
class Daemon:
    engine: Engine
    program: str = ""
    arguments: tuple[str, ...] = field(default=(), repr=False)
    variables: dict[str, str] | None = field(default=None, repr=False)
    """Its environment; None without the right to read it."""

    def option(self, *names: str) -> tuple[str, ...]:
        """Every value of a command-line option, given as `--name=value` or `--name value`."""
        words = [word for argument in self.arguments for word in argument.split("=", argument.startswith("-"))]
        return tuple(value for name, value in zip(words, words[1:]) if name in names)


def kubelets_daemon(timeout: float) -> Daemon | None:
    """The runtime that a kubelet on this host would use, if systemd runs one."""
    running = _running(timeout)
    engine = next((engine for unit, engine in _UNITS.items() if unit in running), Engine.CONTAINERD)
    if f"{engine.value}.service" not in running:
        return None
    process = Path("/proc", running[f"{engine.value}.service"])
    try:
        variables = dict(entry.partition("=")[::2] for entry in _entries(process / "environ"))
        return Daemon(engine, str(process / "exe"), tuple(_entries(process / "cmdline")), variables)
    except OSError:
        return Daemon(engine)


def present_images(engine: Engine, timeout: float) -> frozenset[str]:
    """In full, each with a tag or a digest. Empty where the runtime does not say: the registry then decides."""
    if not os.access(_SOCKETS[engine], os.W_OK):
        return frozenset()
    # A connection to Docker's socket would make systemd start the daemon.
    if engine is Engine.DOCKER and "docker.service" not in _running(timeout):
        return frozenset()
    references = (
        parse_reference(word) for word in output_or_nothing(*_LISTINGS[engine], timeout=timeout).split() if ":" in word
    )
    return frozenset(reference.pinned for reference in references if reference)


def _running(timeout: float) -> dict[str, str]:
    """The process id of each runtime's unit that has one."""
    units = (*_UNITS, "containerd.service", "docker.service")
    blocks = output_or_nothing("systemctl", "show", "--property=Id,MainPID", *units, timeout=timeout).split("\n\n")
    properties = (dict(line.partition("=")[::2] for line in block.splitlines()) for block in blocks)
    return {unit["Id"]: unit["MainPID"] for unit in properties if unit.get("MainPID", "0") != "0"}


def _entries(path: Path) -> list[str]:
    return os.fsdecode(path.read_bytes()).rstrip("\0").split("\0")
