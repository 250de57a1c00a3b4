# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A host's init system, memory, kernel modules and settings, identity and resolver files."""

from __future__ import annotations

import errno
import os
import re
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Dict, Iterable, Tuple

from ..._core.fingerprints import fingerprint
from ..._core.programs import output_or_nothing
from ..._core.versions import find_version
from ..._http.failures import FetchError
from ..artifacts.containerd_config import cgroup_driver, cri_settings, disables_cri, read_documents, snapshotter_of

if TYPE_CHECKING:
    from .tree import Tree


class ModuleState(Enum):
    PRESENT = "present"
    """Loaded, built in, or ready to be loaded."""
    UNLISTED = "unlisted"
    """Built in, but missing from the lists that modprobe reads."""
    DISABLED = "disabled"
    """An `install` rule makes modprobe fail."""
    IGNORED = "ignored"
    """An `install` rule makes modprobe succeed without loading it."""
    ABSENT = "absent"


@dataclass(frozen=True)
class System:
    init: str = "systemd"
    memory_mb: int = 0
    kernel: str = ""
    modules: Dict[str, ModuleState] = field(default_factory=dict)
    containerd_cgroup_driver: str = ""
    """Empty unless a containerd configuration on the host states it."""
    cpus: int = 0
    containerd_disables_cri: bool = False
    has_kernel_log: bool = True
    containerd_snapshotter: str = ""
    """Empty where the configuration cannot be read."""


@dataclass(frozen=True)
class Identity:
    """Fingerprints; empty for what the host does not have."""

    machine_id: str = ""
    product_uuid: str = ""


def read_system(tree: Tree, modules: Iterable[str], timeout: float) -> System:
    kernel = tree.text("/proc/sys/kernel/osrelease").strip()
    memory = re.search(r"^MemTotal:\s*(\d+)", tree.text("/proc/meminfo"), re.MULTILINE)
    driver, no_cri, snapshotter = _containerd(tree, timeout)
    return System(
        init="systemd" if tree.has("/run/systemd/system") else tree.program(1),
        memory_mb=int(memory[1]) // 1024 if memory else 0,
        kernel=kernel,
        modules=_modules(tree, kernel, tuple(modules)),
        containerd_cgroup_driver=driver,
        cpus=len(re.findall(r"^cpu\d", tree.text("/proc/stat"), re.MULTILINE)),
        containerd_disables_cri=no_cri,
        has_kernel_log=tree.has("/dev/kmsg"),
        containerd_snapshotter=snapshotter,
    )


def _containerd(tree: Tree, timeout: float) -> Tuple[str, bool, str]:
    try:
        documents = read_documents(tree.path("/etc/containerd/config.toml"))
    except FetchError:  # kubespray may yet replace the file; artifact.image says so where it will not
        return "", False, ""
    programs = tree.find("/usr/local/bin/containerd", "/usr/bin/containerd")
    said = output_or_nothing(str(tree.path(programs[0])), "--version", timeout=timeout) if programs else ""
    settings = cri_settings(documents, find_version(said))
    return cgroup_driver(settings), disables_cri(documents), snapshotter_of(settings)


def read_identity(tree: Tree) -> Identity:
    try:
        product = tree.text("/sys/class/dmi/id/product_uuid")
    except PermissionError:  # only root may read it, and the machine-id still tells a clone
        product = ""
    return Identity(fingerprint(tree.text("/etc/machine-id")), fingerprint(product))


def read_resolvers(tree: Tree, files: Iterable[str]) -> Dict[str, Tuple[str, ...]]:
    """The name servers in each of the files that exists."""
    return {
        name: tuple(re.findall(r"^nameserver[ \t]*([0-9a-fA-F:.]+)(?![\w.:])", tree.text(name), re.MULTILINE))
        for name in files
        if tree.has(name)
    }


def _modules(tree: Tree, kernel: str, names: Tuple[str, ...]) -> Dict[str, ModuleState]:
    if not names:
        return {}

    def listed(text: str, pattern: str) -> set[str]:
        return {name.replace("-", "_") for name in re.findall(pattern, text, re.MULTILINE)}

    module_file = r"^[^:\n]*/([\w-]+)\.ko"
    in_kernel = listed(tree.text("/proc/modules"), r"^(\S+)")
    in_kernel |= listed(tree.text(f"/lib/modules/{kernel}/modules.builtin"), module_file)
    in_kernel |= listed(tree.text("/proc/filesystems"), r"\t(overlay)$")
    on_disk = listed(tree.text(f"/lib/modules/{kernel}/modules.dep"), module_file)
    # `blacklist` stops only loading by alias; hardening guides replace the module's install command.
    rules = "\n".join(map(tree.text, tree.find("/etc/modprobe.d/*.conf", "/lib/modprobe.d/*.conf")))
    replaced = {
        name: state
        for program, state in (("true", ModuleState.IGNORED), ("false", ModuleState.DISABLED))
        for name in listed(rules, rf"^\s*install\s+(\S+)\s+\S*\b{program}\s*$")
    }

    def state(name: str) -> ModuleState:
        if name in in_kernel:
            return ModuleState.PRESENT
        if name not in on_disk:
            return ModuleState.UNLISTED if tree.has(f"/sys/module/{name}") else ModuleState.ABSENT
        return replaced.get(name, ModuleState.PRESENT)

    return {name: state(name.replace("-", "_")) for name in names}


def read_sysctls(tree: Tree) -> Dict[str, str]:
    """The names of the kernel's settings: for each directory below /proc/sys, its files with spaces between them."""
    top = tree.path("/proc/sys")
    found = {os.path.relpath(folder, top): " ".join(sorted(files)) for folder, _folders, files in os.walk(top) if files}
    if not found:
        raise OSError(errno.ENOENT, "it is empty or not mounted", "/proc/sys")
    return found


def read_sysctl_file(tree: Tree, file: str) -> Tuple[str, ...]:
    """The names that it sets."""
    lines = (line.strip().partition("=") for line in tree.text(file).splitlines())
    return tuple(name.strip() for name, equals, _value in lines if equals and not name.startswith(("#", ";")))
