# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The cached facts by which kubespray knows other hosts, read for thousands of them in little memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..._engine.remote import Unreachable
from ..._plan.kubespray.facts import ADDRESS_FACTS
from ..run import Run

_BATCH = 100


class FactCache:
    """Ansible keeps all facts that it has read, some 200 kB for a host. So child processes read them, and end."""

    def __init__(self, run: Run, hosts: Sequence[str]) -> None:
        """`hosts` are those that will be asked for."""
        self._outside = run.inventory.outside
        self._facts: dict[str, Mapping[str, Any]] = {}
        batches = (hosts[start : start + _BATCH] for start in range(_BATCH, len(hosts), _BATCH))
        seconds = run.settings().probe_timeout
        for call in [run.remote.here(partial(self._read, batch), seconds=seconds) for batch in batches]:
            if not isinstance(answer := call.answer(), Unreachable):
                self._facts |= answer

    def of(self, host: str) -> Mapping[str, Any]:
        if host not in self._facts:
            self._facts |= self._read([host])
        return self._facts[host]

    def _read(self, hosts: Sequence[str]) -> dict[str, Mapping[str, Any]]:
        found = zip(hosts, map(self._outside.facts, hosts), strict=True)
        return {host: {name: facts[name] for name in ADDRESS_FACTS if name in facts} for host, facts in found}
