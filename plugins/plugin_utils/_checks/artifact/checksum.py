# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether each file has its pinned checksum."""

from __future__ import annotations

from functools import partial

from ....module_utils._checks.artifact import checksums_match
from ....module_utils._core.findings import Finding
from ..._engine.checks import part_of
from ..._inputs.pre_scale.probes import ChecksumProbes
from ._fetched import fetched
from ._upstream import GetOrigins, judged_checksums


@part_of(checksums_match)
def checksums(probes: ChecksumProbes, origins: GetOrigins) -> list[Finding]:
    return fetched(partial(judged_checksums, origins), probes)
