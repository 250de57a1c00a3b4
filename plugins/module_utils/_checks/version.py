# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the versions that a new host will get fit the cluster that it joins."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Iterator, Sequence

from .._core.findings import Finding, Status, check, passed, problem, skipped
from .._core.pins import RUNTIME_OF
from .._core.versions import Version, find_version
from .cluster import unread

if TYPE_CHECKING:
    from .._core.pins import Pins
    from .._kube.state import ClusterState

_NETWORK_IMAGES = {
    "calico": ("calico/node", "calico-node"),
    "cilium": ("cilium",),
    "flannel": ("flannel",),
    "kube-ovn": ("kube-ovn",),
    "kube-router": ("kube-router",),
    "weave": ("weave-kube",),
}


def no_version() -> Finding:
    return skipped("no_version", "kube_version is not set, and the host has no kubelet to go by")


@check(
    "version.skew",
    "kube_version is within the kubelet's skew policy for every API server.",
    fix="Set `kube_version` to that of the oldest API server, or upgrade the control plane first.",
)
def skew(pins: Pins, cluster: ClusterState) -> Iterator[Finding]:
    kubelet, servers = find_version(pins.kube_version), _versions(cluster.api_servers)
    if kubelet is None:
        yield no_version()
        return
    if "api_servers" in cluster.unread:
        yield unread("the API servers' versions", cluster.unread["api_servers"])
        return
    oldest, newest = min(servers), max(servers)
    allowed = 3 if kubelet >= Version(1, 25) else 2

    def outside(status: Status, cause: str, message: str, fix: str = "") -> Finding:
        message, fix = f"kube_version {kubelet} is {message}", f"{_set(pins, 'kube_version', oldest)}{fix}"
        return problem(status, cause, message, fix=fix, subject="kube_version", api_servers=cluster.api_servers)

    if kubelet.series > oldest.series:
        message = f"newer than the API server ({oldest}); the node may join, but on a skew that is not supported"
        yield outside(Status.FAIL, "newer", message, ", or upgrade the control plane first (upgrade-cluster.yml)")
    elif kubelet.major < newest.major or newest.minor - kubelet.minor > allowed:
        yield outside(
            Status.FAIL, "too_old", f"more than {allowed} minor versions older than the API server ({newest})"
        )
    elif kubelet.series < oldest.series:
        message = (
            f"an older minor than the API server ({oldest}); the kubelet may be, but kubeadm does not support the join"
        )
        yield outside(Status.WARN, "older", message)
    else:
        yield passed(f"kube_version {kubelet} fits the API server ({oldest})", subject="kube_version")


@check(
    "version.drift",
    "The Kubernetes patch, runtime and CNI versions are pinned, and are those that the cluster runs.",
    fix="Pin the variable in the inventory to the version that the cluster runs, unless the change is meant.",
)
def drift(pins: Pins, cluster: ClusterState) -> Iterator[Finding]:
    for part in ("nodes", "daemonsets"):
        if part in cluster.unread:
            yield unread(f"the cluster's {part}", cluster.unread[part])
    wanted, servers = find_version(pins.kube_version), _versions(cluster.api_servers)
    if not pins.kube_version_pinned and servers:
        message = f"kube_version is not set, so it follows the checkout, which now gives {wanted}"
        fix = _set(pins, "kube_version", min(servers))
        yield problem(Status.WARN, "unpinned", message, fix=fix, subject="kube_version")
    # Another minor is a matter for version.skew.
    same_minor = [server for server in servers if wanted and server.series == wanted.series]
    compared = (
        ("Kubernetes", "kube_version", pins.kube_version, same_minor if pins.kube_version_pinned else []),
        (pins.runtime, f"{pins.runtime}_version", pins.runtime_version, _runtimes(pins, cluster)),
        (
            pins.network_plugin,
            f"{pins.network_plugin.replace('-', '_')}_version",
            pins.network_plugin_version,
            _networks(pins, cluster),
        ),
    )
    findings = [_compare(pins, *each) for each in compared if find_version(each[2]) and each[3]]
    yield from findings or [skipped("nothing_to_compare", "the cluster runs nothing that has a pin to compare with")]


def _set(pins: Pins, variable: str, version: Version) -> str:
    """A release that wants a v before kube_version wants it before the network plugin's too, but not the runtime's."""
    spelling = "" if variable == f"{pins.runtime}_version" else pins.spelling
    known = " (with a kubespray that has it)" if pins.installs_kubernetes else ""
    return f"set {variable} to {spelling}{version}{known}"


def _compare(pins: Pins, name: str, variable: str, pin: str, running: Sequence[Version]) -> Finding:
    wanted = find_version(pin)
    if any(version.meets(pin) for version in running):
        return passed(f"{name} {wanted} is what the cluster runs", subject=variable)
    commonest = Counter(running).most_common(1)[0][0]
    message = f"the new node will have {name} {wanted}, while the cluster runs {commonest}"
    fix = f"{_set(pins, variable, commonest)}, unless the change is meant"
    return problem(Status.WARN, "differs", message, fix=fix, subject=variable)


def _runtimes(pins: Pins, cluster: ClusterState) -> list[Version]:
    """Each once, the commonest first."""
    runtimes = (runtime.partition("://") for runtime, _count in Counter(n.runtime for n in cluster.nodes).most_common())
    return _versions([version for name, _separator, version in runtimes if RUNTIME_OF.get(name, name) == pins.runtime])


def _networks(pins: Pins, cluster: ClusterState) -> list[Version]:
    names = tuple(f"/{name}" for name in _NETWORK_IMAGES.get(pins.network_plugin, ()))
    images = (image.split("@")[0].rpartition(":") for each in cluster.daemonsets for image in each.images)
    return _versions([tag for repository, _colon, tag in images if repository.endswith(names)])


def _versions(texts: Sequence[str]) -> list[Version]:
    return [version for version in map(find_version, texts) if version]
