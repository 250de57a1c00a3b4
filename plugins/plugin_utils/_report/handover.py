# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Carries the verdict of scale from its gate to post_scale, and to the callback that sees the run end.

Each is a process of its own. After a failure in kubespray no task runs, so the report is written at every step.
"""

from __future__ import annotations

import pickle
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ...module_utils._core.errors import InputError
from ...module_utils._core.redaction import redact
from .._ansible.controller import run_directory
from .console import results, show
from .files import write_reports
from .model import Report
from .whole_run import WholeRun

# The callback has these two names too, as it must not import this file in every run.
_RUN = "scaleguard-scale"
_CALLBACK = "scaleguard-callback"


def after_gate(run: WholeRun) -> Report:
    return _keep(run, is_over=not run.runs_kubespray)


def after_post_scale(after: Report) -> Report:
    return _keep(replace(_kept(), after=after), is_over=True)


def at_the_end(failures: Mapping[str, str]) -> Callable[[], None]:
    """`failures` has the task at which each host failed after the gate. What it returns prints the verdict."""
    run = _kept()
    (run_directory() / _RUN).unlink()
    own = {host: redact(task) for host, task in failures.items() if host not in run.gate.failed_hosts}
    run = replace(run, failures=own if run.runs_kubespray else {})
    with suppress(InputError):  # the report of the last stage stands, and one that could not be written has said so
        _write(run)
    return partial(show, results(run.report()))


def _keep(run: WholeRun, *, is_over: bool) -> Report:
    (run_directory() / _RUN).write_bytes(pickle.dumps(run))
    if is_over and not (run_directory() / _CALLBACK).exists():
        show(results(run.report()))
    return _write(run)


def _kept() -> WholeRun:
    run: WholeRun = pickle.loads((run_directory() / _RUN).read_bytes())  # noqa: S301 - only this run can write there
    return run


def _write(run: WholeRun) -> Report:
    report = run.report()
    if run.directory:
        write_reports(report, run.directory)
    return report
