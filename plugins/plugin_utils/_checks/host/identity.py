# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a new host can be told from every other machine of the cluster."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem
from ....module_utils._core.wording import some
from ....module_utils._kube.arrival.quarantine import TAINT_KEY
from ....module_utils._kube.nodes import OUT_OF_SERVICE, Node
from ..._engine.checks import check, part_of
from ..._engine.inputs import Host
from ..._engine.settings import Settings
from ..._inputs.pre_scale.machines import BlankWithoutPython, KnownMachines, Machine
from ..._inputs.run import HostSettings
from ..remove._wording import FOR_A_DEAD_HOST

_MARKS = {
    "machine_id": ("machine-id", "remove /etc/machine-id on the clone, run systemd-machine-id-setup, and reboot"),
    "product_uuid": ("product UUID", "give the cloned machine a new UUID in the hypervisor"),
    "mac": ("MAC address", "give the cloned interface a new MAC address"),
}


@check(
    "host.identity",
    "The node name is unique, and the host is no clone of another.",
    fix="Give the host its own name or `kube_override_hostname`, and a clone a new machine-id, UUID and MAC address. "
    "Delete the old Node of a rebuilt host.",
)
def identity(machine: Machine, known: KnownMachines, settings: HostSettings) -> Iterator[Finding]:
    return or_else(
        passed("the node name and the machine's identifiers are unique"),
        _name(machine, known, settings),
        _marks(machine, known),
    )


def _name(machine: Machine, known: KnownMachines, settings: Settings) -> Iterator[Finding]:
    name, node = machine.node_name, known.nodes.get(machine.node_name)
    rename = "give each host its own inventory name or kube_override_hostname"
    if len(hosts := known.hosts[name]) > 1:
        yield problem(
            Status.FAIL, "duplicate_name", f"{some(hosts)} would all be the Node {name}", fix=rename, subject=name
        )
    elif node and node.ready and not machine.has_joined:
        message = f"a Ready Node is named {name} already, and kubeadm refuses to join under its name"
        fix = f"{rename}; if the host was rebuilt, `kubectl delete node {name}`"
        yield problem(Status.FAIL, "name_taken", message, fix=fix, subject=name)
    elif node and not machine.has_joined:
        yield _stale(machine.host, node, settings)
    elif (
        node
        and node.ready
        and node.addresses
        and machine.addresses
        and set(node.addresses).isdisjoint(machine.addresses)
    ):
        message = (
            f"the Node {name} is Ready at {node.addresses[0]}, which is not this host; two kubelets would share it"
        )
        yield problem(Status.FAIL, "name_taken", message, fix=f"reset this clone, and {rename}", subject=name)


@part_of(identity)
def stale_without_python(host: Host, blank: BlankWithoutPython, settings: HostSettings) -> Iterator[Finding]:
    yield _stale(host, blank.node, settings)


def _stale(host: str, node: Node, settings: Settings) -> Finding:
    """A kubelet takes over the Node of its name as it is."""
    closed = "cordoned" if node.cordoned else f"tainted {OUT_OF_SERVICE}" if OUT_OF_SERVICE in node.taints else ""
    effect = (
        f"it is {closed}, so no pod would run on the host" if closed else "the host would inherit its labels and pods"
    )
    escapes = settings.quarantine and TAINT_KEY not in node.taints
    effect += ", and could not register in quarantine" if escapes and not closed else ""
    message = f"the host is blank, but the old Node {node.name} still exists and is not Ready; {effect}"
    fix = (
        f"first run scaleguard.kube.remove_node -e node={host} {FOR_A_DEAD_HOST}, "
        f"or `kubectl delete node {node.name}`; see docs/replace.md"
    )
    status = Status.FAIL if closed or escapes else Status.WARN
    return problem(status, "stale_node", message, fix=fix, subject=node.name)


def _marks(machine: Machine, known: KnownMachines) -> Iterator[Finding]:
    for cause, value in machine.marks.items():
        if value and len(bearers := known.bearers[cause, value]) > 1:
            words, fix = _MARKS[cause]
            message = f"{some(sorted(bearers))} have the same {words}, as clones do"
            yield problem(Status.WARN, cause, message, fix=fix, subject=words)
