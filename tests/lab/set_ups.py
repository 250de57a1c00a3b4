"""Judges an inventory and a kubespray inside this process. Hosts and Nodes are given as data, and nothing is run."""

from __future__ import annotations

import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ansible.cli import CLI
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.play import Play
from ansible.vars.manager import VariableManager

from ansible_collections.scaleguard.kube.plugins.module_utils._core.findings import Status
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.nodes import Node
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.settings import LiveSettings
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.state import ClusterState
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.facts import HostFacts
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.platform import Platform
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.state import HostState
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.storage import Volume
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.system import ModuleState, System
from ansible_collections.scaleguard.kube.plugins.plugin_utils._ansible.inventory import Inventory
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.engine import Engine
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.inputs import Each
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.remote import Unreachable
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.cluster import ClusterAccess, ControlPlaneHealth
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.checksums import Probe
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.cluster import Reading
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.hosts import Candidates
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.peers import Peers
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.run import Run
from tests.lab.plans import write_yaml
from tests.lab.state import STAND_IN

Plain = dict[str, Any]

_NO_ANSWER = Unreachable("timeout", "no answer within 20 s")
_HEALTHY = HostState(
    System(memory_mb=4096, modules=defaultdict(lambda: ModuleState.PRESENT), cpus=2),
    volumes=defaultdict(lambda: Volume("/", 1, 2**36, 2**35, kind="ext4")),
    ping=True,
)
_OF_THE_SET_UP = (
    *("inventory.groups", "inventory.address", "inventory.operation", "inventory.mixed_change", "inventory.settings"),
    *("inventory.facts", "kubespray.toolchain", "kubespray.defect", "kubespray.rehearsal"),
)


def _gathered(peers: Peers) -> Any:
    return peers.gathered


def stand_in_with_facts(directory: Path) -> Path:
    """A copy of the stand-in kubespray that reads the facts of other hosts."""
    shutil.copytree(STAND_IN, directory)
    return shutil.copytree(STAND_IN.with_name("kubespray-facts"), directory, dirs_exist_ok=True)


def cached_facts(host: str, address: str) -> Plain:
    """What facts.yml leaves in the cache, for any release."""
    gathered = {"ansible_default_ipv4": {"address": address}, "ansible_hostname": host, "main_ips": [address]}
    return gathered | dict.fromkeys(("main_ip", "main_access_ip", "fallback_ip"), address)


@dataclass
class SetUp:
    """At first all is well: cp1, cp2 and old have joined and are cached, and the limit is the host new."""

    directory: Path
    kubespray: Path | None
    variables: Plain = field(default_factory=dict)
    host_variables: dict[str, Plain] = field(default_factory=dict)
    group_variables: dict[str, Plain] = field(default_factory=dict)
    command_line: Plain = field(default_factory=dict)
    groups: dict[str, list[str]] = field(default_factory=dict)
    addresses: dict[str, str] = field(default_factory=dict)
    """Those of the hosts that answer."""
    nodes: dict[str, Any] = field(default_factory=dict)
    cache: dict[str, Plain] = field(default_factory=dict)
    limit: Sequence[str] = ("new",)
    declares_cluster: bool = True
    kube_proxy: str = "https://127.0.0.1:6443"
    state: HostState = _HEALTHY
    facts: Plain = field(default_factory=dict)
    """More facts of every host."""
    os_release: str = ""
    listing: dict[str, str] = field(default_factory=dict)
    contacted: list[str] = field(default_factory=list)
    findings: list[Any] = field(default_factory=list)
    gathered: Mapping[str, Plain] = field(default_factory=dict)
    run: Any = None
    _engine: Any = None

    def __post_init__(self) -> None:
        self.groups = {"kube_control_plane": [], "etcd": ["cp1"], "kube_node": ["new"]}
        self.addresses["new"] = "10.0.0.9"
        self.join("cp1", "10.0.0.1", "kube_control_plane")
        self.join("cp2", "10.0.0.2", "kube_control_plane")
        self.join("old", "10.0.0.3")

    def join(self, host: str, address: str, group: str = "kube_node") -> None:
        self.groups[group].append(host)
        self.addresses[host], self.cache[host] = address, cached_facts(host, address)
        self.nodes[host] = Node(
            host, (address,), True, "v1.34.3", "containerd://2.2.3", control_plane=group != "kube_node"
        )

    def problems(self, check: str = "", *, gathers: bool = False) -> set[tuple[str, str]]:
        """The status and cause of what the checks whose id starts with `check` object to."""
        run = self.run = self.start("scale" if gathers else "pre_scale")
        judged = [host for host in run.workers if self.limit or host not in self.nodes]
        cluster = ClusterState(
            nodes=tuple(self.nodes.values()), settings=LiveSettings(kube_proxy_server=self.kube_proxy)
        )
        given = {
            Run: run,
            Candidates: Candidates(
                {host: SimpleNamespace(answer=partial(self._answer, host)) for host in judged}, None
            ),
            Reading: Reading(cluster, ClusterAccess("cp1", {}), ()),
            Sequence[Probe]: (),
            HostState: self.state,
            ControlPlaneHealth: None,
        }
        engine = self._engine = Engine("pre_scale", given, lambda _host: ())
        findings = [*engine.run([each for each in _OF_THE_SET_UP if each.startswith(check)] or [check]), *engine.faults]
        self.gathered = engine.call(_gathered, {}) if gathers else {}
        self.findings = findings
        return {(each.status.value, each.cause) for each in self.findings if each.status.rank <= Status.WARN.rank}

    def input_of_new(self, kind: Any) -> Any:
        """As the checks of the last call of `problems` would get it for the host new; None if they would not."""

        def take(each: Any) -> Any:
            return each.get("new")

        take.__annotations__ = {"each": Each[kind]}
        return self._engine.call(take, {})

    def start(self, stage: str = "pre_scale") -> Any:
        loader = DataLoader()
        hosts = InventoryManager(loader, [str(self._write_inventory())])
        manager = VariableManager(loader, hosts)
        manager._extra_vars = self.command_line  # noqa: SLF001 - Ansible reads them once for each process
        manager._options_vars = {"ansible_version": CLI.version_info()}  # noqa: SLF001 - likewise
        for host, facts in self.cache.items():
            manager.set_host_facts(host, dict(facts))
        in_play = list(self.limit or hosts.hosts)
        play = Play.load({"hosts": "all", "tasks": [{"debug": None}]}, variable_manager=manager, loader=loader)
        task_vars = {
            "ansible_play_batch": in_play,
            "ansible_limit": ",".join(self.limit),
            "inventory_hostname": in_play[0],
        }
        task = play.get_tasks()[0][0]
        run = Run(Inventory(task, task_vars), stage, {})
        run.cluster = SimpleNamespace(hosts=run.inventory.group("kube_control_plane"), facts_of=self._facts_of)
        run.kubespray = run.kubespray if self.kubespray else None
        return run

    def _write_inventory(self) -> Path:
        document: Plain = {name: {"hosts": dict.fromkeys(hosts)} for name, hosts in self.groups.items()}
        where = {"scaleguard_kubespray_dir": str(self.kubespray or "")}
        document["all"] = {"vars": where | self.variables, "hosts": self.host_variables}
        if self.declares_cluster:
            document["k8s_cluster"] = {"children": {name: None for name in self.groups if name.startswith("kube")}}
        for group, variables in self.group_variables.items():
            write_yaml(self.directory / f"group_vars/{group}.yml", variables)
        return write_yaml(self.directory / "hosts.yml", document)

    def _facts_of(self, host: str) -> SimpleNamespace:
        self.contacted.append(host)
        return SimpleNamespace(answer=lambda: self._answer(host))

    def _answer(self, host: str) -> Any:
        if host not in self.addresses:
            return _NO_ANSWER
        own = [self.addresses[host]] if self.addresses[host] else []
        default = {"address": own[0]} if own else {}
        facts = {"default_ipv4": default, "default_ipv6": {}, "all_ipv4_addresses": own, "hostname": host}
        return HostFacts(facts | self.facts, Platform(cgroup_version=2), self.os_release, self.listing)
