# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The `scaleguard_` variables: their defaults, and their values as people type them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from fnmatch import filter as matching
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._core.durations import parse_duration, parse_timeout
from ...module_utils._core.errors import InputError
from ...module_utils._core.redaction import is_content
from .checks import check_ids

if TYPE_CHECKING:
    from .._ansible.variables import Variables

PREFIX = "scaleguard_"
SUMMARY = "scaleguard_summary"
"""What a run publishes with set_stats. AWX hands it to the next job as a variable."""

SITE = "site."
"""How the ids of a site's own checks start."""

_WRITTEN = ("scaleguard_report_dir", "scaleguard_metrics_file")
_READ_WHERE_USED = ("scaleguard_files", "scaleguard_images", "scaleguard_extra_findings")


def typed_list(value: object) -> list[object]:
    """A list, also as `-e` and INI files give one: `a,b` or `['a', 'b']`."""
    if not isinstance(value, str):
        return value if isinstance(value, list) else [] if value is None else [value]
    text = value.strip()
    text = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    return [entry for part in text.split(",") if (entry := part.strip(" '\""))]


def _text(value: object, name: str) -> str:
    if isinstance(value, dict | list | bool):
        raise InputError(f"{name} is a {type(value).__name__}; expected text")
    return str(value).strip()


def _path(value: object, name: str) -> str:
    """A relative path starts at the working directory."""
    path = os.path.expanduser(_text(value, name))  # noqa: PTH111 - Path raises for an unknown user
    if name not in _WRITTEN and is_content(path) and not os.path.exists(path):  # noqa: PTH110 - and for a long name
        raise InputError(f"{name} holds text; expected the path of a file")
    return str(Path(path).absolute())


def _flag(value: object, name: str) -> bool:
    try:
        return bool(boolean(value))
    except TypeError:
        raise InputError(f"{name} is '{value}'; expected true or false") from None


def _count(value: object, name: str) -> int:
    if not (str(value).strip().isdecimal() and int(str(value))):
        raise InputError(f"{name} is '{value}'; expected a whole number above 0")
    return int(str(value))


def _on_failure(value: object, name: str) -> str:
    if value not in ("stop", "drop_hosts"):
        raise InputError(f"{name} is '{value}'; expected stop or drop_hosts")
    return str(value)


class _Checks(frozenset[str]):
    """Check ids, and `CHECK:SUBJECT`. A site's own ids are not known beforehand, so for those it holds the globs."""

    def __contains__(self, check: object) -> bool:
        if isinstance(check, str) and check.startswith(SITE):
            return any(fnmatchcase(check, pattern) for pattern in self if ":" not in pattern)
        return super().__contains__(check)


def _skippable() -> list[str]:
    return [check for check in check_ids() if not check.startswith("run.")]


def _checks(value: object, name: str) -> frozenset[str]:
    """From a list of ids, globs and `CHECK:SUBJECT`."""
    chosen: set[str] = set()
    for entry in filter(None, map(_entry, typed_list(value if isinstance(value, list) else _text(value, name)))):
        pattern, colon, subject = (part.strip() for part in entry.partition(":"))
        found = [pattern] if pattern.startswith(SITE) else matching([*_skippable(), f"{SITE}*"], pattern)
        if not found:
            families = {f"{check.partition('.')[0]}.*" for check in (*_skippable(), SITE)}
            raise InputError(
                f"{name} has '{entry}', which names no check; {nearest(pattern, [*_skippable(), *families])}"
            )
        if colon and not subject:
            raise InputError(f"{name} has '{entry}'; expected a subject after the colon, or no colon")
        chosen.update([f"{pattern}:{subject}"] if subject.strip("*") else found)
    return _Checks(chosen)


def _entry(value: object) -> str:
    """With a space after the colon, YAML makes a mapping of `CHECK: SUBJECT`."""
    if isinstance(value, dict) and len(value) == 1:
        return "".join(f"{check}:{'' if subject is None else subject}" for check, subject in value.items())
    return str(value).strip()


def _setting(default: object, parse: Callable[[object, str], object]) -> Any:
    return field(default=default, metadata={"parse": parse})  # pylint: disable=invalid-field-call


@dataclass(frozen=True)
class Settings:
    """Each field is the variable of that name with the prefix. Durations are in seconds."""

    kubespray_dir: str = _setting("", _text)
    kubeconfig: str = _setting("", _path)
    context: str = _setting("", _text)
    probe_timeout: float = _setting(10.0, parse_timeout)
    report_dir: str = _setting("", _path)

    skip: frozenset[str] = _setting(frozenset(), _checks)
    warn_only: frozenset[str] = _setting(frozenset(), _checks)
    strict: bool = _setting(False, _flag)
    on_failure: str = _setting("stop", _on_failure)

    as_new: bool = _setting(False, _flag)
    verify_checksums: bool = _setting(False, _flag)
    canary_token: bool = _setting(False, _flag)
    token_min_lifetime: float = _setting(1800.0, parse_duration)

    ready_timeout: float = _setting(300.0, parse_timeout)
    settle_time: float = _setting(5.0, parse_duration)
    node_selector: str = _setting("", _text)
    node_count: int = _setting(0, _count)
    smoke_image: str = _setting("", _text)
    quarantine: bool = _setting(False, _flag)

    join_grace: float = _setting(300.0, parse_duration)
    metrics_file: str = _setting("", _path)
    prometheus_url: str = _setting("", _text)

    pool_change: str = _setting("", _path)
    pool_current: str = _setting("", _path)
    pool_parameters: str = _setting("", _path)
    hardware_csv: str = _setting("", _path)


VARIABLES = (*(PREFIX + each.name for each in fields(Settings)), *_READ_WHERE_USED)


def read_settings(variables: Variables) -> tuple[Settings, list[str]]:
    """Also why some variables were refused. These keep their defaults, and then nothing is created in the cluster."""
    refused = [
        f"{name} is not a variable of scaleguard.kube; {nearest(name, VARIABLES)}"
        for name in map(str, variables.raw)
        if name.startswith(PREFIX) and name not in (*VARIABLES, SUMMARY)
    ]
    values: dict[str, Any] = {}
    for each in fields(Settings):
        try:
            if (value := variables.get(PREFIX + each.name)) not in (None, ""):
                values[each.name] = each.metadata["parse"](value, PREFIX + each.name)
        except InputError as error:  # noqa: PERF203
            refused.append(str(error))
    settings = Settings(**values)
    if settings.context and not settings.kubeconfig:
        refused.append("scaleguard_context is set without scaleguard_kubeconfig, the file that holds that context")
    return replace(settings, canary_token=False, smoke_image="") if refused else settings, refused


def nearest(wrong: str, right: Iterable[str]) -> str:
    return f"did you mean {get_close_matches(wrong, sorted(right), n=1, cutoff=0)[0]}?"
