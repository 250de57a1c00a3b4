# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Drop-in files that have systemd start another command than a unit's own."""

from __future__ import annotations

import configparser
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Optional

from .tree import Tree

# Of files with one name, that in the last of these counts.
_DIRECTORIES = ("/lib", "/usr/lib", "/usr/local/lib", "/run", "/etc")


@dataclass(frozen=True)
class Override:
    file: str
    program: str
    exists: bool


def read_override(tree: Tree, unit: str) -> Optional[Override]:
    found = tree.find(*(f"{directory}/systemd/system/{unit}.service.d/*.conf" for directory in _DIRECTORIES))
    files = {PurePosixPath(file).name: file for file in found}
    for name in sorted(files, reverse=True):
        parser = configparser.ConfigParser(strict=False, interpolation=None, delimiters=("=",), allow_no_value=True)
        try:
            parser.read_string("\n".join(map(str.strip, tree.text(files[name]).replace("\\\n", " ").splitlines())))
        except configparser.Error:  # systemd too passes over lines outside a section
            continue
        if words := (parser.get("Service", "ExecStart", fallback="") or "").split():
            program = words[0].lstrip("@-:+!").strip("\"'")
            return Override(files[name], program, not program.startswith("/") or tree.has(program))
    return None
