# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The lookups that only compute. One that reads a file, runs a program or asks a server is unknown, and is not run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._ansible.jinja_plugins import through_ansible
from ..._ansible.variables import Failure, flag
from .templates import rendered
from .values import (
    MISSING_FILE,
    SOMETHING,
    UNDEFINED,
    UNKNOWN,
    Fault,
    FaultError,
    Unknown,
    gap_in,
    is_whole_mapping,
    usable,
)

if TYPE_CHECKING:
    from .scope import Scope

_BY_ANSIBLE = ("nested", "together", "indexed_items", "subelements", "sequence")
SEARCH_PATH = "ansible_search_path"


def look_up(plugin: str, terms: list[Any], options: Mapping[str, Any], scope: Scope) -> list[Any] | Unknown:
    plugin = plugin.removeprefix("ansible.builtin.")
    if plugin == "first_found":
        return _first_found([{"files": terms, **options}] if "paths" in options else terms or [options], scope, options)
    if plugin in ("items", "list", "dict"):
        return _listed(plugin, terms)
    if usable(gap_in(terms)) or any("{{" in term for term in terms if isinstance(term, str)):
        return UNKNOWN
    match plugin:
        case "env":
            return [os.environ.get(str(term).split()[0], options.get("default", "")) for term in terms]
        case "vars":
            found = [scope.get(str(term)) for term in terms]
            return [options.get("default", each) if isinstance(each, Fault) else each for each in found]
        case "varnames":
            return _names_like(terms, scope)
        case "inventory_hostnames":
            return scope.hosts_matching(terms)
        case "template" if not options:
            return [_template(find_file(str(term), "templates", scope), scope) for term in terms]
    if plugin in _BY_ANSIBLE and not gap_in(options):
        found = through_ansible(f"query('{plugin}', *arguments, **options)", terms, options)
        return UNKNOWN if isinstance(found, Failure) else found
    return UNKNOWN


def find_file(name: str, folder: str, scope: Scope) -> Path | None:
    """As an action finds its file: in the roles that led to the task, beside the task, and beside the playbook."""
    places = (Path(top, part, name) for top in scope.get(SEARCH_PATH) for part in (folder, ""))
    return next(filter(os.path.exists, places), None)


def _names_like(patterns: list[Any], scope: Scope) -> list[str]:
    found = [name for pattern in patterns for name in scope.all_names() if re.search(pattern, name)]
    for name in found:
        scope.get(name)  # so that a finding can name them
    return found


def _listed(plugin: str, terms: list[Any]) -> list[Any] | Unknown:
    if plugin == "list":
        return terms
    if plugin == "items":
        return [item for term in terms for item in (term if isinstance(usable(term), list | tuple) else [term])]
    if not all(is_whole_mapping(usable(term)) for term in terms):
        return UNKNOWN
    return [{"key": key, "value": value} for term in terms for key, value in term.items()]


def _template(path: Path | None, scope: Scope) -> Any:
    """Ansible may turn the result into data."""
    try:
        text = rendered(path, scope, {}) if path else UNKNOWN
    except FaultError as error:  # `default` may follow
        return error.fault
    return SOMETHING if isinstance(text, str) and text.startswith(("{", "[")) else text


def _first_found(terms: list[Any], scope: Scope, options: Mapping[str, Any]) -> list[Any] | Unknown:
    for name in _candidates(terms):
        if isinstance(name, Unknown):
            return UNKNOWN
        if found := find_file(name, options.get("folder", "files"), scope):
            return [str(found)]
    if options.get("errors") or any(flag(each.get("skip")) for each in (*terms, options) if isinstance(each, Mapping)):
        return []
    raise FaultError(Fault(MISSING_FILE, "finds none of the files that it lists"))


def _candidates(term: Any) -> Iterator[str | Unknown]:
    """A name that reads something undefined is passed over."""
    if isinstance(term, list):
        yield from (name for each in term for name in _candidates(each))
    elif isinstance(term, Mapping):
        for folder in list(_candidates(term.get("paths", []))) or [""]:
            for name in _candidates(term.get("files", [])):
                yield os.path.join(folder, name) if isinstance(folder, str) and isinstance(name, str) else UNKNOWN  # noqa: PTH118
    elif isinstance(term, str):
        yield from re.split("[,;]", term)
    elif not (isinstance(term, Fault) and term.cause == UNDEFINED):
        yield UNKNOWN
