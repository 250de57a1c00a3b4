# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The running ansible-playbook: its options and its console."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible import constants, context
from ansible.utils.display import Display

OPTION_DEFAULTS = {"connection": constants.DEFAULT_TRANSPORT, "become_method": constants.DEFAULT_BECOME_METHOD}
"""Ansible fills these options in where they were not given."""


def forks() -> int:
    return int(context.CLIARGS.get("forks") or constants.DEFAULT_FORKS)


def option(name: str) -> Any:
    """An option of the command line, such as `inventory` or `skip_tags`."""
    return context.CLIARGS.get(name)


def roles_path() -> list[Path]:
    return [Path(each) for each in constants.DEFAULT_ROLES_PATH]


def say(text: str) -> None:
    """Print plain lines at once. Where a callback writes JSON to standard output, they go to standard error."""
    Display().display(text, stderr="json" in constants.DEFAULT_STDOUT_CALLBACK)
