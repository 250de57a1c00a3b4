# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Makes `run_once` hold under a strategy such as `free`, which starts a task for every host all the same."""

from __future__ import annotations

import fcntl
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.playbook.task import Task

Result = dict[str, Any]

_IN_STEP = ("linear", "debug", "mitogen", "mitogen_linear")


def once_for_the_play(task: Task, task_vars: Mapping[str, Any], work: Callable[[], Result]) -> Result:
    """The first host to arrive does the `work` for all, and the others get its result.

    A slower host may have set variables since then. For such a host the work is done again.
    """
    if task.get_play().strategy.rpartition(".")[2] in _IN_STEP:
        return work()
    host = task_vars["inventory_hostname"]
    # Ansible makes this directory for the run, and removes it afterwards.
    path = Path(constants.DEFAULT_LOCAL_TMP, f"scaleguard-{_digest([task.get_play()._uuid, *_places(task)])}")
    with path.open("a+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        shared = json.loads(file.read() or '{"waiting": {}}')
        if shared["waiting"].pop(host, None) == _variables_set(task, host):
            result: Result = {name: value for name, value in shared["result"].items() if name != "ansible_stats"}
        else:
            result = work()
            others = (other for other in task_vars["ansible_play_batch"] if other != host)
            shared = {"result": result, "waiting": {other: _variables_set(task, other) for other in others}}
        file.truncate(0)
        json.dump(shared, file)
    return result


def _places(step: Any) -> Iterator[str]:
    """An included task is loaded anew for each host, so only the lines that led to it tell that it is the same."""
    while step is not None:
        yield str(step.get_path())
        step = step._parent


def _variables_set(task: Task, host: str) -> str:
    manager = task.get_variable_manager()
    given = {**manager._vars_cache.get(host, {}), **manager._nonpersistent_fact_cache.get(host, {})}
    registered = [name for name, value in given.items() if isinstance(value, Mapping) and "changed" in value]
    return _digest({name: value for name, value in given.items() if name not in registered})


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=lambda _other: None).encode()).hexdigest()
