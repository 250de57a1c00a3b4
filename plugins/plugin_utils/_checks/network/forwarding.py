# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a new host's firewall lets the traffic of pods through."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem, skipped
from ....module_utils._probes.host.firewall import Firewall, ForwardChain
from ..._engine.checks import check
from ..._inputs.pre_scale.pod_network import ClusterFirewall
from ..._plan.needs import Needs


@check(
    "network.forwarding",
    "The host's firewall does not stop all forwarded packets.",
    fix="Accept forwarded packets from and to the pod subnet, before the rule or policy that stops them. Do the same "
    "in the file that loads the rules at boot.",
)
def forwarding(own: Firewall, needs: Needs, cluster: ClusterFirewall | None) -> Iterator[Finding]:
    if not own.is_known:
        yield skipped(
            "no_nft", "nft cannot show the rules: it is missing or not run as root, or iptables-legacy is used"
        )
        return
    yield from or_else(
        passed("no chain stops all forwarded packets"),
        *(_closed(chain, needs.network_plugin, cluster) for chain in own.chains if chain.closed_by),
    )


def _closed(chain: ForwardChain, plugin: str, cluster: Firewall | None) -> Iterator[Finding]:
    """A packet must pass every chain. A node that works shows whether the pod network writes into this one."""
    theirs = next((each for each in cluster.chains if each.name == chain.name), None) if cluster else None
    if theirs and theirs.closed_by:
        return  # it does no harm there
    status = Status.FAIL
    if chain.name == "ip filter FORWARD" and (not cluster or (theirs and theirs.has_own_rules)):
        # Calico and Cilium put their rules first, and flannel puts its own last.
        if chain.closed_by == "policy" or plugin in ("calico", "cilium"):
            return
        status = Status.FAIL if plugin == "flannel" else Status.WARN
    elif plugin == "cilium":  # it can route around the firewall
        status = Status.WARN
    effect = "would" if status is Status.FAIL else "may"
    message = (
        f"a {chain.closed_by} of the chain {chain.name} stops all forwarding, so pods {effect} reach no other node"
    )
    fix = f"accept the pod subnet before it; `nft list chain {chain.name}` shows the rules"
    yield problem(status, "closed", message, fix=fix, subject=chain.name)
