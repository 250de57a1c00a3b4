# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""pre_scale and the playbook scale against kubespray's scale.yml, for one new host."""

from __future__ import annotations

from collections.abc import Iterator

from tests.benchmarks.figure import Figure
from tests.benchmarks.lab_runs import PRE_SCALE, seconds
from tests.lab.hosts import Lab


def figures(lab: Lab, rounds: int) -> Iterator[Figure]:
    gate, alone = [], []
    for _round in range(rounds):
        with lab.new_host() as host:
            gate.append(seconds(lab, [host], PRE_SCALE))
            alone.append(seconds(lab, [host], "scale.yml"))
    yield Figure("`pre_scale`, 1 new host", gate, "`scale.yml`", alone, at_most=0.03)
    with lab.new_host() as host:
        whole = seconds(lab, [host], "scaleguard.kube.scale", cached_facts=False)
    yield Figure("`scale` with an empty fact cache, once", [whole], "the last `scale.yml`", alone[-1:], at_most=1.1)
    with lab.new_host() as host:
        host.block_outgoing(to=lab.host("mirror").address)
        dropped = seconds(lab, [host], PRE_SCALE, exit_code=2)
        yield Figure("`pre_scale`, the mirror drops every packet, once", [dropped], at_most=30)
        host.block_incoming(22)
        dropped = seconds(lab, [host], PRE_SCALE, exit_code=2)
        yield Figure("`pre_scale`, the host drops SSH, once", [dropped], at_most=30)
