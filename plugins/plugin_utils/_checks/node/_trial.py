# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What node.smoke and node.network both make of the test pods.

Where the test could not be made:

- A refused pod, pods that are stopped on old nodes too, and no pod on any old node: `scale` warns. In quarantine, and
  in post_scale with `auto`, it is `unknown`. With a named image it blocks node.smoke, and outside the quarantine only
  warns for node.network.
- No image with BusyBox, or a refused Service: a warning. So a node with no image but pause leaves the quarantine with
  its traffic untried.
- DNS, Services, large packets or one address family that fail on the old nodes too: a warning, but a failure in
  post_scale with `auto`.
"""

from __future__ import annotations

from ....module_utils._core.findings import Finding, Status, problem
from ....module_utils._core.wording import some
from ....module_utils._kube.settings import is_in_subnets
from ....module_utils._kube.trial.model import LABEL, NAMESPACE, Kind, Trial


def foreign(address: str, trial: Trial, *, works: bool) -> Finding | None:
    """A pod that works may be in a pool that the cluster does not show."""
    if not (address and trial.pod_subnets) or is_in_subnets(address, trial.pod_subnets):
        return None
    status, effect = (Status.WARN, "may not be reachable") if works else (Status.FAIL, "is cut off from other pods")
    message = f"a pod gets the address {address}, outside the cluster's {some(trial.pod_subnets)}, and {effect}"
    fix = "remove the file of another network that sorts first in /etc/cni/net.d, then delete the node's pods"
    return problem(status, "other_cni", message, fix=fix)


def fails_elsewhere(node: str, kind: Kind, trial: Trial) -> bool | None:
    """Whether such a call has failed from each of the node's peers too. None if none has tried it."""
    calls = [each for peer in trial.traffic.peers.get(node, ()) for each in trial.traffic.calls_from(peer, kind)]
    return not any(each.connected for each in calls) if calls else None


def stopped_by_policy(what: str, trial: Trial) -> Finding:
    message = f"{what}, probably because of {some(trial.policies, 3)}; this says nothing of the node"
    fix = f"allow the pods with the label {LABEL} in the namespace {NAMESPACE} to reach each other, DNS and the API"
    return problem(
        Status.UNKNOWN, "network_policy", message, fix=fix, root=f"the test pods are stopped by {trial.policies[0]}"
    )
