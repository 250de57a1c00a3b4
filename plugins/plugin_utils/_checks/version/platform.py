# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a host's kernel and libraries suit its versions."""

from __future__ import annotations

from ....module_utils._checks import platform as shared
from ....module_utils._core.findings import Finding
from ....module_utils._core.pins import Pins
from ....module_utils._probes.host.platform import Platform
from ..._engine.checks import part_of


@part_of(shared.platform)
def platform(host: Platform, pins: Pins) -> list[Finding]:
    return shared.platform(pins, host)
