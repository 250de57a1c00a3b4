# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Hosts that were reinstalled while their old Node stayed in the cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from pathlib import PurePosixPath

from ....module_utils._kube.nodes import Node
from ....module_utils._probes.host.facts import HostFacts
from ....module_utils._probes.host.listing import DIRECTORY, FILE, LINK
from ..._engine.remote import Call, Unreachable
from ..run import Run

_MOST_ASKED = 25


def is_blank(run: Run, host: str, answer: HostFacts | Unreachable) -> bool:
    """Whether the host has no kubelet.conf; or no Python, without which Ansible cannot have joined it."""
    if isinstance(answer, Unreachable):
        return answer.cause == "no_python"
    directory = run.planner.variables(host).attempt("kube_config_dir")
    path = PurePosixPath(directory if isinstance(directory, str) else "/etc/kubernetes", "kubelet.conf")
    return _lacks(answer.listing, path)


def reinstalled(
    run: Run, nodes: Iterable[Node], ask: Callable[[str], Call[HostFacts]]
) -> Mapping[str, Call[HostFacts]]:
    """Among the workers whose Node is not Ready. Those that are dead are waited for only once, by `facts_of`."""
    stale = {node.name for node in nodes if not node.ready}
    suspects = islice((host for host in run.workers if run.node_name(host) in stale), _MOST_ASKED if stale else 0)
    first = {host: run.cluster.facts_of(host) for host in suspects if host not in run.cluster.hosts}
    answers = {host: call.answer() for host, call in first.items()}
    calls = {
        host: ask(host) for host, each in answers.items() if isinstance(each, HostFacts) or is_blank(run, host, each)
    }
    return {host: call for host, call in calls.items() if is_blank(run, host, call.answer())}


def _lacks(listing: Mapping[str, str], path: PurePosixPath) -> bool:
    if (entries := listing.get(str(path.parent))) is None:
        return path.parent != path and _lacks(listing, path.parent)
    return not any(f"/{kind}{path.name}/" in f"{entries}/" for kind in (FILE, DIRECTORY, LINK))
