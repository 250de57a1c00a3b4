# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The canary token's life within a run."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass
from typing import NewType

from ....module_utils._kube.api import Failure
from ....module_utils._kube.canary import Canary, new_token, set_canary
from ....module_utils._kube.tokens import Token
from ..._engine.inputs import Each, Host, Hosts, provides
from ..run import Run
from .hosts import Candidates

GivenToken = NewType("GivenToken", str)
"""A host's kubeadm_token."""


@dataclass
class CanaryToken:
    token: Token | None = None
    """None where none was created."""
    skipped: str = ""
    """Why not, if it was not tried: `no_token` or `check_mode`."""
    failure: Failure | None = None
    """Why it could not be created, or removed again."""
    removal_tried: bool = False


@provides
def given_token(host: Host, run: Run, _with_early_facts: Candidates) -> GivenToken | None:
    token = run.planner.variables(host).kubeadm_token
    return None if token is None else GivenToken(token)


@provides
def canary_token(run: Run, hosts: Hosts, given: Each[GivenToken | None], cleanup: ExitStack) -> CanaryToken:
    if not run.settings().canary_token or len(given) == len(hosts):
        return CanaryToken(skipped="no_token")
    if run.check_mode:
        return CanaryToken(skipped="check_mode")
    token = new_token()
    failure = _set(run, token, present=True)
    canary = CanaryToken(None if failure else token, failure=failure)
    cleanup.callback(remove_canary, run, canary)
    return canary


def remove_canary(run: Run, canary: CanaryToken) -> None:
    if canary.token and not canary.removal_tried:
        run.cluster.start_over(only_away=True)
        canary.removal_tried, canary.failure = True, _set(run, canary.token, present=False)


def _set(run: Run, token: Token, *, present: bool) -> Failure | None:
    done = run.cluster.ask(set_canary, Canary(token, present), seconds=3 * run.settings().probe_timeout)
    return done.failure if done else run.cluster.last_failure
