#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: token_check
short_description: Check that a bootstrap token will let a node join
version_added: 1.0.0
description:
  - Follows a kubeadm bootstrap token from its form to its Secret, its lifetime by the API server's clock and its
    signature in C(cluster-info), then logs in with it from the host that runs the module.
  - With or without a token, it checks the bootstrap group's rights and the controller manager that signs.
  - The token is sent only to a server whose certificate was verified against the cluster's CA.
author: The scaleguard.kube contributors (!UNKNOWN)
extends_documentation_fragment:
  - scaleguard.kube._findings
  - scaleguard.kube._cluster
options:
  token:
    description: The token, as in C(kubeadm join --token). Without it, the checks that need one are skipped.
    type: str
  min_lifetime:
    description: How long the token must still live, such as V(90), V(90s) or V(30m).
    type: str
    default: 30m
  file_discovery:
    description: Whether the node finds the cluster by a file, so that the token needs no signature.
    type: bool
    default: false
notes:
  - With O(kubeconfig), it needs the rights that the collection's C(docs/security.md) lists for C(pre_scale).
seealso:
  - module: scaleguard.kube.version_check
  - module: scaleguard.kube.node_wait
"""

EXAMPLES = r"""
- name: Check the token on a control-plane host
  scaleguard.kube.token_check:
    token: "{{ kubeadm_token }}"
    min_lifetime: 1h
  delegate_to: "{{ groups.kube_control_plane | first }}"
  run_once: true
  become: true

- name: Check from the controller that a new token would work, and only report
  scaleguard.kube.token_check:
    kubeconfig: ~/.kube/prod
    fail_on_findings: false
  delegate_to: localhost
  register: machinery
"""

RETURN = r"""
findings:
  description:
    - The findings of the checks C(token.*), and of C(cluster.health) if the cluster cannot be read.
    - Each has C(check), C(status), C(cause), C(subject), C(message), C(fix), C(root), C(evidence) and C(hosts), as
      those of M(scaleguard.kube.artifact_check) do.
  returned: unless an option is invalid
  type: list
  elements: dict
  sample:
    - check: token.lifetime
      status: fail
      cause: expires_soon
      subject: 7f3k2a
      message: token 7f3k2a expires in 4 min, sooner than the 30 min required
"""

from typing import Any, Iterator, Mapping

from ..module_utils._checks import network, token
from ..module_utils._checks.reading import read_or_explain
from ..module_utils._core.durations import parse_duration, parse_timeout
from ..module_utils._core.findings import Finding
from ..module_utils._core.module import Module, findings_spec
from ..module_utils._kube.access import access_spec
from ..module_utils._kube.state import ClusterQuestion, ClusterState
from ..module_utils._kube.tokens import parse_token
from ..module_utils._probes.join.api_probes import plan_api_probes
from ..module_utils._probes.join.model import Join
from ..module_utils._probes.join.probe import JoinQuestion, probe_join

_PARTS = ("cluster_info", "tokens", "denied", "signatures", "controller_manager")


def judge(options: Mapping[str, Any]) -> Iterator[Finding]:
    text, by_file = options["token"], options["file_discovery"]
    minimum, given = parse_duration(options["min_lifetime"], "min_lifetime"), parse_token(text or "")
    cluster = read_or_explain(options, ClusterQuestion((given,) if given else (), _PARTS))
    if not isinstance(cluster, ClusterState):
        yield from token.well_formed(text) if text is not None else ()
        yield cluster
        yield from (check.declared.blocked(cluster) for check in (token.rights, token.signer))
        return
    if text is None:
        yield from (
            check.skipped("no_token", "no token was given") for check in (*token.TOKEN_CHAIN, network.login.declared)
        )
    else:
        chain = token.judge_token(text, cluster, min_lifetime=minimum, file_discovery=by_file)
        yield from chain
        obstacle = token.broken_link(chain) or network.no_way_in(cluster)
        if obstacle:
            yield network.login.declared.blocked(obstacle)
        else:
            api_probes = plan_api_probes(Join(), cluster.cluster_info, given)
            outcomes = probe_join(
                JoinQuestion(cluster.cluster_info.ca, api_probes), parse_timeout(options["timeout"], "timeout")
            )
            yield from network.login(api_probes, outcomes)
    yield from token.rights(cluster)
    yield from token.signer(cluster, file_discovery=by_file)


def main() -> None:
    module = Module(
        {
            **findings_spec(),
            **access_spec(),
            "token": {"type": "str", "no_log": False},  # Module hides it, without masking by value
            "min_lifetime": {"type": "str", "default": "30m"},
            "file_discovery": {"type": "bool", "default": False},
        },
        required_by={"context": "kubeconfig"},
    )
    module.conclude(lambda: judge(module.params))


if __name__ == "__main__":
    main()
