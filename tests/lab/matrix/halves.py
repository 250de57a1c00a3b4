"""The two halves of a comparison. Each starts from a fresh set-up, so either can be run without the other."""

from __future__ import annotations

import json
import os
import resource
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

from tests.lab.hosts import Lab, LabError, Result, mirror
from tests.lab.matrix import bench, node_trial, results, transcript
from tests.lab.matrix.case import Case, fingerprint
from tests.lab.matrix.results import Half, Run
from tests.lab.process import TIMED_OUT

# No fault of the matrix goes away by itself, so these change how long scale.yml takes, and not how it ends.
_IMPATIENT = {"download_retries": 1, "pkg_install_retries": 1, "retry_stagger": 1}
IMPATIENT_SSH = "-o ControlMaster=auto -o ControlPersist=30m -o ConnectionAttempts=2 -o UserKnownHostsFile=/dev/null"
_SCALE_TIMEOUT = 3 * 3600


def run(half: Half, lab: Lab, hosts: Mapping[str, Sequence[Case]]) -> None:
    """One playbook run for all `hosts`. It needs a process of its own, whose children's processor time it reads."""
    checkout = Path(lab.cluster.kubespray_dir or "")
    with tempfile.TemporaryDirectory(prefix="matrix-") as home, bench.set_up(lab, hosts, checkout, Path(home)) as ready:
        whole = _measured(ready, scale if half is Half.SCALE else pre_scale)
        names = {label: new.name for label, new in ready.newcomers.items()}
        shared_failure = half is Half.SCALE and len(hosts) > 1 and whole.exit_code
        cut_short = [label for label in hosts if shared_failure and not transcript.stop(whole.output, names[label])]

        asks_afterwards = half is Half.SCALE and any(case.afterwards for cases in hosts.values() for case in cases)

        def record(label: str) -> None:
            own = replace(whole, definition=fingerprint(hosts[label]), host=names[label])
            if half is Half.SCALE:
                own = replace(own, node_defect=node_trial.defect(lab, own.host))
            if report.exists():
                own = replace(own, report=report.read_text())
            results.save(half, hosts[label], own)

        report = report_path(ready, "post_scale" if asks_afterwards else "pre_scale")
        if asks_afterwards:
            _check(ready, "post_scale", scaleguard_ready_timeout=60, scaleguard_smoke_image=mirror.BUSYBOX_IMAGE)
        # The trial of a bad node is mostly waiting.
        with ThreadPoolExecutor(len(hosts)) as pool:
            list(pool.map(record, hosts.keys() - cut_short))
    if cut_short:
        raise LabError(f"another host's failure ended the run for {', '.join(cut_short)}; run again for those")


def pre_scale(ready: bench.Bench) -> Result:
    return _check(ready, "pre_scale")


def _check(ready: bench.Bench, stage: str, **settings: object) -> Result:
    settings |= {
        "scaleguard_kubespray_dir": str(ready.invocation.checkout),
        "scaleguard_report_dir": str(report_path(ready).parent),
    }
    return ready.play(f"scaleguard.kube.{stage}", "-e", json.dumps(settings))


def report_path(ready: bench.Bench, stage: str = "pre_scale") -> Path:
    return ready.home / f"report/{stage}.json"


def scale(ready: bench.Bench) -> Result:
    playbook = ready.invocation.checkout / "scale.yml"
    return ready.play(playbook, "-e", json.dumps(_IMPATIENT), timeout=_SCALE_TIMEOUT, ANSIBLE_SSH_ARGS=IMPATIENT_SSH)


def _measured(ready: bench.Bench, play: Callable[[bench.Bench], Result]) -> Run:
    started, before = datetime.now(timezone.utc), _processor_seconds()
    result = play(ready)
    if result.exit_code == TIMED_OUT:
        raise LabError(f"the playbook was stopped after {result.seconds:.0f} s:\n{result.output[-2000:]}")
    return Run(
        definition="",
        host="",
        hosts_in_run=len(ready.newcomers),
        started=started.isoformat(timespec="seconds"),
        exit_code=result.exit_code,
        seconds=result.seconds,
        controller_cpu_seconds=_processor_seconds() - before,
        load=os.getloadavg()[0],
        output=result.output,
    )


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
