# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether adding workers is all that the run would do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, passed, problem
from ....module_utils._core.pins import RUNTIME_OF
from ....module_utils._core.versions import find_version
from ....module_utils._core.wording import some
from ..._engine.checks import check
from ..._inputs.pre_scale.change import JoinedWorker, Reconfiguration


@check(
    "inventory.mixed_change",
    "The run does not also upgrade or restart nodes that have joined already.",
    fix="Name only the new hosts in `--limit`, and make the other change by itself, with upgrade-cluster.yml.",
)
def mixed_change(run: Reconfiguration) -> Iterator[Finding]:
    new, kube_proxy = run.new, run.kube_proxy
    changes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for host in run.joined:
        for change in _changes(host, adds=bool(new)):
            changes[change].append(host.name)
    add = f"--limit {','.join(new)}" if 0 < len(new) <= 5 else "only the new hosts in --limit"
    for (cause, what), hosts in changes.items():
        fix = (
            f"first add the hosts with {add}, then roll out no_proxy with upgrade-cluster.yml; "
            "no_proxy_exclude_workers: true ends the need for that"
            if cause == "no_proxy"
            else f"first run upgrade-cluster.yml on the joined nodes, or set the version back; then scale with {add}"
        )
        message = f"on {some(hosts)}, joined already and not drained, scale.yml would also {what}"
        yield problem(Status.FAIL, cause, message, fix=fix, subject=what, hosts=hosts)
    if all(kube_proxy) and kube_proxy[0] != kube_proxy[1]:
        message = (
            f"scale.yml will point every node's kube-proxy at {kube_proxy[1]}, from {kube_proxy[0]}, and restart it"
        )
        fix = "first make loadbalancer_apiserver and the cluster agree, with upgrade-cluster.yml if need be; then scale"
        yield problem(Status.WARN, "kube_proxy_server", message, fix=fix)
    elif not changes:
        yield passed("the run upgrades and restarts no joined node")


def _changes(host: JoinedWorker, *, adds: bool) -> Iterator[tuple[str, str]]:
    if _differs(host.node.kubelet, host.kube_version):
        yield "kube_version", f"replace kubelet {find_version(host.node.kubelet)} with {host.kube_version}"
    name, _separator, version = host.node.runtime.partition("://")
    is_other = RUNTIME_OF.get(name, name) != host.runtime or _differs(version, host.runtime_version)
    if host.runtime and name and is_other:
        yield "runtime_version", f"replace {name} {version} with {host.runtime} {host.runtime_version}".strip()
    if adds and host.runtime and host.lists_workers:
        yield "no_proxy", f"restart {host.runtime}, as the generated no_proxy gains the new hosts"


def _differs(running: str, wanted: str) -> bool:
    version = find_version(running)
    return bool(version and not version.meets(wanted))
