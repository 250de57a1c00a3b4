# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Every check of the collection, by id."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from pathlib import Path

from ...module_utils._core.findings import DECLARED, Declaration


@cache
def catalogue() -> dict[str, Declaration]:
    """A check is entered by importing its file. Ansible compiles each anew in every run, so that is done on demand."""
    for source in sorted(Path(__file__).parents[2].glob("*_utils/_checks/[a-z]*.py")):
        import_module(f"...{source.parts[-3]}._checks.{source.stem}", __package__)
    return DECLARED
