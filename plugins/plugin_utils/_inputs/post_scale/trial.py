# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The smoke pods' life within a run."""

from __future__ import annotations

import secrets
import time
from collections.abc import Mapping
from dataclasses import replace

from ....module_utils._core.wording import counted, some
from ....module_utils._kube.arrival.smoke import PATIENCE, Smoke, SmokeQuestion, run_smoke
from ..run import Run
from .waiting import SLICE, tell

_AFTERLIFE = 60
"""How long the pods outlive the wait for them, so that they do not expire before they are judged."""


def try_pods(run: Run, images: Mapping[str, str], seconds: float) -> Smoke:
    """Run one pod on each node of `images`, for at most `seconds`, and remove them."""
    end = time.monotonic() + seconds
    question = SmokeQuestion(secrets.token_hex(4), dict(images), lifetime=seconds + _AFTERLIFE)
    while True:
        left = max(end - time.monotonic(), 0)
        question = replace(question, seconds=min(left, SLICE), last=left <= SLICE)
        patience = question.seconds + 2 * PATIENCE * run.settings().probe_timeout
        smoke = run.cluster.ask(run_smoke, question, seconds=patience)
        if smoke is None:
            failure = run.cluster.last_failure
            return replace(
                question.earlier or Smoke(refused=dict.fromkeys(images, failure)), lost=failure, left=failure
            )
        if smoke.removed or smoke.left:
            return smoke
        question = replace(question, earlier=smoke)
        waiting = [node for node, pod in smoke.pods.items() if pod.phase not in ("Succeeded", "Failed")]
        tell(f"smoke pod not finished: {some(waiting, 3)}", waiting)


def changes_by(smoke: Smoke | None) -> str:
    done = []
    if smoke and smoke.left:
        done.append("smoke pods, which may still be there and expire by themselves")
    elif smoke and smoke.pods:
        done.append(f"{counted(len(smoke.pods), 'smoke pod')}, now removed")
    if smoke and smoke.swept:
        done.append(f"the removal of what {counted(smoke.swept, 'earlier run')} left")
    return f"Nothing was changed except for {', and '.join(done)}." if done else "Nothing was changed."
