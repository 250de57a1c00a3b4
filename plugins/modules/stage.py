#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: stage
short_description: Run the checks of a role or playbook (private)
version_added: 1.0.0
author: The scaleguard.kube contributors (!UNKNOWN)
description:
  - Plans, observes, judges and reports for all hosts of the play at once. It reads the roles' variables.
options:
  name:
    description: The stage.
    type: str
    required: true
    choices: [pre_scale, post_scale, scale, join_watch, pool_check]
  before:
    description: For V(post_scale), the state of the cluster that V(scale) returned.
    type: dict
  workers:
    description: For V(post_scale), the workers that V(scale) let through.
    type: list
    elements: str
  new:
    description: For V(post_scale), those of the workers that had not joined, or were reinstalled.
    type: list
    elements: str
  quarantined:
    description: For V(post_scale), the workers whose kubelets V(scale) told to register with the taint.
    type: list
    elements: str
notes:
  - This action is private to the roles of C(scaleguard.kube), and may change or go in any release.
"""

EXAMPLES = r"""
# Only the collection's roles and playbooks call this action.
"""

RETURN = r"""
stop:
  description: Whether every host must stop.
  returned: success
  type: bool
dropped:
  description: The hosts that must stop, where the others may go on.
  returned: success
  type: list
  elements: str
"""
