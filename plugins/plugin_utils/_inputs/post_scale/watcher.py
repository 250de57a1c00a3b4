# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Looks at the hosts of nodes that are late, while the wait goes on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from ....module_utils._checks.arrival import Clues
from ....module_utils._core.errors import InputError
from ....module_utils._kube.state import ClusterQuestion, read_cluster
from ....module_utils._kube.tokens import ClusterInfo, parse_token
from ....module_utils._probes.host.kubelet import Kubelet, KubeletQuestion, read_kubelet
from ..._engine.remote import Call
from ..._plan.kubespray.host import directories_of
from ..run import Run
from .kubelet_fault import host_clues, is_hopeless


class NodeWatcher:
    """Its methods take node names, and pass over nodes that have no host in the inventory."""

    def __init__(self, run: Run, hosts: Mapping[str, str]) -> None:
        self._run, self._hosts = run, hosts
        self._calls: dict[str, Call[Kubelet]] = {}
        self.clues: dict[str, Clues] = {}
        self.hopeless: set[str] = set()
        """Those that showed the same lasting fault twice in a row. A single reading may catch a restart."""

    @property
    def suspects(self) -> list[str]:
        """Those that are given up if they show their fault again."""
        return [name for name, clues in self.clues.items() if is_hopeless(clues) and name not in self.hopeless]

    def send(self, names: Iterable[str]) -> None:
        """The calls go on whenever the run waits for an answer. A host that gave none is not asked again."""
        for name in names:
            known = name in self.hopeless or (name in self.clues and self.clues[name].unseen)
            if name in self._hosts and name not in self._calls and not known:
                question = self._question(self._hosts[name])
                seconds = 2 * question.timeout
                self._calls[name] = self._run.remote.ask(self._hosts[name], read_kubelet, question, seconds=seconds)

    def collect(self, names: Iterable[str], *, wait: bool) -> None:
        """Take in the answers of `names`, and forget all other nodes, which have recovered."""
        wanted = set(names)
        self.hopeless &= wanted
        self.clues = {name: clues for name, clues in self.clues.items() if name in wanted}
        for name, call in list(self._calls.items()):
            if name not in wanted:
                self._calls.pop(name).cancel()
            elif wait or call.done:
                last = self.clues.get(name, Clues())
                clues = host_clues(name, self._calls.pop(name).answer(), self._cluster_info.ca)
                if is_hopeless(clues) and last.fault == clues.fault:
                    self.hopeless.add(name)
                self.clues[name] = clues

    def _question(self, host: str) -> KubeletQuestion:
        variables = self._run.planner.variables(host)
        question = KubeletQuestion(
            timeout=self._run.settings(host).probe_timeout, ca=self._cluster_info.ca, server=self._cluster_info.server
        )
        with suppress(InputError):  # the node fails all the same, with fewer clues
            question = replace(question, config_dir=directories_of(variables)[0])
            question = replace(question, token=parse_token(variables.kubeadm_token or ""))
        return question

    @cached_property
    def _cluster_info(self) -> ClusterInfo:
        question, seconds = ClusterQuestion(parts=("cluster_info",)), self._run.settings().probe_timeout
        cluster = self._run.cluster.ask(read_cluster, question, seconds=seconds)
        return cluster.cluster_info if cluster else ClusterInfo()
