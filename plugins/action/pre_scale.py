# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The entry point of the role pre_scale."""

from __future__ import annotations

from ..plugin_utils._report.model import Outcome
from ..plugin_utils._stages.action import StageAction
from ..plugin_utils._stages.run import Run


class ActionModule(StageAction):
    STAGE = "pre_scale"
    JUDGES_FAILED_HOSTS = True
    MODULES = ("host_info", "cluster_info")

    def examine(self, run: Run) -> Outcome:
        # Ansible compiles a collection anew in every run. Here that overlaps with the packing of the modules.
        from ..plugin_utils._stages.pre_scale.stage import pre_scale  # noqa: PLC0415

        outcome, _gathered = pre_scale(run)
        return outcome
