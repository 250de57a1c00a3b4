# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a checkout wants of the controller, beside what the controller has."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module, metadata

from ansible.release import __version__ as ansible_version

from ..._ansible.controller import option, unusual_settings
from ..._ansible.jinja_plugins import dialect
from ..._ansible.variables import Variables
from .checkout import Kubespray
from .variables import HostVariables

with suppress(ImportError):  # ansible-core requires it, but ansible-test imports plugins without
    from packaging.requirements import InvalidRequirement, Requirement

_COLLECTION = re.compile(r"\b(ansible\.(?:netcommon|posix|utils)|community\.[a-z]+)\.\w")
_BARE_FACTS = ("ansible_architecture", "ansible_os_family")
_WORKER_ROLES = ("kubernetes/preinstall", "kubernetes/node", "kubernetes/kubeadm", "download")


@dataclass(frozen=True)
class Package:
    name: str
    wanted: str
    """A version specifier, such as `==1.3.0`."""
    installed: str
    """Empty if it is not."""


@dataclass(frozen=True)
class Toolchain:
    core: str
    lowest_core: str = ""
    core_below: str = ""
    packages: tuple[Package, ...] = ()
    missing_collections: tuple[str, ...] = ()
    """Of those that the roles for a worker call."""
    requirements: str = "requirements.txt"
    unfit_settings: tuple[str, ...] = ()
    """Of Ansible: those under which kubespray's roles miss variables."""
    given_bounds: tuple[str, str] = ("", "")
    """Those that `-e` puts in place of kubespray's."""
    skips_assertion: bool = False
    has_native_types: bool = False
    spoiled_version: str = ""
    """The variable that native types turn from a version into a number."""


def spoiled_version(variables: HostVariables) -> str:
    """With jinja2_native, 1.33 is no longer a key of the version tables, and the tag 3.10 becomes 3.1."""
    if not dialect().native:
        return ""
    if isinstance(variables.attempt("kube_major_version"), float):
        return "kube_major_version"
    return "pod_infra_image_tag" if variables.attempt("pod_infra_image_tag") == 3.1 else ""


def read_toolchain(kubespray: Kubespray, command_line: Variables, variables: HostVariables) -> Toolchain:
    lowest, below = (str(command_line.optional(f"{end}_ansible_version") or "") for end in ("minimal", "maximal"))
    tasks = [kubespray.files.text(f"{role}/{folder}/*") for role in _WORKER_ROLES for folder in ("tasks", "templates")]
    collections = sorted({name for text in tasks for name in _COLLECTION.findall(text)})
    defaults = kubespray.files.text("kubespray?defaults/defaults/main/*")
    reads_bare_facts = any(fact in text for text in (defaults, *tasks) for fact in _BARE_FACTS)
    return Toolchain(
        ansible_version,
        *kubespray.features.ansible_bounds,
        tuple(_packages(kubespray.files.text("../requirements.txt"))),
        tuple(name for name in collections if not _has_collection(name)),
        str(kubespray.path / "requirements.txt"),
        tuple(name for name in unusual_settings() if reads_bare_facts or "facts" not in name),
        (lowest, below),
        not {"check", "always"}.isdisjoint(option("skip_tags") or ()),
        dialect().native,
        spoiled_version(variables),
    )


def _packages(requirements: str) -> Iterator[Package]:
    for line in requirements.splitlines():
        try:
            requirement = Requirement(line.partition("#")[0].strip())
        except InvalidRequirement:  # an empty line, or one of pip's options
            continue
        # The package `ansible` is only ansible-core and collections, which are looked at for themselves.
        if requirement.name != "ansible" and (not requirement.marker or requirement.marker.evaluate()):
            yield Package(requirement.name, str(requirement.specifier), _installed(requirement.name))


def _installed(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return ""


def _has_collection(name: str) -> bool:
    try:
        import_module(f"ansible_collections.{name}")
    except ImportError:
        return False
    return True
