# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""scaleguard_as_new: what is left out for a worker that has joined, and what is done in place of facts.yml."""

from __future__ import annotations

from ....module_utils._core.findings import skipped
from ..._engine.inputs import Exempt, Host, provides
from ..run import Run
from .hosts import AsNewHosts
from .scale_start import renew_control_planes

AS_NEW = "as_new"

_OF_A_BLANK_HOST = {
    "host.leftovers": "what Kubernetes has put on it belongs there",
    "host.ports": "its own programs hold the ports",
    "host.storage": "its disks hold its images and pods",
    "host.packages": "its packages are installed, so no repository would be tried",
    "host.dns": "its resolver is no longer that of a blank host",
    "host.identity": "a new host has its own name and ids",
    "inventory.address": "a new host has its own address",
}


class AsNewStarted:
    """The control planes' facts are fresh, as they will be before a real scale-out."""


@provides
def start(run: Run) -> AsNewStarted:
    if run.settings().as_new:
        renew_control_planes(run)
    return AsNewStarted()


@provides
def exempt(host: Host, as_new: AsNewHosts) -> Exempt:
    reasons = _OF_A_BLANK_HOST if host in as_new else {}
    return Exempt({check: skipped(AS_NEW, f"the host has joined: {why}") for check, why in reasons.items()})
