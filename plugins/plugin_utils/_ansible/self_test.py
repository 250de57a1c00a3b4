# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Tries the private parts of Ansible that this package uses. A stage starts only if all work as expected."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ansible.executor.process import worker
from ansible.playbook.task import Task
from ansible.release import __version__
from ansible.utils.display import Display

from ...module_utils._core.errors import located
from .connections import own_action
from .memo import Memo
from .outside import Outside
from .playbook import Playbook
from .processes import is_orphan
from .templates import as_template, as_text, is_template
from .variables import Failure, Variables

CORE = __version__

_OWN = "__scaleguard_self_test"

TaskVars = Mapping[str, Any]


def broken_parts(task: Task, task_vars: TaskVars) -> list[str]:
    """What does not hold, in a user's words."""
    found = (_tried(claim, holds, task, task_vars) for claim, holds in _CLAIMS.items())
    return [each for each in found if each]


def _tried(failure: str, holds: Callable[[Task, TaskVars], bool], task: Task, task_vars: TaskVars) -> str:
    try:
        return "" if holds(task, task_vars) else failure
    except Exception as error:  # noqa: BLE001 - a changed API may raise anything
        return f"{failure} ({located(error)})"


def _templates_run(task: Task, _task_vars: TaskVars) -> bool:
    raw = {"word": "a", "inner": as_template("{{ word | upper }}"), "outer": as_template("{{ inner ~ word }}")}
    return bool(Variables(task.get_loader(), raw).attempt("outer") == "Aa")


def _text_stays_text(task: Task, _task_vars: TaskVars) -> bool:
    raw = {"fact": as_text("{{ 6 * 7 }}"), "use": as_template("a{{ fact | string }}")}
    return not is_template(raw["fact"]) and Variables(task.get_loader(), raw).attempt("use") == "a{{ 6 * 7 }}"


def _undefined_fails(task: Task, _task_vars: TaskVars) -> bool:
    value = Variables(task.get_loader(), {}).evaluate(as_template(f"a{{{{ {_OWN} }}}}"))
    return isinstance(value, Failure) and value.undefined


def _variables_are_the_tasks(task: Task, task_vars: TaskVars) -> bool:
    manager, name = task.get_variable_manager(), task_vars["inventory_hostname"]
    host = manager._inventory.get_host(name)
    ours = manager.get_vars(play=task.get_play(), host=host, task=task, _hosts=[name], _hosts_all=[name])
    return bool(ours["inventory_hostname"] == name and {*manager.extra_vars, *host.get_vars()} <= ours.keys())


def _facts_can_be_given(task: Task, task_vars: TaskVars) -> bool:
    manager, host = task.get_variable_manager(), task_vars["inventory_hostname"]
    outside = Outside(manager, task.get_loader())
    before = copy.copy(manager._nonpersistent_fact_cache.get(host, {}))
    outside.assume(host, {_OWN: "set"})
    playbook = Playbook(task, Memo(), Path(__file__).parent, (), lambda _host: Variables(task.get_loader(), task_vars))
    variables = playbook.view({host: {_OWN: "gathered"}})(host)
    seen = variables.evaluate(as_template(f"{{{{ {_OWN} }}}} {{{{ hostvars[inventory_hostname].ansible_{_OWN} }}}}"))
    holds = seen == "set gathered" and outside.facts(host)[_OWN] == "set"
    manager._nonpersistent_fact_cache[host] = before
    return bool(holds)


def _modules_can_be_run(task: Task, _task_vars: TaskVars) -> bool:
    context, action = worker.current_worker._play_context, own_action(task)
    inspect.signature(context.set_task_and_variable_override).bind(task, {}, None)
    inspect.signature(action._execute_module).bind(module_name="", module_args={}, task_vars={})
    inspect.signature(action._configure_module).bind("", {}, {})
    inspect.signature(action._remove_tmp_path).bind(action._connection._shell.tmpdir)
    return bool(action._connection.transport == "local")


def _output_can_be_withheld(_task: Task, _task_vars: TaskVars) -> bool:
    display, shown = copy.copy(Display()), list[object]()
    display.verbose = lambda msg, **_options: shown.append(msg)
    display.vvv("")
    return shown == [""] and Display() is Display()


_CLAIMS: dict[str, Callable[[Task, TaskVars], bool]] = {
    "templates give wrong values": _templates_run,
    "text from a host would be run as a template": _text_stays_text,
    "an undefined variable is no error, as with error_on_undefined_vars = false": _undefined_fails,
    "the variables of other hosts cannot be read": _variables_are_the_tasks,
    "facts cannot be read, or given to the plan": _facts_can_be_given,
    "modules cannot be run on other hosts": _modules_can_be_run,
    "a module's output cannot be kept out of the log": _output_can_be_withheld,
    "the task does not run in a child of ansible-playbook": lambda _task, _task_vars: not is_orphan(),
}
