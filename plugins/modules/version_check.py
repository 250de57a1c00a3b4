#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: version_check
short_description: Check that a new node's versions fit the cluster and the host
version_added: 1.0.0
description:
  - Compares the versions that a new node will get with the skew policy and with what the cluster runs.
  - With O(check_host), it also checks the cgroups, kernel and installed programs of the host that runs the module.
  - Whether kubespray's checksum tables know the versions is checked by the role P(scaleguard.kube.pre_scale#role).
author: The scaleguard.kube contributors (!UNKNOWN)
extends_documentation_fragment:
  - scaleguard.kube._findings
  - scaleguard.kube._cluster
options:
  kube_version:
    description: The version of the new node's kubeadm and kubelet, in three parts, such as V(1.34.3) or V(v1.34.3).
    type: str
    required: true
  runtime:
    description: The new node's container runtime.
    type: str
    choices: [containerd, crio, docker]
    default: containerd
  runtime_version:
    description: The version of O(runtime) that will be installed, in three parts. Without it, the installed one stays.
    type: str
  api_server_versions:
    description:
      - The versions of the API servers. With them the cluster is not read, so a new host needs no kubectl.
      - Not together with O(kubeconfig).
    type: list
    elements: str
  check_host:
    description: Whether the host that runs the module is the new host.
    type: bool
    default: false
  allow_cgroup_v1:
    description: Whether the kubelet has C(failCgroupV1) off, and kubeadm ignores C(SystemVerification).
    type: bool
    default: false
seealso:
  - module: scaleguard.kube.artifact_check
  - module: scaleguard.kube.token_check
"""

EXAMPLES = r"""
- name: Check the pins against the cluster
  scaleguard.kube.version_check:
    kube_version: 1.34.3
    runtime_version: 2.2.3
  delegate_to: "{{ groups.kube_control_plane | first }}"
  run_once: true
  become: true

- name: Check a host on which kubeadm and the kubelet are installed
  scaleguard.kube.version_check:
    kube_version: 1.34.3
    api_server_versions: [1.34.3]
    check_host: true
"""

RETURN = r"""
findings:
  description:
    - The findings of C(version.skew) and C(version.drift), and with O(check_host) of C(version.installed) and
      C(version.platform). If the cluster cannot be read, C(cluster.health) says why.
    - Each has C(check), C(status), C(cause), C(subject), C(message), C(fix), C(root), C(evidence) and C(hosts), as
      those of M(scaleguard.kube.artifact_check) do.
  returned: unless an option is invalid
  type: list
  elements: dict
  sample:
    - check: version.skew
      status: pass
      subject: kube_version
      message: kube_version 1.34.3 fits the API server (1.34.3)
"""

import re
from typing import Iterator

from ..module_utils._checks import platform, version
from ..module_utils._checks.reading import read_or_explain
from ..module_utils._core.durations import parse_timeout
from ..module_utils._core.errors import InputError
from ..module_utils._core.findings import Finding
from ..module_utils._core.module import Module, findings_spec
from ..module_utils._core.pins import Pins
from ..module_utils._kube.access import access_spec
from ..module_utils._kube.state import ClusterQuestion, ClusterState
from ..module_utils._probes.host.platform import read_platform


def whole_version(text: str, name: str) -> str:
    """Three parts are asked for, since YAML reads 1.30 as the number 1.3."""
    if not re.fullmatch(r"v?\d+\.\d+\.\d+([-+]\S+)?", text.strip()):
        raise InputError(f"{name} is '{text}'; expected a version with three parts, such as 1.34.3")
    return text.strip()


def judge(module: Module) -> Iterator[Finding]:
    options = module.params
    pins = Pins(
        kube_version=whole_version(options["kube_version"], "kube_version"),
        runtime=options["runtime"],
        runtime_version=whole_version(options["runtime_version"], "runtime_version")
        if options["runtime_version"]
        else "",
        installs_runtime=bool(options["runtime_version"]),
        fail_cgroup_v1=not options["allow_cgroup_v1"],
        ignored_preflight_errors=("SystemVerification",) if options["allow_cgroup_v1"] else (),
    )
    given = tuple(whole_version(each, "api_server_versions") for each in options["api_server_versions"] or ())
    if options["check_host"]:
        host = read_platform("", parse_timeout(options["timeout"], "timeout"))
        pins = platform.as_it_will_be(pins, host)
        yield from platform.installed(pins, host)
        yield from platform.platform(pins, host)
    question = ClusterQuestion(parts=("api_servers", "nodes", "daemonsets"))
    cluster = ClusterState(api_servers=given) if given else read_or_explain(options, question)
    if isinstance(cluster, ClusterState):
        module.names = {node.name for node in cluster.nodes}
        yield from version.skew(pins, cluster)
        yield from version.drift(pins, cluster)
    else:
        yield cluster
        yield from (check.declared.blocked(cluster) for check in (version.skew, version.drift))


def main() -> None:
    module = Module(
        {
            **findings_spec(),
            **access_spec(),
            "kube_version": {"type": "str", "required": True},
            "runtime": {"type": "str", "choices": ["containerd", "crio", "docker"], "default": "containerd"},
            "runtime_version": {"type": "str"},
            "api_server_versions": {"type": "list", "elements": "str"},
            "check_host": {"type": "bool", "default": False},
            "allow_cgroup_v1": {"type": "bool", "default": False},
        },
        required_by={"context": "kubeconfig"},
        mutually_exclusive=[("api_server_versions", "kubeconfig")],
    )
    module.conclude(lambda: judge(module))


if __name__ == "__main__":
    main()
