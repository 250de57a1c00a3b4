# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The order in which the questions are sent, so that they are on their way together."""

from __future__ import annotations

from collections.abc import Callable

from ..._engine.inputs import Each, Wanted, provides
from .cluster import Reading
from .etcd import EtcdCall
from .hosts import FactCalls
from .needed import BystanderCalls, ControlPlaneCalls
from .rehearsal import RehearsalCall


class Asked:
    """Every question that an enabled check needs has been sent."""


@provides
def asked(
    wanted: Each[Wanted],
    _named: FactCalls,
    bystanders: Callable[[], BystanderCalls | None],
    reading: Callable[[], Reading],
    rehearsal: Callable[[], RehearsalCall | None],
    control_plane: Callable[[], ControlPlaneCalls | None],
    etcd: Callable[[], EtcdCall | None],
) -> Asked:
    order: dict[object, Callable[[], object]] = {
        BystanderCalls: bystanders,
        Reading: reading,
        RehearsalCall: rehearsal,
        ControlPlaneCalls: control_plane,
        EtcdCall: etcd,
    }
    for kind, send in order.items():
        if any(kind in each for each in wanted.values()):
            send()
    return Asked()
