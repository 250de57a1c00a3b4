# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What differs between kubespray's releases and forks, told by the structure of their files."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property

from jinja2 import nodes

from ..._ansible.dynamic_groups import OLD_NAMES
from .source import Source, Task, arguments, trees, uses

ASSERTING_FILES = ("validate_inventory/tasks/main.y*ml", "kubernetes/preinstall/tasks/*verify-settings.y*ml")

_JOIN = "kubernetes/kubeadm/tasks/main.yml"
_BOOTSTRAP = "bootstrap?os/tasks"
_NO_PROXY = "*/tasks/no_proxy.yml"
_CONTAINERD = "container-engine/containerd/templates"


class AddressFact(Enum):
    """What a release reads of another host to reach it."""

    MAIN = "main_access_ip"
    """Worked out from the inventory and the default route, while the host is in a play."""
    FALLBACK = "fallback_ip"
    """The default route's address, set while the host is in a play, and read where it has no ip or access_ip."""
    DEFAULT = "ansible_default_ipv4"
    """Read likewise. Where it is not cached, scale.yml gathers it by itself, inside the limit or not."""


@dataclass(frozen=True)
class GroupRules:
    """What the assertions demand of the inventory."""

    not_empty: tuple[str, ...] = ()
    odd_etcd: bool = False
    dns_names: bool = False


class Features:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.downloads_of = cache(self._downloads_of)
        self.containerd_config_uses = cache(self._containerd_config_uses)

    # Downloads and the runtime

    def _downloads_of(self, role: str) -> tuple[str, ...]:
        """The entries of the download table that a role and its dependencies fetch by themselves."""
        needs = (
            each for meta in self._source.documents(f"{role}/meta/main.y*ml") for each in meta.get("dependencies") or ()
        )
        used = (uses(task) for task in self._source.tasks(f"{role}/tasks/main.y*ml"))
        own = (word for words in used if "|combine" in words for word in sorted(words) if word.startswith("downloads."))
        theirs = (name for need in needs for name in self.downloads_of(need if isinstance(need, str) else need["role"]))
        return (*theirs, *(word.removeprefix("downloads.") for word in own))

    @cached_property
    def tries_mirrors_first(self) -> bool:
        return "download.mirrors" in self._download_uses

    @cached_property
    def has_bare_checksums(self) -> bool:
        return "download.sha256" in self._download_uses

    @cached_property
    def _download_uses(self) -> set[str]:
        return uses(self._source.tasks("download/tasks/download_file.yml"))

    def hosts_toml_reads(self, word: str) -> bool:
        """Such as `item.server` or `mirror.ca`. A template that reads nothing at all tells nothing against it."""
        return word in self._hosts_toml_uses or not self._hosts_toml_uses

    @cached_property
    def _hosts_toml_uses(self) -> set[str]:
        return uses(self._source.text(f"{_CONTAINERD}/hosts.toml.j2"))

    def _containerd_config_uses(self, *, first_series: bool) -> set[str]:
        own = self._source.text(f"{_CONTAINERD}/config-v1.toml.j2") if first_series else ""
        return uses(own or self._source.text(f"{_CONTAINERD}/config.toml.j2"))

    # The host

    @cached_property
    def oldest_kernels(self) -> dict[str, str]:
        """By the network plugin or proxy mode that asks for it."""
        found: dict[str, str] = {}
        for task in self._assertions:
            condition = task["that"]
            tests = [test for tree in trees(condition, is_condition=True) for test in tree.find_all(nodes.Test)]
            versions = [_constant(test.args[0]) for test in tests if test.name == "version"]
            if versions and uses(condition, is_condition=True) & {"ansible_kernel", "ansible_facts.kernel"}:
                compared = (
                    each for tree in trees(task["when"], is_condition=True) for each in tree.find_all(nodes.Operand)
                )
                found |= {_constant(each.expr): versions[0] for each in compared if each.op == "eq"}
        return found

    @cached_property
    def pinged_variable(self) -> str:
        """The one with the address that a host must be able to ping; empty if there is none."""
        commands = (str(arguments(task, "command")) for task in self._source.tasks(ASSERTING_FILES[1]))
        pinged = uses([command for command in commands if command.split()[:1] == ["ping"]])
        return next((name for name in ("main_access_ip", "access_ip") if name in pinged), "")

    @cached_property
    def loads_br_netfilter(self) -> bool:
        return any(arguments(task, "modprobe").get("name") == "br_netfilter" for task in self._modprobes)

    @cached_property
    def loads_nf_tables(self) -> bool:
        return any(arguments(task, "modprobe").get("name") == "nf_tables" for task in self._modprobes)

    @cached_property
    def spares_host_without_kube_proxy(self) -> bool:
        return "kube_proxy_remove" in uses(self._modprobes)

    @cached_property
    def _modprobes(self) -> list[Task]:
        return [task for task in self._source.tasks("kubernetes/node/tasks/main.yml") if arguments(task, "modprobe")]

    @cached_property
    def can_ignore_unknown_sysctls(self) -> bool:
        tasks = map(uses, self._source.tasks("kubernetes/preinstall/tasks/*system-configurations.yml"))
        return any({"additional_sysctl", "sysctl_ignore_unknown_keys"} <= words for words in tasks)

    @cached_property
    def package_options(self) -> list[Task]:
        """The arguments of the tasks that install packages or refresh their indexes."""
        tasks = self._source.tasks("system_packages/tasks/main.yml") or self._source.tasks(
            "*/preinstall/tasks/*system-packages.yml"
        )
        return [options for task in tasks if isinstance(options := arguments(task, "apt", "package"), Mapping)]

    @cached_property
    def installs_packages_after_resolver(self) -> bool:
        return not self._source.files("system_packages/tasks/main.yml")

    def sets_dnf_proxy(self, system_id: str) -> bool:
        """It does so in a distribution's bootstrap, which it finds by the ID in os-release. Some have none."""
        lines = {f"'ID={system_id}'", f"'ID=\"{system_id}\"'"}
        chosen = (task for task in self._source.tasks(f"{_BOOTSTRAP}/main.yml") if lines & uses(task))
        return any(map(self._sets_proxy, (f"{system_id}.yml", *(arguments(task, "include_tasks") for task in chosen))))

    def _sets_proxy(self, file: str | None) -> bool:
        return bool(file) and any(
            "http_proxy" in uses(arguments(task, "ini_file")) or self._sets_proxy(arguments(task, "import_tasks"))
            for task in self._source.tasks(f"{_BOOTSTRAP}/{file}")
        )

    @cached_property
    def apt_index_lifetime(self) -> float | None:
        """None where the indexes are not refreshed."""
        for given in filter(None, (each.get("cache_valid_time") for each in self.package_options)):
            numbers = [given, *(_constant(node) for tree in trees(given) for node in tree.find_all(nodes.Const))]
            return next((float(number) for number in numbers if number.isdecimal()), None)
        return None

    @cached_property
    def refreshes_dnf(self) -> bool:
        return "'dnf'" in uses([each.get("update_cache") for each in self.package_options])

    # The join

    @cached_property
    def retries_without_preflight(self) -> bool:
        return any("--ignore-preflight-errors=all" in command for command in self._join_commands)

    @cached_property
    def rewrites_kube_proxy_server(self) -> bool:
        return any({"configmap", "kube-proxy", "replace"} <= command for command in self._join_commands)

    @cached_property
    def delegates_token(self) -> bool:
        """Whether a task of the new host makes the token on the control plane, and so with the new host's bin_dir."""
        commands = (str(arguments(task, "command")) for task in self._source.tasks(_JOIN) if "delegate_to" in task)
        return any("bin_dir" in uses(each) and {"token", "create"} <= set(each.split()) for each in commands)

    @cached_property
    def _join_commands(self) -> list[set[str]]:
        return [set(str(arguments(task, "command", "shell")).split()) for task in self._source.tasks(_JOIN)]

    @cached_property
    def etcd_certificate_task(self) -> set[str] | None:
        """What decides whether a worker makes its etcd client certificate with kubeadm; None if none does."""
        tasks = self._source.tasks(_JOIN)
        included = (
            task for task in tasks if arguments(task, "include_tasks", "import_tasks") == "kubeadm_etcd_node.yml"
        )
        return next(map(uses, included), None)

    @cached_property
    def reads_kube_proxy_config(self) -> bool:
        """Whether it does so even where it does not rewrite it."""
        return any({"configmap", "kube-proxy"} <= each and "replace" not in each for each in self._join_commands)

    @cached_property
    def has_file_discovery(self) -> bool:
        return self._default("kubernetes/kubeadm", "kubeadm_use_file_discovery") is not None

    @cached_property
    def registers_taints(self) -> bool:
        """Whether node_taints go to the kubelet's command line, and not to kubectl."""
        return "node_taints" in uses(self._source.text("kubernetes/node/templates/kubelet.env*"))

    @cached_property
    def passes_over_odd_taints(self) -> bool:
        """Whether a node_taints that is no list is ignored. Ansible works a loop out before its condition."""
        loops = [task.get("loop") for task in self._source.tasks("kubernetes/node-taint/tasks/main.yml")]
        return not (self.registers_taints or "node_taints" in uses(loops))

    @cached_property
    def cilium_identities(self) -> str:
        """The default of the mode, where only Cilium's role has one."""
        return str(self._default("network_plugin/cilium", "cilium_identity_allocation_mode") or "")

    @cached_property
    def writes_balancer_to_hosts_file(self) -> bool:
        return self._default("kubernetes/preinstall", "populate_loadbalancer_apiserver_to_hosts_file") is not None

    @cached_property
    def writes_localhost_to_hosts_file(self) -> bool:
        return self._default("kubernetes/preinstall", "populate_localhost_entries_to_hosts_file") is not None

    def _default(self, role: str, name: str) -> object:
        return next((each.get(name) for each in self._source.documents(f"{role}/defaults/main.yml")), None)

    @cached_property
    def writes_nodes_to_hosts_file(self) -> bool:
        return bool(self._source.files("kubernetes/preinstall/tasks/*etchosts.yml"))

    # The inventory, and the facts of other hosts

    @cached_property
    def group_rules(self) -> GroupRules:
        conditions = [
            uses(task["that"], is_condition=True) | {f"'{each}'" for each in task["items"]} for task in self._assertions
        ]
        gets = [words for words in conditions if "groups.get" in words and "|length" not in words]
        return GroupRules(
            tuple(group for group in ("kube_control_plane", "etcd") if any(f"'{group}'" in words for words in gets)),
            odd_etcd=any({"groups", "is divisibleby"} <= words for words in conditions),
            dns_names=any({"inventory_hostname", "is match"} <= words for words in conditions),
        )

    @cached_property
    def guarded_group(self) -> str:
        """The group whose hosts must have cached facts if --limit leaves them out; empty if there is none."""
        guards = (task for task in self._assertions if "uncached_hosts" in uses(task["that"], is_condition=True))
        return next(("k8s_cluster" if "groups.k8s_cluster" in uses(task["vars"]) else "all" for task in guards), "")

    @cached_property
    def _assertions(self) -> list[Task]:
        tasks = ((task, arguments(task, "assert")) for task in self._source.tasks(*ASSERTING_FILES))
        return [
            {
                "that": given["that"],
                "when": task.get("when"),
                "vars": task.get("vars"),
                "items": task.get("with_items", ()),
            }
            for task, given in tasks
            if isinstance(given, Mapping)
        ]

    @cached_property
    def cluster_group_by_old_name(self) -> bool:
        """Later releases map all groups in one task, which does not see that it has just made kube_node."""
        plays = self._source.tasks("../playbooks/boilerplate.yml")
        return any(play.get("hosts") == OLD_NAMES["k8s_cluster"] for play in plays)

    @cached_property
    def address_fact(self) -> AddressFact | None:
        if "main_access_ip" in self._network_facts:
            return AddressFact.MAIN
        by_defaults = self._facts_set_in("kubespray?defaults/tasks/*.y*ml")
        if "fallback_ips" in by_defaults:
            return AddressFact.DEFAULT
        return AddressFact.FALLBACK if "fallback_ip" in by_defaults else None

    @cached_property
    def joins_both_families(self) -> bool:
        """Whether `main_ips` is one text with a comma."""
        return "','" in uses(self._network_facts.get("main_ips"))

    @cached_property
    def _network_facts(self) -> dict[str, object]:
        return self._facts_set_in("network_facts/tasks/main.y*ml")

    @cached_property
    def limits_fallback_ips(self) -> bool:
        """Whether, under a limit, fallback_ips holds only the play's hosts and the first control plane."""
        return "ansible_limit" in uses(self._source.tasks("*/tasks/fallback_ips.yml"))

    @cached_property
    def no_proxy_group(self) -> str:
        """The group whose workers go into a generated no_proxy."""
        return "k8s_cluster" if "'k8s_cluster'" in self._no_proxy_uses else "kube_node"

    @cached_property
    def has_no_proxy_list(self) -> bool:
        return self._default("network_facts", "additional_no_proxy_list") is not None

    @cached_property
    def no_proxy_needs_host_names(self) -> bool:
        keys = (node for tree in trees(self._source.tasks(_NO_PROXY)) for node in tree.find_all(nodes.Getitem))
        return any(_constant(node.arg) == "ansible_hostname" for node in keys)

    @cached_property
    def _no_proxy_uses(self) -> set[str]:
        return uses(self._source.tasks(_NO_PROXY))

    def _facts_set_in(self, pattern: str) -> dict[str, object]:
        given = (arguments(task, "set_fact") for task in self._source.tasks(pattern))
        return {name: value for facts in given if isinstance(facts, Mapping) for name, value in facts.items()}

    # Defects

    @cached_property
    def splits_no_proxy(self) -> bool:
        words = uses(self._facts_set_in("network_facts/tasks/no_proxy.yml").get("no_proxy"))
        return {".no_proxy_prepare", "|select"} <= words and "|join" not in words

    @cached_property
    def copies_etcd_certificates_early(self) -> bool:
        """Whether the other etcd hosts copy every node's certificate in a play that issues none for workers."""
        plays = self._source.tasks("../playbooks/scale.yml")
        has_play = any("etcd" in play.get("hosts", "").split(":") for play in plays)
        return has_play and "groups.gen_node_certs_True" in uses(self._source.tasks("etcd/tasks/gen_certs_script.yml"))

    @cached_property
    def ansible_bounds(self) -> tuple[str, str]:
        """The lowest ansible-core, and the first that is too new; empty where none is stated."""
        given = {
            name: value
            for play in self._source.tasks("../playbooks/ansible_version.yml")
            for name, value in play.get("vars", {}).items()
        }
        return given.get("minimal_ansible_version", ""), given.get("maximal_ansible_version", "")


def _constant(node: nodes.Node) -> str:
    return str(node.value) if isinstance(node, nodes.Const) else ""
