# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the playbook `scale` does before it checks."""

from __future__ import annotations

from functools import cache, partial

from ....module_utils._core.errors import InputError
from ....module_utils._probes.host.facts import HostFacts
from ..._ansible.controller import roles_path
from ..._engine.inputs import provides
from ..._plan.kubespray.checkout import OPTION, find_kubespray
from ..._plan.kubespray.entry import require_same
from ..run import Run
from .gatherer import Gatherer


class ScaleStarted:
    """The kubespray that is checked is the one that will run, and the control planes' facts are fresh."""


@provides
def start(run: Run) -> ScaleStarted:
    if run.settings().as_new:
        raise InputError(
            "scaleguard_as_new is set, but the playbook scale would really run scale.yml on these hosts;"
            " use it with scaleguard.kube.pre_scale"
        )
    _require_one_kubespray(run)
    renew_control_planes(run)
    return ScaleStarted()


def _require_one_kubespray(run: Run) -> None:
    find = cache(partial(find_kubespray, roles_path=roles_path()))
    imported = find(str(run.inventory.outside.command_line().optional(OPTION) or "").strip())
    # Without a limit there may be thousands of workers, and the run's kubespray is that of the first.
    hosts = run.workers if run.inventory.limit else run.workers[:1]
    for host in hosts or run.inventory.play_hosts[:1]:
        require_same(imported, find(run.settings(host).kubespray_dir), host)


def renew_control_planes(run: Run) -> None:
    """So that the probes go where scale.yml will, and not to an address that a stale cache has."""
    if not run.kubespray:
        return
    gatherer, in_play = Gatherer(run, run.kubespray), frozenset(run.inventory.play_hosts)
    calls = {
        host: run.cluster.facts_of(host) for host in run.inventory.group("kube_control_plane") if host not in in_play
    }
    for host, call in calls.items():
        if isinstance(answer := call.answer(), HostFacts):
            run.inventory.outside.assume(host, gatherer.facts(host, answer))
