# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Documentation that the modules which return findings share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  fail_on_findings:
    description: Whether the task fails when a finding is V(fail) or V(unknown).
    type: bool
    default: true
  timeout:
    description: How long one request may take, such as V(10), V(10s) or V(2m).
    type: str
    default: 10s
attributes:
  check_mode:
    description: Can run in check mode, and gives the same findings there.
    support: full
  diff_mode:
    description: Returns what it changed, when in diff mode.
    support: N/A
    details: It changes nothing.
requirements:
  - Python 3.8 or later
notes:
  - The arguments are neither logged nor returned, and secrets are hidden in the results, so C(no_log) is not needed.
"""
