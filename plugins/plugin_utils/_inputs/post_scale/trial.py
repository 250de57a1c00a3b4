# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Has the test pods run, with the image that the settings call for."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence

from ....module_utils._core.wording import counted, some
from ....module_utils._kube.arrival.model import Arrivals
from ....module_utils._kube.trial.model import AUTO, Trial, TrialQuestion
from ....module_utils._kube.trial.running import longest, run_trial
from ....module_utils._probes.host.facts import HostFacts
from ..._engine.settings import Settings
from ..pod_plugin import PodPlugin, pod_plugin
from ..run import Run

_LEAST = 60.0
"""What a pod gets to start, where a broken node has used up the deadline or its image need not be pulled."""


def image_for(settings: Settings, *, by_default: bool) -> str:
    """Empty where no pod is to be tried."""
    if settings.smoke_image == "none" or "node.smoke" in settings.skip:
        return ""
    return settings.smoke_image or (AUTO if by_default else "")


def try_pods(run: Run, images: Mapping[str, str], networked: Sequence[str], new: Sequence[str], left: float) -> Trial:
    """`left` is what remains of the run's deadline."""
    settings = run.settings()
    seconds = max(0 if set(images.values()) == {AUTO} else left, min(_LEAST, settings.ready_timeout))
    question = TrialQuestion(secrets.token_hex(4), dict(images), seconds, tuple(networked), tuple(new))
    run.remote.progress.doing = f"trying pods on {some(list(images), 3)}"
    trial = run.cluster.ask(run_trial, question, seconds=longest(question, settings.probe_timeout))
    run.remote.progress.doing = ""
    if trial is None:
        failure = run.cluster.last_failure
        return Trial(refused=dict.fromkeys(images, failure), lost=failure, left=failure)
    return trial


def plugin_of(run: Run, seen: Arrivals, trial: Trial, hosts: Mapping[str, str]) -> PodPlugin:
    """It only explains a failure, so no host is asked without one."""
    failed = [hosts[each.source] for each in trial.traffic.calls if not each.works and each.source in hosts]
    asked = [run.cluster.via] if run.cluster.via in run.cluster.hosts else failed[:1]
    answers = [run.cluster.facts_of(host).answer() for host in asked]
    tunnels = [tunnel for each in answers if isinstance(each, HostFacts) for tunnel in each.tunnels]
    return pod_plugin((each.daemonset for each in seen.agents.values()), tunnels, trial.pod_subnets)


def changes_by(trial: Trial | None) -> list[str]:
    done = []
    if trial and trial.left:
        done.append("test pods, which may still be there and expire by themselves")
    elif trial and trial.pods:
        more = f"{counted(trial.traffic.pods, 'network test pod')} and " if trial.traffic.pods else ""
        done.append(f"{more}{counted(len(trial.pods), 'smoke pod')}, now removed")
    if trial and trial.swept:
        done.append(f"the removal of what {counted(trial.swept, 'earlier run')} left")
    return done
