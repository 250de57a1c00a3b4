# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The names in the directories that an installer looks at before it decides. No file is read."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Dict

from .tree import Tree

FILE, DIRECTORY, LINK = "f", "d", "l"
# How many levels of each are listed.
_DEPTHS = {
    **dict.fromkeys(("/", "/run", "/usr", "/usr/local/bin", "/var/lib", "/opt", "/opt/bin"), 1),
    **dict.fromkeys(("/etc/systemd", "/lib/systemd", "/run/systemd"), 5),
    "/etc": 3,
}
_MOST_NAMES, _MOST_DIRECTORIES = 2000, 1000


def read_listing(tree: Tree) -> Dict[str, str]:
    """For each directory that could be listed whole: its names, each after a slash and a letter for its kind."""
    found: Dict[str, str] = {}
    todo = list(_DEPTHS.items())
    for folder, depth in todo:
        if folder in found or len(found) >= _MOST_DIRECTORIES:
            continue
        with suppress(OSError), os.scandir(tree.path(folder)) as entries:
            kinds = {each.name: LINK if each.is_symlink() else DIRECTORY if each.is_dir() else FILE for each in entries}
            if len(kinds) <= _MOST_NAMES and "".join(kinds).isprintable():
                found[folder] = "".join(f"/{kind}{name}" for name, kind in kinds.items())
                todo += [
                    (f"{folder}/{name}", depth - 1) for name, kind in kinds.items() if kind == DIRECTORY and depth > 1
                ]
    return found
