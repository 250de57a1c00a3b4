# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether scale.yml will know the other hosts of the cluster as they are."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._core.wording import counted, some
from ..._engine.checks import check
from ..._engine.remote import Unreachable
from ..._inputs.pre_scale.cluster import NodesByName
from ..._inputs.pre_scale.peers import Peer, Peers
from ..._plan.kubespray.fact_needs import GUARD

_OR_SCALE = "or run scaleguard.kube.scale, which gathers them"


@check(
    "inventory.facts",
    "Other hosts have the cached facts that scale.yml needs, and these match the live addresses.",
    fix="Run `scaleguard.kube.scale`, which gathers them, or playbooks/facts.yml without `--limit`. Bring a dead host "
    "back, or take it out of the inventory.",
)
def facts(seen: Peers, nodes: Callable[[], NodesByName]) -> Iterator[Finding]:
    peers, unasked = seen.peers, seen.unasked
    dead = {peer.name: peer.unreachable for peer in peers if peer.unreachable and (peer.missing or peer.in_play)}
    findings = [_dead(peer, dead[peer.name]) for peer in peers if peer.name in dead]
    if uncached := [peer for peer in peers if peer.missing and peer.name not in dead]:
        findings.append(_uncached(uncached))
    findings += [_stale(peer) for peer in peers if peer.cached and peer.live and peer.cached != peer.live]
    yield from findings
    if unasked:
        yield skipped("too_many", f"{counted(len(unasked), 'host')} in doubt were not contacted: {some(unasked)}")
    elif not findings:
        nodes()  # without them, finding no fault proves nothing
        yield passed("scale.yml will have the facts that it reads of other hosts")


def _dead(peer: Peer, unreachable: Unreachable) -> Finding:
    seen = f"{peer.name} does not answer ({unreachable.message})"
    if peer.missing:
        message = f"{seen}, and scale.yml needs its {peer.missing[0]}, which is not cached, for {peer.reason}"
        fix = f"bring {peer.name} back, or take it out of the inventory"
        fix += "; ignore_assert_errors: true lifts the guard, with all other assertions" if peer.reason == GUARD else ""
    else:
        message = f"{seen}, and scale.yml stops for all hosts when one that it runs on is unreachable"
        fix = f"name only the new hosts in --limit, or bring {peer.name} back"
    return problem(Status.FAIL, "dead_host", message, fix=fix, subject=peer.name, missing=list(peer.missing))


def _uncached(peers: Sequence[Peer]) -> Finding:
    names, first = [peer.name for peer in peers], peers[0]
    message = (
        f"the fact cache lacks {some(names)}, which --limit leaves out; "
        f"scale.yml needs {first.missing[0]} of {first.name} for {first.reason}"
    )
    fix = f"run playbooks/facts.yml without --limit, with a fact cache that lasts between runs; {_OR_SCALE}"
    return problem(Status.FAIL, "not_cached", message, fix=fix, hosts=names)


def _stale(peer: Peer) -> Finding:
    # A worker joins through the first control plane, and its local proxy gets by without some of the others.
    status = Status.FAIL if peer.is_new or peer.is_first_control_plane else Status.WARN
    message = f"scale.yml will take {peer.cached} from the fact cache for {peer.name}, whose address is {peer.live}"
    fix = f"renew the facts with playbooks/facts.yml --flush-cache, in a cache that you may write to; {_OR_SCALE}"
    finding = problem(status, "stale", message, fix=fix, subject=peer.name, cached=peer.cached, live=peer.live)
    return replace(finding, hosts=(peer.name,)) if peer.is_new else finding
