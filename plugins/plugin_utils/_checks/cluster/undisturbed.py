# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the scale-out left the running cluster as it was."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._checks.cluster import unread
from ....module_utils._core.findings import Finding, Status, passed, problem
from ....module_utils._core.wording import counted, some
from ....module_utils._kube.snapshot import Snapshot
from ..._engine.checks import check
from ..._inputs.post_scale.nodes import Snapshots


@check(
    "cluster.undisturbed",
    "Nodes that were Ready before the scale-out still are, at the same version.",
    fix="Read `kubectl describe node` and the kubelet's journal of the old node. Keep joined nodes out of `--limit`, "
    "and change versions with upgrade-cluster.yml.",
)
def undisturbed(snapshots: Snapshots) -> Iterator[Finding]:
    before, after = snapshots.before, snapshots.after
    if before.failure:
        yield unread("the cluster's state before the scale-out", before.failure)
    elif after.failure:
        yield unread("the cluster's state after the scale-out", after.failure)
    else:
        old = _versions(before)
        findings = [*_nodes(old, after), *_pods(old, before, after)]
        yield from findings or [passed(f"still Ready, with no system pod restarted: {counted(len(old), 'node')}")]


def _versions(snapshot: Snapshot) -> dict[str, str]:
    return {name: version for version, names in snapshot.ready.items() for name in names}


def _nodes(old: dict[str, str], after: Snapshot) -> Iterator[Finding]:
    now, not_ready = _versions(after), set(after.not_ready)
    if lost := [name for name in old if name in not_ready]:
        fix = f"`kubectl describe node {lost[0]}` and that host's `journalctl -u kubelet` say why"
        message = f"Ready before the scale-out, and not now: {some(lost)}"
        yield problem(Status.FAIL, "not_ready", message, fix=fix, nodes=lost)
    if gone := [name for name in old if name not in now and name not in not_ready]:
        fix = "unless the Node was removed on purpose, restart its kubelet, which registers it again"
        message = f"Ready before the scale-out, and deleted since: {some(gone)}"
        yield problem(Status.FAIL, "node_gone", message, fix=fix, nodes=gone)
    if changed := [f"{name} ({was} to {now[name]})" for name, was in old.items() if now.get(name, was) != was]:
        fix = "keep joined nodes out of --limit, and change versions with upgrade-cluster.yml, which drains them"
        message = f"the kubelet's version has changed on {some(changed)}"
        yield problem(Status.FAIL, "version_changed", message, fix=fix, nodes=changed)


def _pods(old: dict[str, str], before: Snapshot, after: Snapshot) -> Iterator[Finding]:
    restarted = (pod for pod, count in after.restarts.items() if count > before.restarts.get(pod, 0))
    places = (pod.partition("/") for pod in dict.fromkeys((*restarted, *after.created)))
    if pods := [f"{pod} on {node}" for node, _slash, pod in places if node in old]:
        fix = "`kubectl -n kube-system describe pod` says why; name only the new hosts in --limit"
        message = f"system pods on the old nodes were restarted or replaced: {some(pods)}"
        yield problem(Status.WARN, "pods_restarted", message, fix=fix, pods=pods)
