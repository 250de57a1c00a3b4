# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What Ansible knows of the files that hold plays and tasks: their keywords, and where a value was written."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.splitter import parse_kv
from ansible.playbook.handler import Handler
from ansible.playbook.role.include import RoleInclude

from ...module_utils._core.errors import InputError
from .templates import MARKS_TRUST, load_trusted

with suppress(ImportError):
    from ansible._internal._datatag._tags import Origin

TASK_KEYWORDS = frozenset({*Handler.fattributes, "async", "local_action"})
ROLE_KEYWORDS = frozenset(RoleInclude.fattributes)
FREE_FORM = "_raw_params"


def place_of(value: object) -> tuple[str, int]:
    """The file and the line in which a text, list or mapping was written; empty if that is not known."""
    if MARKS_TRUST:
        origin = Origin.get_tag(value)
        return (origin.path or "", origin.line_num or 0) if origin else ("", 0)
    file, line, _column = getattr(value, "ansible_pos", ("", 0, 0))
    return str(file or ""), line


def read_yaml(loader: DataLoader, path: Path) -> Any:
    try:
        return load_trusted(loader, str(path))
    except AnsibleError:  # its message quotes the file
        raise InputError(f"{path} cannot be read as YAML") from None


def variable_files(loader: DataLoader, folder: Path, name: str) -> list[Path]:
    """Those that a role has under `name`, as a file or as a directory."""
    found = loader.find_vars_files(str(folder), name, [".yml", ".yaml", ".json", ""])
    return [Path(each.decode() if isinstance(each, bytes) else each) for each in found]


def split_arguments(text: str) -> dict[str, Any]:
    """Of the form `key=value`; what is left is under `FREE_FORM`."""
    try:
        return dict(parse_kv(text))
    except AnsibleError:
        return {FREE_FORM: text}


def gathering_policy() -> str:
    """Whether a play gathers facts unasked: `implicit`, `smart` or `explicit`."""
    return str(constants.DEFAULT_GATHERING)


def roles_share_variables() -> bool:
    return not constants.DEFAULT_PRIVATE_ROLE_VARS
