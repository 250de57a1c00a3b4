# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Does work once for the play where a task starts for every host, as under the strategy `free`."""

from __future__ import annotations

import fcntl
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ansible.playbook.task import Task

from .controller import run_directory
from .self_test import CORE
from .template_inputs import ANYTHING, names_in

Result = dict[str, Any]

_IN_STEP = ("linear", "debug", "mitogen", "mitogen_linear")


def once_for_the_play(task: Task, task_vars: Mapping[str, Any], work: Callable[[], Result]) -> Result:
    """The first host to arrive does the `work` for all, and the others get its result.

    A slower host may have got variables or groups since then. For such a host the work is done again.
    """
    if task.run_once and task.get_play().strategy.rpartition(".")[2] in _IN_STEP:
        return work()
    host = task_vars["inventory_hostname"]
    path = run_directory() / f"scaleguard-{_digest([task.get_play()._uuid, *_places(task)])}"
    with path.open("a+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        shared = json.loads(file.read() or '{"waiting": {}}')
        if _is_unchanged(shared["waiting"].pop(host, None), _given_to(task, host), task_vars):
            result: Result = {name: value for name, value in shared["result"].items() if name != "ansible_stats"}
        else:
            waiting = {other: _given_to(task, other) for other in task_vars["ansible_play_batch"] if other != host}
            shared = {"waiting": waiting, "result": (result := work())}
        file.truncate(0)
        json.dump(shared, file)
    return result


def one_failure_skips_a_rescue(task: Task) -> bool:
    """Up to core 2.16, any_errors_fatal ends the play at once unless every host has failed."""
    if tuple(map(int, CORE.split(".")[:2])) > (2, 16):
        return False
    step: Any = task
    while step is not None and not (getattr(step, "rescue", None) or getattr(step, "always", None)):
        step = step._parent
    return step is not None


def _places(step: Any) -> Iterator[str]:
    """An included task is loaded anew for each host, so only the lines that led to it tell that it is the same."""
    while step is not None:
        yield str(step.get_path())
        step = step._parent


def _given_to(task: Task, name: str) -> dict[str, str]:
    """A digest of each thing that a task can give to a host. Its facts are left out, as a stage asks for them anew."""
    manager = task.get_variable_manager()
    host = manager._inventory.get_host(name)
    given = {**host.vars, **manager._vars_cache.get(name, {}), **manager._nonpersistent_fact_cache.get(name, {})}
    given["group_names"] = sorted(group.name for group in host.get_groups())
    return {name: _digest(value) for name, value in given.items() if not name.startswith("__scaleguard_")}


def _is_unchanged(then: Mapping[str, str] | None, now: Mapping[str, str], task_vars: Mapping[str, Any]) -> bool:
    """A task's registered result counts only where some variable may read it."""
    if then is None:
        return False
    changed = {name for name in {*then, *now} if then.get(name) != now.get(name)}
    if not all(isinstance(task_vars.get(name), Mapping) and "changed" in task_vars[name] for name in changed):
        return False
    templates = [value for name, value in task_vars.items() if name not in ("hostvars", "vars")] if changed else []
    return names_in(templates).isdisjoint({*changed, "hostvars", "vars", ANYTHING})


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=lambda _other: None).encode()).hexdigest()
