# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Walks one play, task by task for all its hosts, as the strategy `linear` runs it."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ....module_utils._core.errors import InputError
from ..._ansible.controller import option
from ..._ansible.task_files import FREE_FORM, gathering_policy
from ..._ansible.variables import flag
from .attempt import INCLUDES, Attempt, Attempter, Call
from .checkout_files import CheckoutFiles
from .context import Context, listed
from .gathering import Gathering, gathering_of
from .hosts import CONTROLLER_NAMES, Hosts
from .model import Failure, Place, Runs
from .record import Record
from .scope import ALL_NAMES, Known, Layer, Scope, names_in
from .steps import Block, PlaySteps, RoleTasks, Step, Task, Unreadable
from .templates import value_of
from .values import HOLE, SOMETHING, Unknown, gap_in

Reached = Mapping[str, Runs]
"""The hosts that may come to a step, and how surely."""
_MOST_CLASSES = 4
_CANNOT_FAIL = ("set_fact", "debug", "include_vars", "group_by", "meta", *INCLUDES)


class PlayWalker:
    def __init__(
        self,
        hosts: Hosts,
        records: Mapping[str, Record],
        files: CheckoutFiles,
        at: Callable[[Place], None],
    ) -> None:
        """`at` is told of each task, and may end the walk by raising."""
        self._hosts, self._records, self._files, self._at = hosts, records, files, at
        self._steps = PlaySteps(files)
        self._tags = frozenset(option("tags") or ["all"]), frozenset(option("skip_tags") or ())
        self._variables: Layer = {}
        self._members: list[str] = []
        self._limits: dict[str, Runs] = {}
        """For the hosts that have, or may have, left the play."""
        self._done_roles: dict[tuple[object, str], Runs] = {}
        self._notified: dict[str, dict[str, Runs]] = defaultdict(dict)
        self._rescuers = 0
        self._failed: set[str] = set()
        self._may_have_left: set[str] = set()
        """The hosts that may have left the block or role that they were in."""
        self._includes: list[Place] = []
        self._last_scope: tuple[tuple[object, ...], Scope] | None = None

    def walk(self, play: Mapping[str, Any], context: Context, members: list[str]) -> None:
        """`members` are the play's hosts inside the limit, walked or not. `context` has the play's keywords."""
        reached = {host: Runs.CERTAINLY for host in members if host in self._records}
        self._members, self._variables, context = members, context.variables, replace(context, variables={})
        self._load_variables(play, context, reached)
        steps = self._steps
        of_roles = [step for entry in listed(play.get("roles")) for step in steps.role_entry(entry, context)]
        before, own, after = (steps.tasks(play.get(part), context) for part in ("pre_tasks", "tasks", "post_tasks"))
        steps.handlers += steps.tasks(play.get("handlers"), replace(context, tags=frozenset({"always"})))
        batch = SOMETHING if "serial" in play else members
        magic = dict.fromkeys(("ansible_play_hosts", "ansible_play_batch", "play_hosts"), batch)
        magic |= {"ansible_play_hosts_all": members, "ansible_play_role_names": list(steps.role_names)}
        self._variables = {**self._variables, "role_names": Known(SOMETHING)} | {
            name: Known(value) for name, value in magic.items()
        }
        for host in reached:
            if play.get("gather_facts", gathering_policy() != "explicit") is not False:
                self._gather(host, Gathering())
        for section in (before, [*of_roles, *own], after):
            self._all(section, reached)
            self._flush(reached)

    def _load_variables(self, play: Mapping[str, Any], context: Context, reached: Reached) -> None:
        asked = (each["name"] for each in listed(play.get("vars_prompt")))
        self._variables = {**self._variables, **dict.fromkeys(asked, Known(SOMETHING))}
        for entry in listed(play.get("vars_files")):
            first, *others = (value_of(entry, self._hosts[host].scope({}, (), self._variables, ())) for host in reached)
            names = [] if gap_in(first) or any(each != first for each in others) else listed(first)
            paths = (context.directories[0] / folder / str(name) for name in names for folder in ("vars", ""))
            try:
                self._variables = {**self._variables, **self._files.variables(next(filter(os.path.isfile, paths)))}
            except (StopIteration, InputError):
                for host in reached:
                    self._not_followed(host, self._files.place(play, play.get("name"), "vars_files"))

    def _all(self, steps: Sequence[Step], reached: Reached) -> None:
        for step in steps:
            limits = dict.fromkeys(self._may_have_left, Runs.POSSIBLY) | self._limits
            left = {host: min(runs, limits.get(host, runs)) for host, runs in reached.items()} if limits else reached
            if isinstance(step, Task):
                self._task(step, left)
            elif isinstance(step, Block):
                self._block(step, left)
            elif isinstance(step, RoleTasks):
                self._role(step, left)
            else:
                self._unreadable(step, left)

    def _block(self, block: Block, reached: Reached) -> None:
        if block.rescue:
            self._rescuers, outer, self._failed = self._rescuers + 1, self._failed, set()
            before = set(self._may_have_left)
            self._all(block.body, reached)
            self._may_have_left = before
            self._rescuers, failed, self._failed = self._rescuers - 1, self._failed, outer
            self._all(
                block.rescue,
                {host: min(runs, runs if host in failed else Runs.POSSIBLY) for host, runs in reached.items()},
            )
        else:
            self._all(block.body, reached)
        self._all(block.always, reached)

    def _role(self, role: RoleTasks, reached: Reached) -> None:
        """Ansible takes a role for done once one of its tasks has run."""
        done = {host: self._done_roles.get((role.identity, host), Runs.NO) for host in reached}
        starts, before = {host: len(self._records[host].trace) for host in reached}, set(self._may_have_left)
        self._all(role.steps, {host: min(runs, done[host].opposite) for host, runs in reached.items()})
        self._may_have_left = self._may_have_left if self._rescuers else before
        for host, start in starts.items() if role.identity else ():
            ran = (runs for _place, runs in self._records[host].trace[start:])
            self._done_roles[role.identity, host] = max([done[host], *ran])

    def _unreadable(self, step: Unreadable, reached: Reached) -> None:
        for host, runs in reached.items():
            if runs and step.fault and not self._rescuers:
                self._records[host].fail(Failure(step.place, step.fault, min(runs, self._sureness(host))))
            if runs:
                self._not_followed(host, step.place)

    def _task(self, task: Task, reached: Reached) -> None:
        self._at(task.place)
        is_chosen = task.context.is_chosen(*self._tags)
        hosts = [host for host, runs in reached.items() if runs and is_chosen]
        once = (
            value_of(task.context.keywords["run_once"], self._scope(task, hosts[0]))
            if hosts and "run_once" in task.context.keywords
            else False
        )
        is_once = not gap_in(once) and flag(once)
        attempts = dict(self._attempts(task, {host: reached[host] for host in (hosts[:1] if is_once else hosts)}))
        stands_in = is_once and hosts[0] != self._members[0] and self._members[0] not in self._records
        for host in reached:
            runs = attempts[host].runs if host in attempts else Runs.NO
            self._records[host].trace.append((task.place, min(runs, Runs.POSSIBLY) if stands_in else runs))
        for host, attempt in attempts.items():
            self._note(task, host, attempt, is_once=is_once, stands_in=stands_in)
            # Even the play's hosts that are outside the include get what such a task sets.
            sharers = [each for each in self._members if each in self._records] if is_once else [host]
            self._apply(task, hosts if is_once else [host], sharers, attempt)
        if task.place.module in INCLUDES:
            self._include(task, attempts)
        elif task.place.module == "meta":
            self._meta(
                str(task.arguments.get(FREE_FORM)), {host: each.runs for host, each in attempts.items() if each.runs}
            )

    def _attempts(self, task: Task, reached: Reached) -> Iterator[tuple[str, Attempt]]:
        """Hosts share one where they have the same values for all that it has read."""
        classes: list[tuple[Collection[str], tuple[object, ...], Attempt]] = []
        for host, runs in reached.items():
            own = self._hosts[host]
            attempt = next((found for names, key, found in classes if key == (runs, *own.identity(names))), None)
            if attempt is None:
                with self._hosts.memory.watching() as reads:
                    attempt = Attempter(task, self._scope(task, host), self._files, runs).attempt()
                if len(reached) > 1 and len(classes) < _MOST_CLASSES and ALL_NAMES not in (read := names_in(reads)):
                    names = list(read & self._hosts.differing)
                    classes.append((names, (runs, *own.identity(names)), attempt))
            yield host, attempt

    def _scope(self, task: Task, host: str) -> Scope:
        """Tasks that follow one another mostly see the same variables."""
        context, steps = task.context, self._steps
        of_task = (context.magic, context.variables, context.role_variables, steps.variables)
        defaults = (context.role_defaults, steps.defaults)
        key = (host, self._hosts.version, context.parameters, *of_task, *defaults)
        last = self._last_scope
        if not (
            last
            and last[0][:2] == key[:2]
            and all(ours is theirs for ours, theirs in zip(key[2:], last[0][2:], strict=True))
        ):
            last = self._last_scope = (
                key,
                self._hosts[host].scope(context.parameters, of_task, self._variables, defaults),
            )
        return last[1]

    def _note(self, task: Task, host: str, attempt: Attempt, *, is_once: bool, stands_in: bool) -> None:
        """With `stands_in` the task really runs for a host that is not walked, whose variables may be others."""
        record = self._records[host]
        record.add(task.place, attempt, is_rescued=bool(self._rescuers))
        if self._rescuers and (attempt.failures or (attempt.runs and task.place.module not in _CANNOT_FAIL)):
            self._may_have_left.add(host)
        for failure in attempt.failures:
            if self._rescuers:
                self._failed |= {host} if failure.runs is Runs.CERTAINLY else set()
            elif stands_in and not self._hosts.are_alike(host, self._members[0], failure.reads):
                record.fail(replace(failure, once=True, runs=Runs.POSSIBLY))
            else:
                record.fail(replace(failure, once=is_once, runs=min(failure.runs, self._sureness(host))))
        if attempt.is_not_followed:
            self._not_followed(host, task.place)

    def _sureness(self, host: str) -> Runs:
        """What was not followed may have changed any value."""
        return Runs.POSSIBLY if self._hosts[host].may_have_any else Runs.CERTAINLY

    def _apply(self, task: Task, hosts: Sequence[str], sharers: Sequence[str], attempt: Attempt) -> None:
        """The task has run for the first of `hosts`, in the name of all of them. `sharers` get its variables."""
        known, module, registered = self._hosts.memory.known, task.place.module, attempt.registered
        if attempt.loads:
            for host in sharers:
                self._hosts[host].included |= attempt.loads
            self._hosts.changed(attempt.loads)
        for call in attempt.calls:
            targets = [str(call.delegate)] if call.keeps_facts_there and call.delegate else sharers
            if call.sets:
                self._give(targets, {name: known(value) for name, value in call.sets.items()})
            for host in targets if module in ("setup", "gather_facts") else ():
                self._gather(host, gathering_of(call.arguments))
            for host in hosts if module == "group_by" else ():
                for key in (call.arguments.get("key"), *listed(call.arguments.get("parents"))):
                    name = (key.text if isinstance(key, Unknown) else str(key)).replace(" ", "-")
                    self._hosts.join(host, name, is_certain=call.runs is Runs.CERTAINLY)
            registered = self._carry_out(task, hosts, call) or registered
        if "register" in task.written:
            self._give(sharers, {task.written["register"]: known(SOMETHING if task.loop else registered)})

    def _carry_out(self, task: Task, hosts: Sequence[str], call: Call) -> Any:
        """What the module does on its machine, and to the handlers. Returns its result, if that is known."""
        result, changes, name = None, False, str(call.delegate or hosts[0])
        if name in CONTROLLER_NAMES or task.place.module == "fetch":
            self._files.note_work_on_controller(call.arguments)
        if name in self._hosts.answers:
            machine, rule = self._hosts[name].machine, task.written.get("changed_when")
            result = machine.result_of(task.place.module, call)
            if result and result.get("failed") and "failed_when" in task.written:
                result = {**result, "failed": SOMETHING}
            call = replace(call, runs=Runs.POSSIBLY) if task.context.keywords.get("check_mode") else call
            changes = machine.change(task.place.module, call, is_said_not_to=rule is False) and rule is None
        for handler in listed(task.context.keywords.get("notify")):
            notified = self._notified[str(handler)]
            notified |= {
                host: max(notified.get(host, Runs.NO), Runs.CERTAINLY if changes else Runs.POSSIBLY) for host in hosts
            }
        return result

    def _give(self, hosts: Sequence[str], values: Layer) -> None:
        for host in filter(None, map(self._hosts.reachable, hosts)):
            host.set |= values
        self._hosts.changed(values)

    def _gather(self, host: str, gathering: Gathering) -> None:
        if found := self._hosts.reachable(host):
            found.gather(gathering)
            self._hosts.changed()

    def _not_followed(self, host: str, place: Place) -> None:
        self._records[host].not_followed.append(place)
        self._hosts[host].may_have_any = True
        self._hosts.changed()

    def _include(self, task: Task, attempts: Mapping[str, Attempt]) -> None:
        """Hosts that include the same with the same item go through it together."""
        known = self._hosts.memory.known
        included: dict[object, tuple[Call, dict[str, Runs]]] = {}
        for host, attempt in attempts.items():
            for turn, call in enumerate(attempt.calls):
                choices = self._choices(task, call)
                for each in choices:
                    items = (known(item.value) for item in each.loop_variables.values())
                    included.setdefault((turn, known(each.arguments), *items), (each, {}))[1][host] = each.runs
                if not (choices or attempt.failures):
                    self._not_followed(host, task.place)
        self._includes.append(task.place)
        for call, reached in included.values():
            # A file that retries by including itself has made all that it sets unknown after a second pass.
            if Runs.CERTAINLY in reached.values() or self._includes.count(task.place) <= 1:
                self._all(self._steps.included(task, call.arguments, call.loop_variables), reached)
        self._includes.pop()

    def _choices(self, task: Task, call: Call) -> list[Call]:
        """If only a part of a file's name is not known, each file that fits the rest may be included."""
        if not gap_in(call.arguments):
            return [call]
        name = call.arguments.get(FREE_FORM) or call.arguments.get("file")
        pattern = name.text if isinstance(name, Unknown) else HOLE
        found = (
            ()
            if pattern.startswith((HOLE, "/"))
            else task.context.directories[0].glob(re.sub(f"{HOLE}+", "*", pattern))
        )
        return [replace(call, runs=Runs.POSSIBLY, arguments={FREE_FORM: str(path)}) for path in sorted(found)]

    def _meta(self, action: str, reached: Reached) -> None:
        if action == "flush_handlers":
            self._flush(reached)
        elif action == "end_role":
            self._may_have_left.update(reached)
        elif action in ("end_host", "end_play", "end_batch"):
            for host, runs in reached.items():
                self._limits |= dict.fromkeys([host] if action == "end_host" else self._members, runs.opposite)

    def _flush(self, reached: Reached) -> None:
        """Of handlers that have one name, Ansible runs the last."""
        handlers = (
            {handler.place.name: handler for handler in _tasks_among(self._steps.handlers)} if self._notified else {}
        )
        for handler in handlers.values():
            notices = [
                self._notified.get(str(name), {})
                for name in (handler.place.name, *listed(handler.written.get("listen")))
            ]
            hosts = {
                host: min(runs, max(each.get(host, Runs.NO) for each in notices)) for host, runs in reached.items()
            }
            if any(hosts.values()):
                self._task(handler, {host: runs for host, runs in hosts.items() if runs})
        for name, notified in list(self._notified.items()):
            # Where this point may not be reached, the handlers may run later.
            left = {
                host: Runs.POSSIBLY if host in reached else runs
                for host, runs in notified.items()
                if reached.get(host) is not Runs.CERTAINLY
            }
            self._notified[name] = left
            if not left:
                del self._notified[name]


def _tasks_among(steps: Sequence[Step]) -> Iterator[Task]:
    for step in steps:
        if isinstance(step, Block):
            yield from _tasks_among([*step.body, *step.always])
        elif isinstance(step, Task):
            yield step
