#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: artifact_check
short_description: Check that a host can fetch files and pull images
version_added: 1.0.0
description:
  - Asks for the first bytes of each file as M(ansible.builtin.get_url) would, with the same proxy rules, CA store and
    logins.
  - Follows each image from its tag to a layer for the host's architecture, by the mirrors, certificates, logins and
    proxy of the containerd, CRI-O or Docker that runs on the host. An image that the runtime has already passes.
  - Where systemd runs no runtime, it takes the route of a containerd that reads C(/etc/containerd/certs.d).
  - With O(registry_mirrors), O(plain_http) or O(registry_auth), it takes the route of a containerd that has those
    settings and no others. The host's runtime and the images that it has then do not count.
  - All are probed at once, and nothing is written to the host.
author: The scaleguard.kube contributors (!UNKNOWN)
extends_documentation_fragment:
  - scaleguard.kube._findings
options:
  files:
    description:
      - Each is an HTTP or HTTPS URL, or a dictionary with C(url) and C(checksum), such as V(sha256:9f86d0...).
      - A login comes from the URL or from C(~/.netrc), and does not follow a redirect to another server.
    type: list
    elements: raw
    default: []
  images:
    description: Image references, such as V(registry.k8s.io/pause:3.10).
    type: list
    elements: str
    default: []
  registry_mirrors:
    description:
      - The mirrors of each registry. It takes kubespray's C(containerd_registries_mirrors) as it is.
    type: list
    elements: dict
    default: []
    version_added: 1.1.0
    suboptions:
      prefix:
        description: The registry, as images name it, such as V(docker.io). V(_default) stands for all others.
        type: str
        required: true
      server:
        description: The URL that is asked after the mirrors. By default, the registry itself.
        type: str
      mirrors:
        description: They are asked in this order.
        type: list
        elements: dict
        default: []
        suboptions:
          host:
            description: The mirror's URL, such as V(http://mirror.example:5000).
            type: str
            required: true
          capabilities:
            description: What it may be asked for. A tag needs both V(pull) and V(resolve).
            type: list
            elements: str
            choices: [pull, resolve, push, referrers]
            default: [pull, resolve]
          skip_verify:
            description: Whether any certificate is accepted.
            type: bool
          override_path:
            description: Whether the URL's path is the whole way to the API, so that C(/v2) is not added.
            type: bool
            default: false
          ca:
            description: Files of CA certificates on the host.
            type: list
            elements: path
            default: []
          client:
            description: Pairs of files on the host, each of a client certificate and its key.
            type: list
            elements: list
            default: []
          header:
            description: Headers to send, by name.
            type: dict
            default: {}
  plain_http:
    description: The registries and mirrors that speak HTTP without TLS, such as V(mirror.example:5000).
    type: list
    elements: str
    default: []
    version_added: 1.1.0
  registry_auth:
    description: Logins for registries and mirrors.
    type: list
    elements: dict
    default: []
    version_added: 1.1.0
    suboptions:
      registry:
        description: The server that is asked, as C(HOST) or C(HOST:PORT).
        type: str
        required: true
      username:
        description: The user.
        type: str
        required: true
      password:
        description: The password or token.
        type: str
        required: true
  architecture:
    description: The architecture that images must have, such as V(amd64) or V(arm64). By default, the host's.
    type: str
  verify_checksums:
    description: Whether to stream each file that has a checksum, and compare it. Nothing is stored.
    type: bool
    default: false
  validate_certs:
    description: Whether the certificates of file servers are verified. For images, the runtime's settings decide.
    type: bool
    default: true
  http_proxy:
    description:
      - The proxy for HTTP URLs. By default, that of the module's environment. An empty string is no proxy.
      - Prefer this to the task keyword C(environment), whose passwords Ansible prints at C(-vvv).
      - Like O(https_proxy), O(no_proxy) and O(ssl_cert_file), it does not apply to images that take the route of a
        running runtime.
    type: str
  https_proxy:
    description: The proxy for HTTPS URLs. By default, that of the module's environment. An empty string is no proxy.
    type: str
  no_proxy:
    description: Hosts and domains to reach without a proxy, separated by commas. By default, the environment's.
    type: str
  ssl_cert_file:
    description: A file of CA certificates on the host, with the effect of E(SSL_CERT_FILE).
    type: path
notes:
  - Run it as root to check images on a host that has a runtime. Without that, their findings are V(unknown).
  - It ends within three times O(timeout), and within 33 times with O(verify_checksums).
seealso:
  - module: ansible.builtin.get_url
"""

EXAMPLES = r"""
- name: Stop early if the mirror lacks something
  scaleguard.kube.artifact_check:
    files:
      - https://mirror.example/release/v1.34.3/bin/linux/amd64/kubelet
    images:
      - registry.k8s.io/kube-proxy:v1.34.3
      - registry.k8s.io/pause:3.10
  become: true

- name: Compare a file with its checksum, through a proxy
  scaleguard.kube.artifact_check:
    files:
      - url: https://mirror.example/runc.amd64
        checksum: "sha256:{{ runc_sha256 }}"
    verify_checksums: true
    https_proxy: "http://deploy:{{ proxy_password }}@proxy.example:3128"

- name: Ask a mirror from a host that has no runtime yet
  scaleguard.kube.artifact_check:
    images:
      - registry.k8s.io/pause:3.10
      - mirror.example:5000/site/agent:1.2
    registry_mirrors:
      - prefix: registry.k8s.io
        mirrors:
          - host: http://mirror.example:5000
    plain_http:
      - mirror.example:5000

- name: Find the images that have no arm64 build
  scaleguard.kube.artifact_check:
    images: "{{ platform_images }}"
    architecture: arm64
    fail_on_findings: false
  register: arm64

- name: List them
  ansible.builtin.debug:
    msg: "{{ arm64.findings | selectattr('cause', 'eq', 'architecture') | map(attribute='subject') }}"
"""

RETURN = r"""
findings:
  description: One for each file, checksum and image, and one V(skip) for a check that had nothing to do.
  returned: unless an option is invalid
  type: list
  elements: dict
  contains:
    check:
      description: The id of the check.
      type: str
      choices: [artifact.file, artifact.checksum, artifact.image]
    status:
      description: The outcome. V(unknown) is what was tried and gave no answer.
      type: str
      choices: [pass, warn, fail, unknown, skip]
    cause:
      description: A stable word for why it did not pass, such as V(dns), V(tls), V(auth) or V(architecture).
      type: str
      sample: not_found
    subject:
      description: The last part of the URL, or of the image's name.
      type: str
      sample: kubelet
    message:
      description: What was seen, and where.
      type: str
      sample: "kubelet: 404 from https://mirror.example/release/v1.34.3/bin/linux/amd64/kubelet"
    fix:
      description: What to do about it.
      type: str
      sample: put the amd64 build on the mirror, or correct the option files
    root:
      description: A sentence that is the same in all the findings that share one cause. Otherwise empty.
      type: str
      sample: mirror.example did not answer in 10 s
    evidence:
      description: Details, whose keys may change between releases.
      type: dict
      sample: {"server": "mirror.example", "http_status": 404}
    hosts:
      description: Empty, as the findings are about the host that ran the task.
      type: list
      elements: str
"""

import os
from dataclasses import fields, replace

from ..module_utils._checks.artifact import judge_artifacts
from ..module_utils._core.durations import parse_timeout
from ..module_utils._core.findings import Finding
from ..module_utils._core.module import Module, findings_spec
from ..module_utils._http.model import Environment
from ..module_utils._http.proxies import environment_of
from ..module_utils._probes.artifacts.entries import file_from, image_from
from ..module_utils._probes.artifacts.model import Artifacts
from ..module_utils._probes.artifacts.options import runtime_from
from ..module_utils._probes.artifacts.probe import probe_artifacts


def examine(module: Module) -> list[Finding]:
    options = module.params
    given = {field.name: options[field.name] for field in fields(Environment) if options.get(field.name) is not None}
    files = (file_from(entry, "the option files") for entry in options["files"])
    images = (image_from(entry, "the option images") for entry in options["images"])
    for_images = replace(environment_of(os.environ, go=True), **given)
    runtime = runtime_from(options["registry_mirrors"], options["plain_http"], options["registry_auth"], for_images)
    artifacts = Artifacts(
        architecture=options["architecture"] or "",
        files=tuple(replace(file, validate_certs=options["validate_certs"]) for file in files),
        images=tuple(replace(image, always_pull=bool(runtime), by_kubelet=not runtime) for image in images),
        file_environment=replace(environment_of(os.environ, go=False), **given),
        client_environment=for_images,
        runtime=runtime,
        by_options=True,
    )
    timeout = parse_timeout(options["timeout"], "timeout")
    observation = probe_artifacts(artifacts, timeout=timeout, verify_checksums=options["verify_checksums"])
    return judge_artifacts(artifacts, observation)


def main() -> None:
    mirror = {
        "host": {"type": "str", "required": True},
        "capabilities": {
            "type": "list",
            "elements": "str",
            "choices": ["pull", "resolve", "push", "referrers"],
            "default": ["pull", "resolve"],
        },
        "skip_verify": {"type": "bool"},
        "override_path": {"type": "bool", "default": False},
        "ca": {"type": "list", "elements": "path", "default": []},
        "client": {"type": "list", "elements": "list", "default": []},
        "header": {"type": "dict", "default": {}},
    }
    registry = {
        "prefix": {"type": "str", "required": True},
        "server": {"type": "str"},
        "mirrors": {"type": "list", "elements": "dict", "default": [], "options": mirror},
    }
    login = {
        "registry": {"type": "str", "required": True},
        "username": {"type": "str", "required": True},
        "password": {"type": "str", "required": True, "no_log": False},
    }
    module = Module(
        {
            **findings_spec(),
            "files": {"type": "list", "elements": "raw", "default": []},
            "images": {"type": "list", "elements": "str", "default": []},
            "registry_mirrors": {"type": "list", "elements": "dict", "default": [], "options": registry},
            "plain_http": {"type": "list", "elements": "str", "default": []},
            "registry_auth": {"type": "list", "elements": "dict", "default": [], "options": login},
            "architecture": {"type": "str"},
            "verify_checksums": {"type": "bool", "default": False},
            "validate_certs": {"type": "bool", "default": True},
            "http_proxy": {"type": "str"},
            "https_proxy": {"type": "str"},
            "no_proxy": {"type": "str"},
            "ssl_cert_file": {"type": "path"},
        }
    )
    module.conclude(lambda: examine(module))


if __name__ == "__main__":
    main()
