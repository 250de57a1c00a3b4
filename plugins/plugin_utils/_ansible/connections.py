# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Runs a module on any inventory host, with the connection, privilege escalation and shell that a task would get."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.executor.process import worker
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.playbook.task import Task
from ansible.plugins import loader as plugin_loader
from ansible.plugins.action import ActionBase
from ansible.plugins.action.normal import ActionModule
from ansible.plugins.loader import become_loader, connection_loader
from ansible.template import Templar
from ansible.utils.display import Display

from ...module_utils._core.errors import InputError
from .variables import Variables

ANSWER = '"answer":'
"""What the raw output of a private module holds. Its values are not redacted, as the controller works with them."""


def run_module(
    task: Task, variables: Variables, module: str, arguments: Mapping[str, object], connect_timeout: float
) -> dict[str, Any]:
    """The module's result, in which Ansible's errors appear as `failed` or `unreachable`. Only for a child process."""
    task_vars = dict(variables.raw)
    task_vars["ansible_facts"] = dict(task_vars.get("ansible_facts", {}))
    _keep_answers_off_the_display()
    try:
        action = _connect(task, variables, task_vars, connect_timeout)
        try:
            return dict(action._execute_module(module_name=module, module_args=dict(arguments), task_vars=task_vars))
        finally:
            action._remove_tmp_path(action._connection._shell.tmpdir)
    except AnsibleConnectionFailure as error:
        return {"unreachable": True, "msg": error.message}
    except (AnsibleError, InputError) as error:
        return {"failed": True, "msg": str(error)}


def pack_module(task: Task, module: str) -> None:
    """Fill Ansible's cache with the module's payload, which the first call would otherwise have to wait for."""
    own_action(task)._configure_module(module, {}, {"ansible_python_interpreter": "python3"})


def own_action(task: Task) -> ActionBase:
    """One that runs modules on the controller."""
    context = worker.current_worker._play_context
    return _action(task, _load(connection_loader, "connection", "local", context, None), context, Templar(None))


def _action(task: Task, connection: Any, context: Any, templar: Templar) -> ActionBase:
    """A plain one. Mitogen changes the class of the task's own, and its connections do not survive a fork."""
    return ActionModule(task, connection, context, task.get_loader(), templar, plugin_loader)


def _keep_answers_off_the_display() -> None:
    """At -vvv SSH prints a module's raw output. `no_log` would stop that, but also hide why a connection failed."""
    display = Display()
    display.verbose = partial(_unless_answer, display.verbose)
    display.debug = lambda *_arguments, **_options: None  # it prints the output in pieces


def _unless_answer(show: Callable[..., None], msg: object, *arguments: object, **options: object) -> None:
    show("the module's answer is not shown" if ANSWER in str(msg) else msg, *arguments, **options)


def _connect(task: Task, variables: Variables, task_vars: dict[str, Any], connect_timeout: float) -> ActionBase:
    templar = Templar(loader=variables.loader, variables=task_vars)
    # The action's own context is already bent to the first host; the worker's is as the command line left it.
    context = worker.current_worker._play_context.set_task_and_variable_override(task, task_vars, templar)
    context.post_validate(templar)
    context.remote_addr = context.remote_addr or task_vars["inventory_hostname"]
    context.connection = str(variables.get("ansible_connection") or task.connection).removeprefix("mitogen_")
    keywords = {**task.dump_attrs(), "password": context.password, "become_pass": context.become_pass}
    keywords = {name: value for name, value in keywords.items() if value is not None}
    for name in ("retries", "timeout"):  # a connection's options of these names mean something else
        keywords.pop(name, None)

    def configure(kind: str, plugin: Any) -> None:
        names = constants.config.get_plugin_vars(kind, plugin._load_name)
        plugin.set_options(task_keys=keywords, var_options={n: variables.get(n) for n in names if n in variables})

    connection = _load(connection_loader, "connection", context.connection, context, None)
    configure("connection", connection)
    configure("shell", connection._shell)
    if boolean(variables.get("ansible_become", task.become) or False):
        become = _load(become_loader, "become", variables.get("ansible_become_method") or task.become_method)
        configure("become", become)
        connection.set_become_plugin(become)
    if connection.transport == "ssh":
        # Kubespray's ansible.cfg allows 100 attempts of 300 s. Of two values for one option, ssh takes the first.
        impatient = f"-o ConnectionAttempts=1 -o ConnectTimeout={math.ceil(connect_timeout)}"
        connection.set_option("ssh_args", f"{impatient} {connection.get_option('ssh_args') or ''}")
        connection.set_option("reconnection_retries", 0)
    return _action(task, connection, context, templar)


def _load(loader: Any, kind: str, name: str, *arguments: object) -> Any:
    # Through the class, as Mitogen replaces the methods of the loader itself.
    plugin = type(loader).get_with_context(loader, name, *arguments).object
    if not plugin:
        raise AnsibleError(f"the {kind} plugin '{name}' was not found")
    return plugin
