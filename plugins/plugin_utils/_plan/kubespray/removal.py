# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What kubespray's remove-node.yml will do to a host, read from the structure of its own tasks."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from ....module_utils._core.errors import InputError
from ....module_utils._probes.host.etcd import EtcdQuestion
from ..._ansible.host_patterns import terms_of
from ..._ansible.templates import as_template, load_trusted
from ..._ansible.variables import Failure
from .checkout import Kubespray
from .defects import kubeadm_runs_etcd
from .host import NAME, bin_dir_of
from .source import Task, arguments, uses
from .variables import HostVariables, RemovalVariables

_ROLES = "remove?node/*"
_UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_GO_DURATION_PART = re.compile(r"(\d+\.?\d*|\.\d+)(ns|us|ms|s|m|h)")


@dataclass(frozen=True)
class Drain:
    """How `kubectl drain` is run."""

    timeout_text: str = "360s"
    grace_text: str = "-1"
    attempts: int = 1
    may_fail: bool = False
    """Whether the host is removed all the same."""
    may_fail_by_mistake: str = ""
    """The text, such as `false`, that kubespray takes for true."""
    task_limit: float | None = None
    """The seconds after which Ansible ends the command, whatever its own timeout."""

    @property
    def timeout(self) -> float | None:
        """None if kubectl refuses it. With 0 it waits for ever."""
        text = self.timeout_text
        if text != "0" and (not text or _GO_DURATION_PART.sub("", text)):
            return None
        return sum(float(number) * _UNITS[unit] for number, unit in _GO_DURATION_PART.findall(text)) or float("inf")

    @property
    def grace(self) -> int | None:
        """None if kubectl refuses it. Below 0, each pod has its own."""
        return int(self.grace_text) if self.grace_text.removeprefix("-").isdecimal() else None


@dataclass(frozen=True)
class MemberSearch:
    """How a release finds the etcd member of a host."""

    by_peer_url: bool
    """Or else by the host's address, in the lines that etcdctl prints."""
    by_substring: bool
    """Whether 10.0.0.1 then finds 10.0.0.12 too."""
    needs_member: bool
    """Whether it fails where it finds none."""
    asks_for_node: bool
    """Whether it takes the variable `node` for the name of one Node, and asks for that."""
    asks_even_with_address: bool
    removes_events_member: bool


class Removal:
    def __init__(self, kubespray: Kubespray | None) -> None:
        self._kubespray = kubespray
        self._tasks = kubespray.files.tasks(f"{_ROLES}/tasks/main.y*ml") if kubespray else []

    def variables(self, own: HostVariables) -> RemovalVariables:
        """`own` with the defaults of the roles that remove a host."""
        for path in self._kubespray.files.files(f"{_ROLES}/defaults/main.y*ml") if self._kubespray else ():
            own = own.over(load_trusted(own.loader, str(path)) or {})
        variables = own.as_type(RemovalVariables)
        # Both are set by tasks, and the first only where the hosts are bootstrapped.
        by_tasks = {"bin_dir": bin_dir_of(own)} if variables.reset_nodes else {}
        return variables.under(by_tasks | ({"etcd_deployment_type": "kubeadm"} if kubeadm_runs_etcd(own) else {}))

    @cached_property
    def gathered_groups(self) -> tuple[str, ...]:
        """Those on all of whose hosts it runs, unless reset_nodes is false."""
        source = self._kubespray.files if self._kubespray else None
        entries = source.tasks("../playbooks/remove_node.yml") if source else ()
        names = (arguments(each, "import_playbook") for each in entries if "reset_nodes" in uses(each))
        plays = source.tasks(*(f"../playbooks/{name}" for name in names if name)) if source else ()
        return tuple(dict.fromkeys(term for play in plays for term in terms_of(play.get("hosts", ""))))

    def drain(self, variables: RemovalVariables) -> Drain:
        limit = next((task.get("async") for task in self._tasks if "drain" in _words(task)), None)
        seconds = str(variables.evaluate(as_template(limit))) if limit else ""
        written = variables.get("allow_ungraceful_removal")
        return Drain(
            variables.drain_timeout,
            variables.drain_grace_period,
            variables.drain_retries + 1,
            variables.allow_ungraceful_removal,
            written if isinstance(written, str) and written.lower() in ("false", "no", "off", "0") else "",
            float(seconds) if seconds.isdecimal() else None,
        )

    def etcd_question(self, variables: RemovalVariables, timeout: float) -> EtcdQuestion | None:
        """None where no task runs etcdctl."""
        settings = (task["environment"] for task in self._tasks if isinstance(task.get("environment"), Mapping))
        written = next((each for each in settings if "ETCDCTL_ENDPOINTS" in each), None)
        if written is None:
            return None
        environment = {name: variables.evaluate(as_template(text)) for name, text in written.items()}
        for name, value in environment.items():
            if isinstance(value, Failure):
                raise InputError(f"{name} for etcdctl cannot be worked out: {value.reason}")
        return EtcdQuestion(f"{variables.bin_dir}/etcdctl", timeout, {k: str(v) for k, v in environment.items()})

    @cached_property
    def member_search(self) -> MemberSearch:
        removal = [task for task in self._tasks if {"member", "remove"} <= _words(task)]
        lookups = [task for task in self._tasks if "nodes" in _words(task) and "node" in uses(_command(task))]
        conditions = uses([task.get("when") for task in removal], is_condition=True)
        return MemberSearch(
            by_peer_url="etcd_peer_url" in uses(removal),
            by_substring=any("grep" in words and "-w" not in words for words in map(_words, self._tasks)),
            needs_member=not conditions,
            asks_for_node=bool(lookups),
            asks_even_with_address=any("ip" not in uses(task.get("when"), is_condition=True) for task in lookups),
            removes_events_member=any("etcd_events" in word for word in uses(self._tasks)),
        )


def drained_name(variables: HostVariables, host: str) -> str:
    """As it is written: the kubelet puts it into lower case, and remove-node.yml does not."""
    return str(variables.optional(NAME, host) or "").strip()


def kubectl_of(variables: RemovalVariables) -> tuple[str, ...]:
    """The command that runs on the first control-plane host, with the variables of the host that is removed."""
    try:
        return tuple(shlex.split(variables.kubectl))
    except ValueError:
        raise InputError("kubectl has a quotation mark that is not closed; expected a command") from None


def _command(task: Task) -> object:
    return arguments(task, "command", "shell")


def _words(task: Task) -> set[str]:
    def texts(value: object) -> Iterator[str]:
        if isinstance(value, str):
            yield from value.split()
        elif isinstance(value, list | Mapping):
            for each in value.values() if isinstance(value, Mapping) else value:
                yield from texts(each)

    return set(texts(_command(task)))
