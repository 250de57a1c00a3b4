#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_wait
short_description: Wait until nodes are registered and Ready, or say where each one stopped
version_added: 1.0.0
description:
  - Waits until each expected node exists, is Ready and has been for a moment, renews its lease, and reports no
    pressure. A node that never appears is a failure.
  - It watches all nodes at once, under one deadline, and retries until a restarting API server is back.
  - It stops waiting for a node whose certificate request has just been denied.
author: The scaleguard.kube contributors (!UNKNOWN)
extends_documentation_fragment:
  - scaleguard.kube._findings
  - scaleguard.kube._cluster
options:
  names:
    description: The names of the Nodes. Give either these, or O(selector) and O(count).
    type: list
    elements: str
  selector:
    description: A label selector, such as V(pool=gpu). Each match must be Ready, unless it is being deleted.
    type: str
  count:
    description: How many nodes must match O(selector), at least. Required with it.
    type: int
  ready_timeout:
    description: How long to wait for all nodes together, such as V(90), V(90s) or V(5m).
    type: str
    default: 5m
  settle_time:
    description: How long a node must have been Ready.
    type: str
    default: 5s
notes:
  - A module prints nothing until it ends. The role P(scaleguard.kube.post_scale#role) shows progress, checks that a
    Ready node can be used, and reads the journals of hosts that fail.
"""

EXAMPLES = r"""
- name: Wait for the play's hosts, through a control-plane host
  scaleguard.kube.node_wait:
    names: "{{ ansible_play_hosts }}"
  delegate_to: "{{ groups.kube_control_plane | first }}"
  run_once: true
  become: true

- name: Wait from the controller for a pool to have six nodes
  scaleguard.kube.node_wait:
    kubeconfig: ~/.kube/prod
    selector: pool=gpu
    count: 6
    ready_timeout: 15m
  delegate_to: localhost
"""

RETURN = r"""
findings:
  description:
    - The findings of C(node.registered) and C(node.ready), and of C(cluster.health) if the cluster cannot be read.
    - Each has C(check), C(status), C(cause), C(subject), C(message), C(fix), C(root), C(evidence) and C(hosts), as
      those of M(scaleguard.kube.artifact_check) do. Here C(hosts) holds the node's name.
  returned: unless an option is invalid
  type: list
  elements: dict
  sample:
    - check: node.ready
      status: fail
      cause: no_cni_config
      hosts: [worker6]
      message: "worker6: NotReady, as the node has no CNI configuration"
nodes:
  description:
    - The stage of each expected node, which is V(done) for one that is Ready. Empty if the cluster cannot be read.
  returned: unless an option is invalid
  type: dict
  sample: {worker5: done, worker6: not_ready, worker7: absent}
"""

from dataclasses import replace
from typing import Any, Iterator, Mapping

from ..module_utils._checks.arrival import Clues, ready, registered
from ..module_utils._checks.reading import explain
from ..module_utils._core.durations import parse_duration, parse_timeout
from ..module_utils._core.errors import InputError
from ..module_utils._core.findings import Finding
from ..module_utils._core.module import Module, findings_spec
from ..module_utils._kube.access import access_spec, connect
from ..module_utils._kube.api import ApiError, Failure
from ..module_utils._kube.arrival.model import Arrivals, Expected
from ..module_utils._kube.arrival.stages import Stage, stage_of
from ..module_utils._kube.arrival.wait import WaitQuestion, wait_for_nodes
from ..module_utils._kube.events import read_warnings


def expected_by(options: Mapping[str, Any]) -> Expected:
    names = tuple(dict.fromkeys(name.strip().lower() for name in options["names"] or ()))
    selector, count = (options["selector"] or "").strip(), options["count"] or 0
    if not ((names and all(names)) or (selector and count > 0)):
        raise InputError("no node is expected; give names, or a selector and a count above 0")
    return Expected(names, selector, count, settle_time=parse_duration(options["settle_time"], "settle_time"))


def observe(options: Mapping[str, Any], expected: Expected) -> tuple[Arrivals, dict[str, tuple[str, ...]]] | Failure:
    question = WaitQuestion(expected, parse_timeout(options["ready_timeout"], "ready_timeout"))
    try:
        with connect(options) as api:
            seen = wait_for_nodes(api, question)
            late = [name for name in seen.nodes if stage_of(name, seen, expected) is not Stage.DONE]
            return seen.outage or (seen, read_warnings(api, late))
    except ApiError as error:
        return error.failure


def judge(seen: Arrivals, expected: Expected, warnings: Mapping[str, tuple[str, ...]]) -> Iterator[Finding]:
    if expected.count:
        yield from registered(None, seen, expected, Clues())
    for name in seen.names(expected):
        clues = Clues(events=warnings.get(name, ()))
        findings = registered(name, seen, expected, clues)
        findings += ready(seen.nodes[name], seen, expected, clues) if name in seen.nodes else []
        # Without a root, the task's message has a line for each node.
        yield from (replace(each, hosts=(name,), message=f"{name}: {each.message}", root="") for each in findings)


def main() -> None:
    module = Module(
        {
            **findings_spec(),
            **access_spec(),
            "names": {"type": "list", "elements": "str"},
            "selector": {"type": "str"},
            "count": {"type": "int"},
            "ready_timeout": {"type": "str", "default": "5m"},
            "settle_time": {"type": "str", "default": "5s"},
        },
        required_by={"context": "kubeconfig"},
        required_one_of=[("names", "selector")],
        required_together=[("selector", "count")],
        mutually_exclusive=[("names", "selector")],
    )
    expected = module.attempt(lambda: expected_by(module.params))
    module.names = set(expected.names)
    observed = module.attempt(lambda: observe(module.params, expected))
    if isinstance(observed, Failure):
        down = explain(module.params, observed)
        module.conclude(lambda: (down, registered.declared.blocked(down), ready.declared.blocked(down)), nodes={})
    seen, warnings = observed
    module.names |= set(seen.nodes)
    stages = {name: stage_of(name, seen, expected).name.lower() for name in seen.names(expected)}
    module.conclude(lambda: judge(seen, expected, warnings), nodes=stages)


if __name__ == "__main__":
    main()
