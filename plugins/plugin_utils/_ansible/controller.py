# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The running ansible-playbook: its options and its console."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible import constants, context
from ansible.inventory.group import Group
from ansible.parsing.dataloader import DataLoader
from ansible.utils.display import Display
from ansible.vars.plugins import get_vars_from_inventory_sources

from ...module_utils._core.findings import Status

_COLOURS = {
    Status.FAIL: "COLOR_ERROR",
    Status.UNKNOWN: "COLOR_UNREACHABLE",
    Status.WARN: "COLOR_WARN",
    Status.PASS: "COLOR_OK",
    Status.SKIP: "COLOR_SKIP",
}
OPTION_DEFAULTS = {"connection": constants.DEFAULT_TRANSPORT, "become_method": constants.DEFAULT_BECOME_METHOD}
"""Ansible fills these options in where they were not given."""


def forks() -> int:
    return int(context.CLIARGS.get("forks") or constants.DEFAULT_FORKS)


def option(name: str) -> Any:
    """An option of the command line, such as `inventory` or `skip_tags`."""
    return context.CLIARGS.get(name)


def tag_options() -> str:
    """`--tags` and `--skip-tags` with their values; empty if neither was given."""
    given = {name: sorted(set(option(name) or ()) - {"all" * (name == "tags")}) for name in ("tags", "skip_tags")}
    return " ".join(f"--{name.replace('_', '-')} {','.join(tags)}" for name, tags in given.items() if tags)


def roles_path() -> list[Path]:
    return [Path(each) for each in constants.DEFAULT_ROLES_PATH]


def inventory_paths() -> list[Path]:
    return [Path(source).absolute() for source in option("inventory") or () if "," not in source]


def ignored_inventory_files() -> list[Path]:
    """The files in an inventory directory that look like inventories, and that Ansible passes over."""
    ignored = tuple({".ini", ".yml", ".yaml"}.intersection(constants.INVENTORY_IGNORE_EXTS))
    return sorted(file for path in inventory_paths() for file in path.glob("*") if file.name.endswith(ignored))


def variables_of_all(loader: DataLoader) -> dict[str, Any]:
    """Those in the `group_vars/all` of the inventory, which need no host."""
    return dict(get_vars_from_inventory_sources(loader, list(map(str, inventory_paths())), [Group("all")], "task"))


def unusual_settings() -> list[str]:
    """Those that change which variables a role sees, as they stand in ansible.cfg."""
    settings = {
        "inject_facts_as_vars = false": not constants.config.get_config_value("INJECT_FACTS_AS_VARS"),
        "private_role_vars = true": constants.DEFAULT_PRIVATE_ROLE_VARS,
    }
    return [name for name, is_set in settings.items() if is_set]


def run_directory() -> Path:
    """One that Ansible makes for this run alone, and removes afterwards."""
    return Path(constants.DEFAULT_LOCAL_TMP)


def say(text: str, status: Status | None = None) -> None:
    """Print plain lines at once. Where a callback writes JSON to standard output, they go to standard error."""
    colour = getattr(constants, _COLOURS[status]) if status else None
    Display().display(text, color=colour, stderr="json" in constants.DEFAULT_STDOUT_CALLBACK)
