# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a new host's firewall lets the traffic of pods through.

`nft` is asked, which also shows the rules of iptables, but not those of iptables-legacy. The rules of Docker and of
Kubernetes itself do not count as rules that may accept pods.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem, skipped
from ....module_utils._kube.daemonsets import DaemonSet
from ....module_utils._probes.host.firewall import Firewall, ForwardChain
from ..._engine.checks import check
from ..._inputs.pod_plugin import live_plugins
from ..._inputs.pre_scale.pod_network import ClusterFirewall
from ..._plan.needs import Needs


@check(
    "network.forwarding",
    "The host's firewall does not stop all forwarded packets.",
    fix="Accept forwarded packets from and to the pod subnet, before the rule or policy that stops them. Do the same "
    "in the file that loads the rules at boot.",
)
def forwarding(
    own: Firewall, needs: Needs, cluster: ClusterFirewall | None, daemonsets: Sequence[DaemonSet] | None
) -> Iterator[Finding]:
    if not own.is_known:
        yield skipped(
            "no_nft", "nft cannot show the rules: it is missing or not run as root, or iptables-legacy is used"
        )
        return
    plugins = {needs.network_plugin, *live_plugins(daemonsets or ())}
    yield from or_else(
        passed("no chain keeps the packets of pods from being forwarded"),
        *(_closed(chain, plugins, cluster) for chain in own.chains if chain.closed_by),
    )


def _closed(chain: ForwardChain, plugins: Set[str], cluster: Firewall | None) -> Iterator[Finding]:
    """A packet must pass every chain. The control plane shows whether the pod network writes into this one."""
    theirs = next((each for each in cluster.chains if each.name == chain.name), None) if cluster else None
    is_certain = cluster is not None and "cilium" not in plugins  # which can route around the firewall
    if chain.name == "ip filter FORWARD":
        # Cilium accepts at the start of this chain. Calico and flannel do at its end, where a rule comes first.
        appends = not plugins.isdisjoint(("calico", "flannel"))
        if "cilium" in plugins or (appends and chain.closed_by == "policy"):
            return
        is_certain = appends or (is_certain and not (theirs and theirs.has_own_rules))
    stops = f"a {chain.closed_by} of the chain {chain.name} stops"
    if chain.has_own_rules:
        yield skipped("not_decided", f"{stops} what its other rules do not accept, and those are not judged")
        return
    is_certain = is_certain and not (theirs and theirs.closed_by == chain.closed_by)
    message = f"{stops} all forwarding, so pods {'would' if is_certain else 'may'} reach no other node"
    fix = f"accept the pod subnet before it; `nft list chain {chain.name}` shows the rules"
    yield problem(Status.FAIL if is_certain else Status.WARN, "closed", message, fix=fix, subject=chain.name)
