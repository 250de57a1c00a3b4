# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Documentation that the modules which serve only this collection's roles share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  question:
    description: What the role wants to know, in a form that is internal to the collection.
    type: dict
    required: true
requirements:
  - Python 3.8 or later
notes:
  - This module is private to the roles of C(scaleguard.kube), and may change or go in any release.
"""
