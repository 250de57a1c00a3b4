# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: play_hosts
short_description: Name the hosts of a play that must not be left out (private)
version_added: 1.0.0
author: The scaleguard.kube contributors (!UNKNOWN)
description:
  - A play that Ansible leaves out ends with success. This gives a pattern that matches under any C(--limit) that
    Ansible accepts, and refuses the options with which the checks would not run.
options:
  _terms:
    description:
      - The stage whose report tells of a refusal.
      - For V(pre_scale), V(scale), V(pre_remove) and V(remove_gate) an empty inventory is an error. The other stages
        then run on the controller.
    type: list
    elements: str
    required: true
notes:
  - This lookup is private to the playbooks of C(scaleguard.kube), and may change or go in any release.
"""

EXAMPLES = r"""
"""

RETURN = r"""
_raw:
  description: V(all) or V(localhost).
  type: list
  elements: str
"""

from collections.abc import Mapping
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._ansible.controller import ignored_inventory_files, option


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Mapping[str, Any], **kwargs: object) -> list[str]:  # noqa: ARG002
        has_hosts = bool(variables["groups"]["all"] or option("syntax"))
        if refusal := _left_out() or (None if has_hosts else _no_hosts(terms[0])):
            from ..plugin_utils._stages.refusal import refuse  # noqa: PLC0415 - compiling it would slow every run

            refuse(terms[0], *refusal, self._loader, variables)
        return ["all" if has_hosts else "localhost"]


def _left_out() -> tuple[str, str, str] | None:
    """The cause, the message and the fix."""
    options = [f"--skip-tags {tag}" for tag in ("always", "tagged") if tag in (option("skip_tags") or ())]
    options += ["--start-at-task"] if option("start_at_task") else []
    fix = "name those that you do not want in scaleguard_skip"
    return ("bad_option", f"{options[0]} would leave out the checks", fix) if options else None


def _no_hosts(stage: str) -> tuple[str, str, str] | None:
    if stage != "pool_check" and (files := ignored_inventory_files()):
        message = f"The inventory holds no host, as inventory_ignore_extensions makes Ansible pass over {files[0]}"
        return "ignored_inventory", message, f"name the file itself: -i {files[0]}"
    if stage in ("pre_scale", "scale", "pre_remove", "remove_gate"):
        return "empty_inventory", "The inventory holds no host", "check -i"
    # Ansible refuses a --limit that misses every host, but only if there is an inventory.
    if option("subset") not in (None, "", "localhost", "all"):
        return "empty_inventory", "The inventory holds no host", "check -i, or leave --limit out"
    return None
