# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which entries of the table a worker needs, as files and images."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ....module_utils._core.errors import InputError
from ....module_utils._http.model import Login
from ....module_utils._probes.artifacts.entries import checksum_from
from ....module_utils._probes.artifacts.model import File, Image, Puller
from ..._ansible.variables import Failure, flag
from ..pin_faults import Cause, Fault
from .checkout import Kubespray
from .faults import faults_of
from .table import Entry, Table
from .variables import HostVariables

_RUNTIME_ROLES = {"containerd": "containerd", "crio": "cri-o", "docker": "cri-dockerd"}
# The roles that add an OCI runtime: the variable that asks for each, and the engines that it is installed for.
_OCI_ROLES = {
    "kata-containers": ("kata_containers_enabled", ("containerd", "crio", "docker")),
    "gvisor": ("gvisor_enabled", ("containerd", "docker")),
    "crun": ("crun_enabled", ("containerd", "crio", "docker")),
    "youki": ("youki_enabled", ("crio",)),
}
# Without a pre-pull a node still needs these. What its DaemonSets need is read from the cluster.
_SANDBOX_AND_STATIC_PODS = ("pod_infra", "nginx", "haproxy")


@dataclass
class Downloads:
    files: list[File] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)
    """Those that the download role pulls."""
    late_images: list[Image] = field(default_factory=list)
    """Those that the runtime pulls after the join."""
    hidden_files: dict[str, Fault] = field(default_factory=dict)
    """By name, the files whose address a bad pin hides."""
    hidden_images: dict[str, Fault] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    """Those that harm only a download that is needed."""


def downloads_for(
    variables: HostVariables, table: Table, kubespray: Kubespray, *, all_groups: bool = False
) -> Downloads:
    """With `all_groups`, what download_delegate fetches for the whole cluster."""
    downloads = Downloads()
    groups = set(variables.group_names)
    skip = variables.skips_download_role
    pre_pull = not skip and variables.download_container
    own = set(_runtime_entries(variables, kubespray))
    for entry in table.entries.values():
        undecided = entry.fault_in("enabled", "container", "groups")
        listed = (entry.fields.get("enabled") or undecided) and (
            all_groups or groups.intersection(entry.fields.get("groups") or ())
        )
        if not entry.fields.get("container"):
            if entry.name in own or (listed and not skip):
                _add_file(downloads, entry, variables, kubespray)
        elif listed and (pre_pull or entry.name in _SANDBOX_AND_STATIC_PODS):
            _add_image(downloads, entry, variables, pre_pull=pre_pull)
    _add_kube_proxy(downloads, table, variables)
    return downloads


def _runtime_entries(variables: HostVariables, kubespray: Kubespray) -> Iterator[str]:
    """The runtime's roles fetch their own files, whatever `enabled`, `groups` and skip_downloads say."""
    if variables.installs_runtime:
        engine = variables.container_manager
        roles = [
            role for role, (switch, engines) in _OCI_ROLES.items() if getattr(variables, switch) and engine in engines
        ]
        for role in [*roles, _RUNTIME_ROLES[engine]]:
            yield from kubespray.features.downloads_of(f"container-engine/{role}")


def _add_file(downloads: Downloads, entry: Entry, variables: HostVariables, kubespray: Kubespray) -> None:
    if fault := entry.fault_in("enabled", "container", "url", "mirrors", "username", "password"):
        downloads.hidden_files[entry.name] = fault
        return
    fields = entry.fields
    head_first = kubespray.features.tries_mirrors_first
    downloads.files.append(
        File(
            entry.name,
            str(fields.get("url")),
            _checksum(downloads, entry, bare=kubespray.features.has_bare_checksums),
            str(fields.get("dest", "")),
            Login(str(fields["username"]), str(fields.get("password", ""))) if fields.get("username") else None,
            force_basic_auth=flag(fields.get("force_basic_auth")),
            validate_certs=variables.download_validate_certs,
            variable=entry.variable_of("url"),
            head_first=head_first,
            mirrors=tuple(map(str, fields.get("mirrors") or ())) if head_first else (),
        )
    )


def _checksum(downloads: Downloads, entry: Entry, *, bare: bool) -> str:
    key = "sha256" if bare else "checksum"
    value = entry.fields.get(key)
    # get_url also takes the address of a list of checksums.
    if value in (None, "") or re.match(r"(\w+:)?(https?|ftp|file)://", str(value)):
        return ""
    try:
        return checksum_from(f"sha256:{value}" if bare else str(value), entry.name)
    except InputError:
        form = "64 hex digits with no prefix" if bare else "sha256: and 64 hex digits"
        downloads.faults.append(Fault(Cause.BAD_CHECKSUM, entry.variable_of(key), detail=form, entry=entry.name))
        return ""


def _add_image(downloads: Downloads, entry: Entry, variables: HostVariables, *, pre_pull: bool) -> None:
    if fault := entry.fault_in("enabled", "repo", "tag", "sha256"):
        downloads.hidden_images[entry.name] = fault
        return
    repo, digest = entry.fields.get("repo"), entry.fields.get("sha256")
    image = Image(entry.name, f"{repo}:{entry.fields.get('tag')}", variable=entry.variable_of("repo"))
    if not pre_pull:
        downloads.late_images.append(replace(image, by_kubelet=entry.name != "pod_infra"))
        return
    downloads.images.append(
        replace(
            image,
            reference=f"{repo}@sha256:{digest}" if digest else image.reference,
            puller=_puller(variables),
            always_pull=variables.download_always_pull,
            by_kubelet=False,
        )
    )


def _puller(variables: HostVariables) -> Puller:
    if variables.container_manager != "containerd":
        return Puller.DAEMON
    return Puller.CTR if "/ctr " in str(variables.written("nerdctl_image_pull_command")) else Puller.CLIENT


def _add_kube_proxy(downloads: Downloads, table: Table, variables: HostVariables) -> None:
    """The table leaves it out for workers: only a control plane asks kubeadm for its list of images."""
    if not variables.kube_proxy_deployed:
        return
    name = "kubeadm_image_repo" if "kubeadm_image_repo" in variables else "kube_image_repo"
    repo, version = variables.attempt(name), variables.attempt("kube_version")
    faults = [fault for fault in table.faults if fault.variable == "kube_version" and fault.cause.misspelt]
    for variable, value in ((name, repo), ("kube_version", version)):
        if isinstance(value, Failure):
            faults += faults_of(variables, variable, variables.written(variable), value)
    if faults:
        downloads.faults += faults
        downloads.hidden_images["kube-proxy"] = faults[0]
        return
    reference = f"{repo}/kube-proxy:v{str(version).removeprefix('v')}"
    downloads.late_images.append(Image("kube-proxy", reference, variable=name))
