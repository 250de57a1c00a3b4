# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a host's clock agrees with the cluster's."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.durations import spoken
from ....module_utils._core.findings import Finding, Status, passed, problem
from ....module_utils._kube.tokens import ClusterInfo
from ....module_utils._probes.host.clock import Clock
from ..._engine.checks import check
from ..._inputs.certificates import certificates, moment
from ..._plan.needs import Needs

# Less than the 40 s after which a silent node is given up, and far more than the measurement's error.
TOLERANCE = 30
_FIX = (
    "set the clock and keep it in step (`timedatectl set-ntp true`), or set ntp_enabled and ntp_force_sync_immediately"
)


@check(
    "host.clock",
    "The clock is close to the API server's, and the cluster's certificates are valid by it.",
    fix="Set the clock and keep it in step, or set `ntp_enabled` and `ntp_force_sync_immediately`.",
)
def clock(seen: Clock, cluster: ClusterInfo, needs: Needs) -> Iterator[Finding]:
    if abs(seen.offset) <= TOLERANCE:
        yield passed(f"the clock is within {TOLERANCE} s of the API server's")
        return
    off = f"the clock is {spoken(abs(seen.offset))} {'ahead of' if seen.offset > 0 else 'behind'} the API server's"
    if needs.sets_clock:
        yield passed(f"{off}, and kubespray will set it")
        return
    for each in (*certificates(seen.certificate), *certificates(cluster.ca)):
        valid_here, valid_there = (
            each.not_before <= now <= each.not_after for now in (seen.now, seen.now - seen.offset)
        )
        if valid_there and not valid_here:
            limit = (
                f"expired on {moment(each.not_after)}" if seen.offset > 0 else f"starts on {moment(each.not_before)}"
            )
            message = f"{off}; by it the certificate {each.name} is not valid, as it {limit}"
            yield problem(Status.FAIL, "certificate_not_valid", message, fix=_FIX, offset=round(seen.offset))
            return
    yield problem(Status.WARN, "offset", f"{off}; expected at most {TOLERANCE} s", fix=_FIX, offset=round(seen.offset))
