# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The command that runs post_scale on the hosts of this run.

It repeats the inventory, the limit, and the connection, become and vault options. It leaves out what may hold a secret:
SSH arguments, and -e options other than files and `scaleguard_` variables.
"""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from typing import Any

from .._ansible.controller import OPTION_DEFAULTS
from .._engine.settings import PREFIX

_FLAGS = {
    "become": "--become",
    "become_ask_pass": "--ask-become-pass",
    "ask_pass": "--ask-pass",
    "ask_vault_pass": "--ask-vault-pass",
}
_OPTIONS = {
    "inventory": "-i",
    "remote_user": "--user",
    "private_key_file": "--private-key",
    "connection": "-c",
    "connection_password_file": "--connection-password-file",
    "become_method": "--become-method",
    "become_user": "--become-user",
    "become_password_file": "--become-password-file",
    "vault_ids": "--vault-id",
    "vault_password_files": "--vault-password-file",
    "subset": "--limit",
}
_SSH_ARGUMENTS = ("ssh_common_args", "ssh_extra_args", "scp_extra_args", "sftp_extra_args")


def post_scale_command(option: Callable[[str], Any], new: Sequence[str] = (), *, tries_pods: bool = False) -> str:
    """`new` is the limit of a run that has none. `tries_pods` is for one that has tried them by default."""
    words = ["ansible-playbook", "scaleguard.kube.post_scale", *(flag for name, flag in _FLAGS.items() if option(name))]
    for name, flag in _OPTIONS.items():
        values = [option(name)] if isinstance(option(name), str) else option(name) or ()
        words += [word for value in values if value != OPTION_DEFAULTS.get(name) for word in (flag, str(value))]
    words += ["--limit", ",".join(new)] if new and not option("subset") else []
    words += ["-e", f"{PREFIX}smoke_image=auto"] if tries_pods else []
    given = [str(each) for each in option("extra_vars") or ()]
    shown = [each for each in given if each.startswith("@") or all(_is_ours(word) for word in each.split())]
    words += [word for each in shown for word in ("-e", each)]
    withheld = [] if shown == given else ["other -e options"]
    withheld += ["SSH arguments"] if any(map(option, _SSH_ARGUMENTS)) else []
    return shlex.join(words) + (f"  # and your {' and '.join(withheld)}" if withheld else "")


def _is_ours(word: str) -> bool:
    return word.startswith(PREFIX)
