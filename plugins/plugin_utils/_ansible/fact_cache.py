# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The little that is needed of each host's facts, read for thousands of hosts in little memory."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from ansible.errors import AnsibleError

from .controller import forks
from .outside import Outside
from .processes import Job, Pool
from .variables import plain_data

GATHERED = ("default_ipv4", "default_ipv6", "all_ipv4_addresses", "all_ipv6_addresses", "hostname")
_ADDRESS_FACTS = (*(f"ansible_{name}" for name in GATHERED), "fallback_ip", "main_ip", "main_ips", "main_access_ip")
"""All that any release of kubespray reads of another host."""
_BATCH, _SECONDS = 100, 30


@dataclass(frozen=True)
class _Extract:
    own_names: frozenset[str]
    addresses: Mapping[str, Any]


class FactCache:
    """Ansible keeps all facts that it has read, some 200 kB for a host. So child processes read them, and end."""

    def __init__(self, outside: Outside, hosts: Sequence[str]) -> None:
        self._outside = outside
        self._extracts: dict[str, _Extract] = {}
        batches = (tuple(hosts[start : start + _BATCH]) for start in range(0, len(hosts), _BATCH))
        self._unread = {host: batch for batch in batches for host in batch} if len(hosts) > _BATCH else {}

    def own_names(self, host: str) -> frozenset[str]:
        """Those of the host's facts that do not start with ansible_."""
        return self._extract(host).own_names.union(self._outside.set_facts(host))

    def addresses(self, host: str) -> Mapping[str, Any]:
        return {**self._extract(host).addresses, **_addresses_in(self._outside.set_facts(host))}

    def read_ahead(self, hosts: Iterable[str]) -> None:
        """Side by side. What a child could not read is read here, when it is asked for."""
        batches = {self._unread[host] for host in hosts if host in self._unread}
        with closing(Pool(forks())) as pool:
            jobs: list[Job[dict[str, _Extract]]] = [
                pool.submit(partial(self._read, batch), seconds=_SECONDS, late={}) for batch in batches
            ]
            for job in jobs:
                with suppress(ChildProcessError, AnsibleError):
                    self._extracts |= job.result()
        for batch in batches:
            for host in batch:
                del self._unread[host]

    def _extract(self, host: str) -> _Extract:
        if host in self._unread:
            self.read_ahead([host])
        if host not in self._extracts:
            self._extracts |= self._read([host])
        return self._extracts[host]

    def _read(self, hosts: Sequence[str]) -> dict[str, _Extract]:
        def extract(facts: Mapping[str, Any]) -> _Extract:
            names = (plain_data(name) for name in facts if not str(name).startswith("ansible_"))
            return _Extract(frozenset(names), _addresses_in(facts))

        return {host: extract(self._outside.facts(host)) for host in hosts}


def _addresses_in(facts: Mapping[str, Any]) -> dict[str, Any]:
    return {name: facts[name] for name in _ADDRESS_FACTS if name in facts}
