# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Kubespray's known defects. Each is found by the rehearsal or by its structure, so forks are judged rightly."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from ....module_utils._core.findings import Status
from ..rehearsal.model import Failure
from ..rehearsal.values import UNDEFINED
from .checkout import Kubespray
from .proxies import generates_no_proxy
from .variables import HostVariables


@dataclass(frozen=True)
class Situation:
    """One new host, in the run that adds it."""

    kubespray: Kubespray
    variables: HostVariables
    variables_of: Callable[[str], HostVariables]
    group: Callable[[str], Sequence[str]]
    in_play: Collection[str]


@dataclass(frozen=True)
class Defect:
    cause: str
    effect: str
    workaround: str
    upstream: str
    """The commit that fixes it; empty while there is none."""
    status: Status = Status.FAIL
    unset: tuple[str, ...] = ()
    """How what is not set begins, in a failure of the rehearsal that is this defect."""
    strikes: Callable[[Situation], bool] | None = None
    """For one that does its harm without a failure that the rehearsal can see."""

    @property
    def fix(self) -> str:
        update = f"or use a kubespray that has commit {self.upstream}" if self.upstream else "no upstream fix is known"
        return f"{self.workaround}; {update}"


def _split_no_proxy(run: Situation) -> bool:
    splits = run.kubespray.features.splits_no_proxy
    return bool(splits and generates_no_proxy(run.variables) and run.variables.installs_runtime)


def _late_etcd_certificates(run: Situation) -> bool:
    return (
        run.kubespray.features.copies_etcd_certificates_early
        and _talks_to_etcd(run.variables)
        and not kubeadm_runs_etcd(run.variables)
        and run.variables.cert_management == "script"
        and any(host in run.in_play for host in run.group("etcd")[1:])
    )


def _expired_upload(run: Situation) -> bool:
    return _certificates_not_uploaded(run) and _has_certificate_key(run)


def _certificates_not_uploaded(run: Situation) -> bool:
    task, variables = run.kubespray.features.etcd_certificate_task, run.variables
    by_crd = (
        "cilium_identity_allocation_mode" in (task or ())
        and variables.kube_network_plugin == "cilium"
        and variables.cilium_identity_allocation_mode == "crd"
    )
    return (
        task is not None
        and kubeadm_runs_etcd(variables)
        and _talks_to_etcd(variables)
        and not by_crd
        and any(host not in run.in_play for host in run.group("kube_control_plane")[:1])
    )


def _has_certificate_key(run: Situation) -> bool:
    """It is not worked out, as the usual value is a lookup that writes a file."""
    first = run.variables_of(run.group("kube_control_plane")[0])
    return "kubeadm_certificate_key" in run.variables or "kubeadm_certificate_key" in first


def _talks_to_etcd(variables: HostVariables) -> bool:
    plugin = variables.kube_network_plugin
    if plugin == "calico":
        return bool(variables.calico_datastore == "etcd")
    return plugin in ("flannel", "cilium") or variables.cilium_deploy_additionally


def kubeadm_runs_etcd(variables: HostVariables) -> bool:
    return variables.etcd_deployment_type == "kubeadm" or variables.etcd_kubeadm_enabled


_UPLOAD = "a worker's etcd client certificate needs an upload that scale.yml does only on the first control plane"
_WITH_FIRST = "add the first host of kube_control_plane to --limit"

DEFECTS = (
    Defect(
        "kubeadm_images_raw",
        "downloads will fail on the undefined kubeadm_images_raw, which only a control-plane host in the play sets",
        "set skip_kubeadm_images: true",
        "08a7010e8",
        unset=("kubeadm_images_raw",),
    ),
    Defect(
        "no_proxy_split",
        "the generated no_proxy reaches the runtime as single characters, so the cluster's own traffic takes the proxy",
        "set no_proxy yourself",
        "03d17fea9",
        strikes=_split_no_proxy,
    ),
    Defect(
        "containerd_engine",
        "the template for containerd 1.x will fail on a runtime without `engine` and `root`, as the default one is",
        'use containerd 2, or give engine: "" and root: "" to containerd_runc_runtime and each additional runtime',
        "",
        unset=("runtime.engine", "runtime.root"),
    ),
    Defect(
        "etcd_client_certs",
        "the other etcd hosts will fail to copy the new worker's etcd client certificate, which is issued only later",
        "name only the new hosts in --limit",
        "a3e6e6620",
        strikes=_late_etcd_certificates,
    ),
    Defect(
        "etcd_certificate_key",
        f"{_UPLOAD}, which --limit leaves out, so kubeadm_certificate_key will be undefined",
        _WITH_FIRST,
        "",
        unset=("kubeadm_certificate_key",),
    ),
    Defect(
        "etcd_certs_not_uploaded",
        f"{_UPLOAD}, which --limit leaves out; this fails unless they were uploaded within the last two hours",
        _WITH_FIRST,
        "",
        Status.WARN,
        strikes=_expired_upload,
    ),
    Defect(
        "fallback_ips",
        "--limit hides the addresses of all other hosts but the first control plane, and a task needs them",
        "set ip for every host of kube_control_plane, and with a proxy for every host",
        "30e1878d2",
        unset=("fallback_ips[",),
    ),
)


def defect_of(failure: Failure) -> Defect | None:
    return (
        next((each for each in DEFECTS if failure.fault.name.startswith(each.unset)), None)
        if failure.fault.cause == UNDEFINED
        else None
    )
