# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the playbook scale must set for new nodes to register in quarantine."""

from __future__ import annotations

from typing import Any, NewType

from ....module_utils._kube.arrival.quarantine import TAINT
from ..._engine.inputs import Each, Host, MissingError, provides
from ..._plan.kubespray.checkout import Kubespray
from ..._plan.kubespray.registration import registering_with
from ..run import Run
from .cluster import Joined

KubeletVariables = NewType("KubeletVariables", dict[str, Any])
QuarantinedKubelets = NewType("QuarantinedKubelets", dict[str, KubeletVariables])
"""By host."""


@provides
def kubelet_variables(host: Host, run: Run, kubespray: Kubespray, *, joined: Joined) -> KubeletVariables:
    """A kubelet that has a Node would pass over the taint, and be restarted for nothing."""
    if joined or not run.settings(host).quarantine:
        raise MissingError
    fixed = run.inventory.outside.command_line().raw
    return KubeletVariables(registering_with(TAINT, kubespray, run.planner.variables(host), fixed))


@provides
def quarantined_kubelets(each: Each[KubeletVariables]) -> QuarantinedKubelets:
    return QuarantinedKubelets(dict(each))
