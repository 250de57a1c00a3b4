# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a pod takes of its node: resources and host ports."""

from __future__ import annotations

import math
from collections import Counter
from functools import lru_cache
from typing import Iterable, Mapping, NamedTuple, Tuple

from ..._core.quantities import quantity
from ..api import Object

PODS = "pods"
_EVERY_ADDRESS = "0.0.0.0"  # noqa: S104


class Port(NamedTuple):
    number: int
    protocol: str
    address: str

    def clashes(self, others: Iterable[Port]) -> bool:
        return any(
            self[:2] == other[:2] and (self.address == other.address or _EVERY_ADDRESS in (self.address, other.address))
            for other in others
        )


def has_finished(pod: Object) -> bool:
    return pod.get("status", {}).get("phase") in ("Succeeded", "Failed")


def amounts(written: Mapping[str, str]) -> Counter[str]:
    """As the scheduler counts them: whole thousandths of a CPU, and whole units of all else."""
    return Counter({name: _whole(str(text), 1000 if name == "cpu" else 1) for name, text in written.items()})


def requests_of(pod: Object, *, as_running: bool = False) -> Counter[str]:
    """A pod that is being resized holds the larger of what it has and what it asks for, while it is running."""
    spec = pod["spec"]
    statuses = pod.get("status", {}).get("containerStatuses", ()) if as_running else ()
    held = {each["name"]: each.get("resources", {}).get("requests") for each in statuses}

    def own(container: Object) -> Counter[str]:
        asked, has = container.get("resources", {}).get("requests", {}), held.get(container["name"])
        return amounts(asked) | amounts(has) if has and has != asked else amounts(asked)

    total: Counter[str] = Counter()
    peak: Counter[str] = Counter()
    for container in spec.get("initContainers", ()):
        if _is_sidecar(container):
            total.update(own(container))
        else:
            peak |= total + own(container)
    for container in spec["containers"]:
        total.update(own(container))
    total |= peak
    for name, amount in amounts(spec.get("resources", {}).get("requests", {})).items():
        total[name] = amount
    total.update(amounts(spec.get("overhead", {})), **{PODS: 1})
    return total


def ports_of(pod: Object) -> Tuple[Port, ...]:
    containers = (*filter(_is_sidecar, pod["spec"].get("initContainers", ())), *pod["spec"]["containers"])
    return tuple(
        Port(port["hostPort"], port.get("protocol", "TCP"), port.get("hostIP") or _EVERY_ADDRESS)
        for container in containers
        for port in container.get("ports", ())
        if port.get("hostPort")
    )


def _is_sidecar(container: Object) -> bool:
    return container.get("restartPolicy") == "Always"


@lru_cache(maxsize=4096)
def _whole(text: str, per_unit: int) -> int:
    return math.ceil(round((quantity(text) or 0) * per_unit, 4))
