# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a few modules would find on a host, from the names of its files and from what earlier tasks do to them.

It takes a task to change only the paths that it names, a command also those beside them, and a package those that bear
its name. Whatever may have been changed is unknown.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from posixpath import basename, dirname, join, normpath
from typing import Any

from ....module_utils._probes.host.listing import DIRECTORY, FILE, LINK
from ..._ansible.task_files import FREE_FORM
from ..._ansible.variables import flag
from .attempt import Call
from .context import listed
from .model import Runs
from .values import HOLE, SOMETHING, UNKNOWN, Partial, Unknown, gap_in

INSTALLERS = ("package", "apt", "dnf", "dnf5", "yum", "zypper")
_ABSENT = "-"
_COMMANDS = ("command", "shell", "raw", "script")
_WRITERS = ("template", "copy", "get_url")
_READERS = ("stat", "slurp", "find", "debug", "assert", "fail", "set_fact", "include_vars", "setup", "wait_for", "uri")
_SERVICES = ("service", "systemd", "systemd_service")
_PATH_ARGUMENTS = ("dest", "path", "name", "sysctl_file", "creates")
_PATH = re.compile(r"""(?<![\w:/.])/[^\s'";|&)]+""")
_ACTIVE_UNITS = "/run/systemd/units"


class Machine:
    def __init__(self, listing: Mapping[str, str], os_release: str) -> None:
        self._listing, self._os_release = listing, os_release
        self._changes: dict[str, str | None] = {}
        """By path, its kind. With None that is not known, nor is anything below it."""
        self._packages: set[str] = set()
        self._services: set[str] = set()
        """How the names begin of those that have been changed."""

    def result_of(self, module: str, call: Call) -> Any:
        """What the task registers; None if that is not known."""
        arguments = call.arguments
        if call.runs is not Runs.CERTAINLY or gap_in(arguments):
            return None
        if module == "stat":
            return self._stat(
                str(arguments.get("path") or arguments.get("name")), follows=flag(arguments.get("follow"))
            )
        if module == "slurp" and self._kind(normpath(str(arguments.get("src") or arguments.get("path")))) == _ABSENT:
            return {"changed": False, "failed": True, "msg": SOMETHING, "failed_when_result": UNKNOWN}
        if module == "find":
            return Partial(matched=0, files=[]) if self._finds_nothing(arguments) else None
        match str(arguments.get(FREE_FORM) or arguments.get("cmd")).split() if module in _COMMANDS else ():
            case ["cat", "/etc/os-release"] if self._os_release:
                return Partial(rc=0, stdout=self._os_release, stdout_lines=self._os_release.splitlines())
            case ["systemctl", "is-active", unit] | ["systemctl", "is-active", "--quiet", unit]:
                return self._activity(unit if "." in unit else f"{unit}.service")
        return None

    def change(self, module: str, call: Call, *, is_said_not_to: bool) -> bool:
        """Whether the task is certain to report a change. `is_said_not_to` is for `changed_when: false`."""
        arguments, is_certain = call.arguments, call.runs is Runs.CERTAINLY and not call.may_fail
        if module in _READERS or (module in _COMMANDS and is_said_not_to):
            return False
        if module in (*INSTALLERS, *_SERVICES):
            names = self._packages if module in INSTALLERS else self._services
            names.update(_stem(name) for name in listed(arguments.get("name")) if isinstance(name, str))
        elif module in _COMMANDS:
            _program, _space, rest = _text(arguments.get(FREE_FORM) or arguments.get("cmd")).strip().partition(" ")
            self._forget(*(dirname(path) if path.count("/") > 2 else path for path in _PATH.findall(rest)))
        paths = [path for name in _PATH_ARGUMENTS if (path := _text(arguments.get(name))).startswith("/")]
        is_new = module in _WRITERS and any(self._kind(normpath(path)) == _ABSENT for path in paths)
        for path in paths:
            self._write(path, _kind_after(module, arguments) if is_certain else None)
        return is_certain and (is_new or (module in _COMMANDS and not {"creates", "removes"} & arguments.keys()))

    def _write(self, path: str, kind: str | None) -> None:
        path, hole, _rest = path.partition(HOLE)
        path = normpath(dirname(path) if hole else path)
        if hole or kind is None:
            self._forget(path)
        elif kind == DIRECTORY:
            while self._kind(path) == _ABSENT:
                self._changes[path], path = DIRECTORY, dirname(path)
        elif self._kind(path) == DIRECTORY and kind == FILE:  # the file goes into it
            self._forget(path)
        else:
            self._forget(path)
            self._changes[path] = kind

    def _forget(self, *paths: str) -> None:
        for path in (normpath(each.partition(HOLE)[0]) for each in paths):
            if path != "/":
                self._changes = {own: kind for own, kind in self._changes.items() if not own.startswith(f"{path}/")}
                self._changes[path] = None

    def _kind(self, path: str) -> str | None:
        """None if it is not known."""
        if path in self._changes or path == dirname(path):
            return self._changes.get(path, DIRECTORY if path == "/" else None)
        folder, name = dirname(path), basename(path)
        if _stem(name) in self._packages or self._is_forgotten(folder):
            return None
        if folder in self._listing and self._changes.get(folder, DIRECTORY) == DIRECTORY:
            entries = f"{self._listing[folder]}/"
            return next((kind for kind in (FILE, DIRECTORY, LINK) if f"/{kind}{name}/" in entries), _ABSENT)
        is_empty = self._changes.get(folder) == DIRECTORY or self._kind(folder) == _ABSENT
        return _ABSENT if is_empty else None

    def _is_forgotten(self, path: str) -> bool:
        return self._changes.get(path, "") is None or (path != dirname(path) and self._is_forgotten(dirname(path)))

    def _stat(self, path: str, *, follows: bool) -> Any:
        kind = self._kind(normpath(path))
        if kind is None or (follows and kind == LINK):
            return None
        found = (
            {"exists": False} if kind == _ABSENT else Partial(exists=True, isdir=kind == DIRECTORY, islnk=kind == LINK)
        )
        return Partial(changed=False, failed=False, stat=found)

    def _finds_nothing(self, arguments: Mapping[str, Any]) -> bool:
        patterns = [part for each in listed(arguments.get("patterns", "*")) for part in str(each).split(",")]
        matches = re.match if flag(arguments.get("use_regex")) else lambda pattern, name: fnmatchcase(name, pattern)
        names = (name for path in listed(arguments.get("paths", "")) for name in self._names_below(normpath(str(path))))
        touched = (f"{stem}.service" for stem in self._packages)
        return all(name and not any(matches(pattern, name) for pattern in patterns) for name in (*names, *touched))

    def _names_below(self, folder: str) -> Iterator[str]:
        """An empty one stands for those that are not known."""
        if folder not in self._listing or self._is_forgotten(folder):
            yield from () if self._kind(folder) == _ABSENT else [""]
            return
        yield from (basename(path) for path in self._changes if path.startswith(f"{folder}/"))
        for entry in self._listing[folder].split("/")[1:]:
            yield entry[1:]
            yield from self._names_below(join(folder, entry[1:])) if entry[0] == DIRECTORY else ()

    def _activity(self, unit: str) -> Any:
        """systemd keeps a link there for each unit that it has started."""
        if _ACTIVE_UNITS not in self._listing or _stem(unit) in self._packages | self._services:
            return None
        return Partial(rc=0 if f"invocation:{unit}/" in f"{self._listing[_ACTIVE_UNITS]}/" else 3)


def _kind_after(module: str, arguments: Mapping[str, Any]) -> str | None:
    if module in _WRITERS:
        return FILE
    return (
        {"directory": DIRECTORY, "link": LINK, "absent": _ABSENT}.get(str(arguments.get("state")))
        if module == "file"
        else None
    )


def _stem(name: str) -> str:
    """`containerd` of the package containerd.io, and of the file containerd.service."""
    return re.split(r"[-.=]", name)[0] if not name.startswith("systemd-") else name.partition(".")[0]


def _text(value: object) -> str:
    return value.text if isinstance(value, Unknown) else str(value or "")
