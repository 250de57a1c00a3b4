# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether something from a host's past would spoil its join, or be destroyed by it.

The rules are those of kubeadm's preflight, and of kubespray's roles kubernetes/kubeadm and
container-engine/validate-container-engine. The cluster's own CNI file is the first on the control-plane host.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem
from ....module_utils._core.wording import counted, some
from ....module_utils._kube.settings import is_in_subnets
from ....module_utils._probes.host.leftovers import CNI_DIRECTORY, Kubeconfig, Leftovers
from ..._engine.checks import check
from ..._inputs.certificates import certificates, is_foreign, moment
from ..._inputs.pre_scale.host_state import Membership
from ..._inputs.pre_scale.pod_network import PodNetwork
from ..._plan.needs import Needs

_RESET = "clean the host with kubespray's reset.yml under --limit, or with `kubeadm reset`"
_LOCAL_PROXIES = ("nginx-proxy.yml", "haproxy.yml")
_BRIDGES = ("cni0", "kube-bridge")
_CNI_FILES = {"cilium": "05-cilium", "calico": "10-calico", "flannel": "10-flannel", "kube-router": "10-kuberouter"}


@check(
    "host.leftovers",
    "Nothing is left of another cluster, pod network or Node, and no runtime in use will be removed.",
    fix="If nothing needs the host as it is, clean it with reset.yml under `--limit`, or with `kubeadm reset`. Move "
    "what you need off a runtime that will be removed.",
)
def leftovers(needs: Needs, found: Leftovers, cluster: Membership, network: PodNetwork) -> Iterator[Finding]:
    is_new = not found.kubelet_conf
    return or_else(
        passed("the host is this cluster's node already" if found.kubelet_conf else "the host is clean"),
        _joined(needs, found.kubelet_conf, cluster) if found.kubelet_conf else _half_joined(needs, found, cluster),
        _cni_files(needs, found.cni_configs, network) if is_new else (),
        _devices(network) if is_new else (),
        _runtimes(needs, found),
        _overrides(needs, found) if is_new else (),
    )


def _joined(needs: Needs, kubeconfig: Kubeconfig, cluster: Membership) -> Iterator[Finding]:
    client = next(iter(certificates(kubeconfig.client)), None)
    name = client.name.removeprefix("system:node:") if client else cluster.node_name
    fix = _RESET
    if not certificates(kubeconfig.ca):
        cause, seen = "broken_kubelet_conf", "names no usable CA"
    elif is_foreign(kubeconfig.ca, cluster.ca):
        cause, seen = "other_cluster", "belongs to another cluster"
        fix = f"if that cluster no longer needs the host, {_RESET}"
    elif name != cluster.node_name and client and client.name.startswith("system:node:"):
        cause, seen = "other_name", f"is that of the node {name}"
        fix = f"if this is a clone, {_RESET}; if the host was renamed, remove the node {name} first"
    elif not cluster.has_node:
        cause, seen = "deleted_node", "is that of a Node that no longer exists"
    elif client and client.not_after < cluster.now:
        cause, seen = "expired_certificate", f"has a certificate that expired on {moment(client.not_after)}"
    else:
        return
    path = f"{needs.config_dir}/kubelet.conf"
    message = f"{path} {seen}; while it is there, scale.yml skips the join silently, and kubeadm refuses it"
    yield problem(Status.FAIL, cause, message, fix=fix, subject=path)


def _half_joined(needs: Needs, found: Leftovers, cluster: Membership) -> Iterator[Finding]:
    ca = f"{needs.cert_dir}/ca.crt"
    files = {ca: found.ca is not None, f"{needs.config_dir}/bootstrap-kubelet.conf": found.bootstrap_conf}
    if found.ca and is_foreign(found.ca, cluster.ca):
        del files[ca]
        message = f"{ca} is the CA of another cluster, and kubeadm does not replace it"
        yield problem(Status.FAIL, "other_cluster", message, fix=_RESET, subject=ca)
    for path, exists in files.items():
        if exists and not needs.ignores(f"FileAvailable-{path.replace('/', '-')}"):
            message = f"{path} is left from an earlier join, and kubeadm's preflight stops at it"
            yield problem(Status.FAIL, "unfinished_join", message, fix=f"remove {path}, or {_RESET}", subject=path)
    if manifests := [name for name in found.manifests if name not in _LOCAL_PROXIES]:
        folder = f"{needs.config_dir}/manifests"
        message = f"{folder} holds {some(manifests)}, which the new kubelet will run"
        yield problem(
            Status.WARN, "static_pods", message, fix=f"remove from {folder} what is not meant to run", subject=folder
        )


def _cni_files(needs: Needs, own: Sequence[str], network: PodNetwork) -> Iterator[Finding]:
    """Multus hands over to the first other file, and Cilium renames all but its own."""
    plugin = needs.network_plugin
    own, of_cluster = ([name for name in names if "multus" not in name] for names in (own, network.cluster_files))
    ours = next(iter(of_cluster), _CNI_FILES.get(plugin, ""))
    ahead = [name for name in own if name < ours]
    if ahead and ("cilium" not in ours or needs.keeps_other_cni):
        # Where nothing is known to write the cluster's file, the host's may be meant to stand in for it.
        status = Status.FAIL if ours in own or plugin in _CNI_FILES or network.has_agent else Status.WARN
        message = f"{CNI_DIRECTORY}/{ahead[0]} sorts before the cluster's {ours}, so pods would be put on its network"
        yield problem(status, "other_cni", message, fix=f"remove {some(ahead)} from {CNI_DIRECTORY}", subject=ahead[0])


def _devices(network: PodNetwork) -> Iterator[Finding]:
    for name, address in network.devices.items():
        if network.subnets and not is_in_subnets(address, network.subnets):
            is_fatal = name in _BRIDGES and name in network.cluster_devices
            effect = "the bridge plugin then starts no pod" if is_fatal else "its routes may take pods' traffic"
            message = f"{name} has {address}, which is outside this cluster's {some(network.subnets)}; {effect}"
            fix = f"`ip link delete {name}`, or reboot the host"
            yield problem(Status.FAIL if is_fatal else Status.WARN, "other_cni", message, fix=fix, subject=name)


def _runtimes(needs: Needs, found: Leftovers) -> Iterator[Finding]:
    for runtime, containers in found.runtimes.items():
        part_of_docker = runtime == "containerd" and "docker" in found.runtimes
        if needs.sole_runtime in ("", runtime) or part_of_docker:
            continue
        held = f"{counted(len(containers), 'container')} ({some(containers)})" if containers else "no container"
        message = (
            f"{runtime} runs, with {held}; scale.yml will uninstall it, as container_manager is {needs.sole_runtime}"
        )
        fix = f"move what you need off {runtime} and stop it, or correct container_manager"
        yield problem(Status.WARN, "runtime_removed", message, fix=fix, subject=runtime, containers=list(containers))


def _overrides(needs: Needs, found: Leftovers) -> Iterator[Finding]:
    for unit, override in found.overrides.items():
        if unit not in needs.units:
            continue
        starts = override.exists or override.program == needs.units[unit]
        effect = "so kubespray's version or settings may not be used" if starts else "which does not exist"
        message = f"{override.file} replaces the command of kubespray's {unit} unit with {override.program}, {effect}"
        fix = f"remove that file, or the package that brought it; `systemctl cat {unit}` shows it"
        yield problem(Status.WARN if starts else Status.FAIL, "unit_override", message, fix=fix, subject=override.file)
