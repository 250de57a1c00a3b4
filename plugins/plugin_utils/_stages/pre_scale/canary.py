# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The canary token's life within a run."""

from __future__ import annotations

from dataclasses import replace

from ....module_utils._kube.api import AWAY, Failure
from ....module_utils._kube.canary import Canary, CanaryResult, new_token, set_canary
from ....module_utils._kube.tokens import Token, parse_token
from ..run import Run
from .scene import CanaryRun


def create_canary(run: Run) -> CanaryRun:
    if not run.settings().canary_token:
        return CanaryRun(skipped="no_token")
    if run.check_mode:
        return CanaryRun(skipped="check_mode")
    token = new_token()
    failure = _set(run, token, present=True)
    return CanaryRun(failure=failure) if failure else CanaryRun(token.reveal())


def remove_canary(run: Run, canary: CanaryRun) -> CanaryRun:
    token = parse_token(canary.token)
    if not token:
        return canary
    failures = run.cluster.failures
    if len(failures) >= len(run.cluster.hosts):  # every place was given up, but an API server may be back by now
        for place in [place for place, failure in failures.items() if failure.cause in AWAY]:
            del failures[place]
    return replace(canary, failure=_set(run, token, present=False))


def _set(run: Run, token: Token, *, present: bool) -> Failure | None:
    seconds = 3 * run.settings().probe_timeout
    done = run.cluster.ask("canary_token", set_canary, Canary(token, present), CanaryResult, seconds=seconds)
    return done.failure if done else run.cluster.last_failure
