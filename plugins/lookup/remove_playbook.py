# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: remove_playbook
short_description: Name the playbook of kubespray's that remove_node imports (private)
version_added: 1.1.0
author: The scaleguard.kube contributors (!UNKNOWN)
description:
  - Under C(--check), and where there is no kubespray, it names a playbook that does nothing.
options:
  _terms:
    description: The value of C(scaleguard_kubespray_dir), or an empty string.
    type: list
    elements: str
    required: true
notes:
  - This lookup is private to the playbooks of C(scaleguard.kube), and may change or go in any release.
"""

EXAMPLES = r"""
# Only the playbook remove_node calls this lookup.
"""

RETURN = r"""
_raw:
  description: A path, or the name of a playbook in a collection.
  type: list
  elements: str
"""

from collections.abc import Mapping
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._ansible.terminal import can_prompt
from ..plugin_utils._plan.kubespray.entry import REMOVE_NODE
from ..plugin_utils._stages.imported import imported_playbook


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Mapping[str, Any], **kwargs: object) -> list[str]:  # noqa: ARG002
        can_prompt()  # while this is still the process that has the terminal
        return [imported_playbook(REMOVE_NODE, "remove_gate", terms[0], self._loader, variables)]
