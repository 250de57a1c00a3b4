# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Kubespray's known defects. Each is found by the lines that cause it, so forks and snapshots are judged rightly."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from ....module_utils._core.findings import Status
from ....module_utils._core.versions import find_version
from ..._ansible.variables import Variables
from .checkout import Kubespray
from .fact_needs import limits_fallback_ips
from .pins import version_of
from .proxies import generates_no_proxy


@dataclass(frozen=True)
class Situation:
    """One new host, in the run that adds it."""

    kubespray: Kubespray
    variables: Variables
    variables_of: Callable[[str], Variables]
    group: Callable[[str], Sequence[str]]
    in_play: Collection[str]
    workers: Collection[str]
    limited: bool
    command_line: Variables


@dataclass(frozen=True)
class Defect:
    cause: str
    strikes: Callable[[Situation], bool]
    effect: str
    workaround: str
    upstream: str
    """The commit that fixes it; empty while there is none."""
    status: Status = Status.FAIL


def _kubeadm_images(run: Situation) -> bool:
    return (
        "kubeadm_images_raw" in run.kubespray.text("download/tasks/main.yml")
        and not (run.variables.optional("skip_downloads") or run.variables.optional("skip_kubeadm_images"))
        # The task sets it in its own vars, which only -e outranks.
        and "kubeadm_images" not in run.command_line
        and not any(host in run.workers for host in run.group("kube_control_plane"))
    )


def _split_no_proxy(run: Situation) -> bool:
    splits = re.search(r"no_proxy_prepare \| select *}}", run.kubespray.text("network_facts/tasks/no_proxy.yml"))
    return bool(splits and generates_no_proxy(run.variables) and run.variables.optional("deploy_container_engine"))


def _runtime_engine(run: Situation) -> bool:
    variables, version = run.variables, find_version(version_of(run.variables, "containerd_version"))
    if variables.optional("container_manager") != "containerd" or not variables.optional("deploy_container_engine"):
        return False
    templates = "container-engine/containerd/templates"
    first_series = run.kubespray.text(f"{templates}/config-v1.toml.j2") if version and version.major < 2 else ""
    keys = set(re.findall(r"{{ *runtime\.(engine|root) *}}", first_series))
    if not keys:
        return False
    runtimes = [
        variables.optional("containerd_runc_runtime", {}),
        *variables.items("containerd_additional_runtimes", dict),
    ]
    return any(keys.difference(runtime) for runtime in runtimes)


def _late_etcd_certificates(run: Situation) -> bool:
    # The other etcd hosts copy every node's certificate from the first, in a play that issues none for workers.
    return (
        "Generate the etcd certificates beforehand" in run.kubespray.file("playbooks/scale.yml")
        and "gen_node_certs_True" in run.kubespray.text("etcd/tasks/gen_certs_script.yml")
        and _talks_to_etcd(run.variables)
        and not kubeadm_runs_etcd(run.variables)
        and run.variables.optional("cert_management", "script") == "script"
        and any(host in run.in_play for host in run.group("etcd")[1:])
    )


def _no_certificate_key(run: Situation) -> bool:
    return _certificates_not_uploaded(run) and not _has_certificate_key(run)


def _expired_upload(run: Situation) -> bool:
    return _certificates_not_uploaded(run) and _has_certificate_key(run)


def _fallback_ips(run: Situation) -> bool:
    if not (run.limited and limits_fallback_ips(run.kubespray)):
        return False
    outside = (run.variables_of(host) for host in run.group("kube_control_plane")[1:] if host not in run.in_play)
    proxied = run.variables.optional("loadbalancer_apiserver_localhost")
    return bool(proxied) and any("ip" not in each and "access_ip" not in each for each in outside)


def _certificates_not_uploaded(run: Situation) -> bool:
    tasks, variables = run.kubespray.text("kubernetes/kubeadm/tasks/main.yml"), run.variables
    by_crd = (
        "cilium_identity_allocation_mode" in tasks
        and variables.optional("kube_network_plugin") == "cilium"
        and variables.optional("cilium_identity_allocation_mode", "crd") == "crd"
    )
    return (
        "kubeadm_etcd_node.yml" in tasks
        and kubeadm_runs_etcd(variables)
        and _talks_to_etcd(variables)
        and not by_crd
        and any(host not in run.in_play for host in run.group("kube_control_plane")[:1])
    )


def _has_certificate_key(run: Situation) -> bool:
    """It is not worked out, as the usual value is a lookup that writes a file."""
    first = run.variables_of(run.group("kube_control_plane")[0])
    return "kubeadm_certificate_key" in run.variables or "kubeadm_certificate_key" in first


def _talks_to_etcd(variables: Variables) -> bool:
    plugin = variables.optional("kube_network_plugin")
    if plugin == "calico":
        return bool(variables.optional("calico_datastore") == "etcd")
    return plugin in ("flannel", "cilium") or bool(variables.optional("cilium_deploy_additionally"))


def kubeadm_runs_etcd(variables: Variables) -> bool:
    return variables.optional("etcd_deployment_type") == "kubeadm" or bool(variables.optional("etcd_kubeadm_enabled"))


_UPLOAD = "a worker's etcd client certificate needs an upload that scale.yml does only on the first control plane"
_WITH_FIRST = "add the first host of kube_control_plane to --limit"

DEFECTS = (
    Defect(
        "kubeadm_images_raw",
        _kubeadm_images,
        "downloads will fail on the undefined kubeadm_images_raw, which only a control-plane host in the play sets",
        "set skip_kubeadm_images: true",
        "08a7010e8",
    ),
    Defect(
        "no_proxy_split",
        _split_no_proxy,
        "the generated no_proxy reaches the runtime as single characters, so the cluster's own traffic takes the proxy",
        "set no_proxy yourself",
        "03d17fea9",
    ),
    Defect(
        "containerd_engine",
        _runtime_engine,
        "the template for containerd 1.x will fail on a runtime without `engine` and `root`, as the default one is",
        'use containerd 2, or give engine: "" and root: "" to containerd_runc_runtime and each additional runtime',
        "",
    ),
    Defect(
        "etcd_client_certs",
        _late_etcd_certificates,
        "the other etcd hosts will fail to copy the new worker's etcd client certificate, which is issued only later",
        "name only the new hosts in --limit",
        "a3e6e6620",
    ),
    Defect(
        "etcd_certificate_key",
        _no_certificate_key,
        f"{_UPLOAD}, which --limit leaves out, so kubeadm_certificate_key will be undefined",
        _WITH_FIRST,
        "",
    ),
    Defect(
        "etcd_certs_not_uploaded",
        _expired_upload,
        f"{_UPLOAD}, which --limit leaves out; this fails unless they were uploaded within the last two hours",
        _WITH_FIRST,
        "",
        Status.WARN,
    ),
    Defect(
        "fallback_ips",
        _fallback_ips,
        "the local API proxy cannot be configured, as --limit hides the addresses of all control planes but the first",
        "set ip for every host of kube_control_plane",
        "30e1878d2",
    ),
)
