# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the rehearsal notes of one host as it goes."""

from __future__ import annotations

from dataclasses import replace

from .attempt import Attempt, Call
from .context import listed
from .hosts import CONTROLLER_NAMES
from .machine import INSTALLERS
from .model import Failure, HostRehearsal, Place, Rendered, Runs
from .values import HOLE, Unknown

# Ansible carries these out on the controller, wherever they are delegated.
_WITHOUT_CONNECTION = ("set_fact", "debug", "assert", "fail", "include_vars", "group_by", "add_host", "pause", "meta")

_REPOSITORY_MODULES = (
    "apt_repository",
    "deb822_repository",
    "yum_repository",
    "redhat_subscription",
    "rhsm_repository",
)


def installs_system_packages(place: Place) -> bool:
    return place.module in INSTALLERS and "system-packages" in place.file.replace("_", "-")


def _may_add_repository(place: Place, call: Call) -> bool:
    if place.module in INSTALLERS:
        return any("-release" in name for name in listed(call.arguments.get("name")) if isinstance(name, str))
    path = call.arguments.get("dest") or call.arguments.get("path")
    writes = isinstance(path, str) and (path.endswith(".repo") or "/sources.list" in path)
    return (writes or place.module in _REPOSITORY_MODULES) and call.arguments.get("state") != "absent"


class Record:
    def __init__(self, host: str) -> None:
        self._host = host
        self.trace: list[tuple[Place, Runs]] = []
        self.not_followed: list[Place] = []
        self._failures: dict[tuple[Place, str], Failure] = {}
        self._undecided: dict[Place, None] = {}
        self._delegates: dict[str, Place] = {}
        self._files: dict[str, str] = {}
        self._packages: dict[str, None] = {}
        self._repositories: dict[str, str] = {}
        self._keys: dict[str, str] = {}
        self._early_repositories: frozenset[str] = frozenset()
        self._repository_modules: frozenset[str] = frozenset()
        self._modules: dict[str, None] = {}
        self._maybe_loaded: frozenset[str] = frozenset()
        self._sysctls: dict[str, frozenset[str]] = {}

    def add(self, place: Place, attempt: Attempt, *, is_rescued: bool) -> None:
        """`is_rescued` is for a task whose failure a `rescue` takes over."""
        self._undecided |= {place: None} if attempt.is_undecided else {}
        for call in attempt.calls:
            if place.module == "modprobe":
                self._maybe_loaded |= {str(call.arguments.get("name"))}
            if installs_system_packages(place):
                self._early_repositories = self._repository_modules
            if _may_add_repository(place, call):
                self._repository_modules |= {place.module}
            if call.runs is Runs.CERTAINLY:
                self._call(place, replace(call, may_fail=True) if is_rescued else call)

    def fail(self, failure: Failure) -> None:
        key = failure.place, failure.fault.seen
        if key not in self._failures or self._failures[key].runs < failure.runs:
            self._failures[key] = failure

    def result(self) -> HostRehearsal:
        return HostRehearsal(
            self.trace,
            list(self._failures.values()),
            list(self._undecided),
            self._delegates,
            Rendered(
                self._files,
                tuple(self._packages),
                self._repositories
                | {path: text for path, text in self._files.items() if path.endswith(".repo") and HOLE not in text},
                self._keys,
                self._early_repositories,
                tuple(self._modules),
                self._sysctls,
            ),
            list(dict.fromkeys(self.not_followed)),
        )

    def _call(self, place: Place, call: Call) -> None:
        if call.delegate and call.delegate != self._host:
            is_other = isinstance(call.delegate, str) and call.delegate not in CONTROLLER_NAMES
            if is_other and not call.may_be_unreachable and place.module not in _WITHOUT_CONNECTION:
                self._delegates.setdefault(call.delegate, place)
            return
        arguments = call.arguments
        if call.text is not None and isinstance(arguments.get("dest"), str):
            self._files[arguments["dest"]] = call.text.text if isinstance(call.text, Unknown) else call.text
        if call.may_fail or arguments.get("state", "present") not in ("present", "latest", "installed"):
            return
        names = [name for name in listed(arguments.get("name")) if isinstance(name, str)]
        if place.module in INSTALLERS:
            self._packages |= dict.fromkeys(names)
        elif place.module == "apt_repository" and isinstance(line := arguments.get("repo"), str):
            self._repositories[str(place)] = " ".join(line.split())
        elif place.module == "apt_key" and isinstance(url := arguments.get("url"), str) and url.startswith("http"):
            self._keys[url] = key if isinstance(key := arguments.get("id"), str) else ""
        elif place.module == "modprobe":
            self._modules |= dict.fromkeys(names)
        elif place.module == "sysctl" and arguments.get("ignoreerrors") in (None, False):
            self._sysctls = dict.fromkeys(names, self._maybe_loaded) | self._sysctls
