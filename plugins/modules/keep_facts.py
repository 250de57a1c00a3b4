#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: keep_facts
short_description: Store facts that the playbook scale has gathered (private)
version_added: 1.0.0
author: The scaleguard.kube contributors (!UNKNOWN)
description:
  - Gives a host facts as if it had just returned them, without contacting it.
options:
  facts:
    description: The facts, by the names of their variables.
    type: dict
    required: true
notes:
  - This action is private to the playbooks of C(scaleguard.kube), and may change or go in any release.
"""

EXAMPLES = r"""
# Only the playbook scale calls this action.
"""

RETURN = r"""
ansible_facts:
  description: The value of O(facts).
  returned: success
  type: dict
"""
