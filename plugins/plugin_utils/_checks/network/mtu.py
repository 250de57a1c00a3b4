# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a new host's MTU is that of the control plane."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ..._engine.checks import check
from ..._inputs.pre_scale.control_plane import ControlPlane
from ..._inputs.pre_scale.links import Link


@check(
    "network.mtu",
    "The MTU is that of the control plane.",
    fix="Give the interface the control plane's MTU, also in the host's network configuration.",
)
def mtu(own: Link, host: ControlPlane) -> Iterator[Finding]:
    control_plane, theirs = host.name, host.link
    if theirs is None:
        yield skipped("no_address", "no interface of the control plane has its node's address")
    elif own.mtu == theirs.mtu:
        yield passed(f"the MTU is {own.mtu}, as on {control_plane}")
    else:
        message = f"{own.name} has the MTU {own.mtu}, and {control_plane} has {theirs.mtu}; large packets may vanish"
        fix = f"`ip link set {own.name} mtu {theirs.mtu}`, and the same in the host's network configuration"
        yield problem(Status.WARN, "differs", message, fix=fix, subject=own.name)
