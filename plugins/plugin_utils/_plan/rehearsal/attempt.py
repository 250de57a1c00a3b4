# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Tries one task for one host: its loop, its conditions, its arguments, and what it would do with them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeVar

from ....module_utils._core.errors import InputError
from ..._ansible.jinja_plugins import dialect
from ..._ansible.task_files import FREE_FORM, place_of
from ..._ansible.templates import as_template, is_template
from ..._ansible.variables import flag
from .checkout_files import CheckoutFiles, LockedError
from .context import listed
from .lookups import find_file
from .model import Failure, Runs, Source
from .scope import ALL_NAMES, Known, Layer, Reads, Scope, names_in
from .steps import Task
from .templates import holds, rendered, value_of
from .values import (
    ASSERTION,
    BAD_FILE,
    BAD_TEMPLATE,
    FAIL_TASK,
    MISSING_FILE,
    OMIT,
    SOMETHING,
    UNKNOWN,
    Fault,
    FaultError,
    Unknown,
    gap_in,
    whole,
)

Result = TypeVar("Result")

INCLUDES = ("include_tasks", "import_tasks", "include_role", "import_role")
_SKIPPED = {"changed": False, "skipped": True, "skip_reason": SOMETHING, "false_condition": UNKNOWN}
_TEMPLATED_KEYWORDS = ("become", "become_user", "connection", "no_log", "throttle", "timeout")
_SETS_VARIABLES = {"service_facts": ["services"], "package_facts": ["packages"], "mount_facts": ["mount_points"]}
_GATHERERS = ("gather_facts", *_SETS_VARIABLES)


@dataclass
class Attempt:
    """What a task does for a host. It names no host of its own, so that hosts with equal inputs can share it."""

    runs: Runs = Runs.NO
    failures: list[Failure] = field(default_factory=list)
    registered: Any = SOMETHING
    sets: dict[str, Any] = field(default_factory=dict)
    """By `set_fact`."""
    loads: dict[str, Any] = field(default_factory=dict)
    """By `include_vars`, as they are written."""
    calls: list[Call] = field(default_factory=list)
    is_undecided: bool = False
    is_not_followed: bool = False


@dataclass(frozen=True)
class Call:
    """One run of the task's module."""

    runs: Runs
    arguments: Mapping[str, Any] = field(repr=False)
    loop_variables: Layer = field(repr=False)
    delegate: Any = None
    keeps_facts_there: bool = False
    may_fail: bool = False
    """Whether the play goes on if it does; likewise the next."""
    may_be_unreachable: bool = False
    text: str | Unknown | None = field(default=None, repr=False)
    """Of the file that it writes."""
    sets: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """What the task has set up to this turn of its loop."""


class Attempter:
    def __init__(self, task: Task, scope: Scope, files: CheckoutFiles, runs: Runs) -> None:
        """`runs` says whether the task is reached."""
        self._task, self._scope, self._files, self._reached = task, scope, files, runs
        self._module, self._attempt = task.place.module, Attempt()
        self._runs, self._loop_variables = runs, dict[str, Any]()
        self._has_failed = False

    def attempt(self) -> Attempt:
        attempt, outer = self._attempt, self._scope
        for turn, (runs, own) in enumerate(self._turns()):
            earlier = {name: Known(value) for name, value in attempt.sets.items()}
            if turn and "register" in self._task.written:
                earlier[self._task.written["register"]] = Known(SOMETHING)
            self._scope = outer.under(earlier | own) if own else outer
            self._runs, self._loop_variables = runs, own
            self._one_turn()
        if attempt.runs is Runs.NO and not self._task.loop and self._reached is Runs.CERTAINLY:
            attempt.registered = _SKIPPED
        return attempt

    def _turns(self) -> Iterator[tuple[Runs, dict[str, Any]]]:
        if not self._task.loop:
            yield self._reached, {}
            return
        control = self._task.written.get("loop_control") or {}
        name, index = str(control.get("loop_var", "item")), control.get("index_var")
        items = self._loop(name)
        for place, item in enumerate([UNKNOWN] if isinstance(items, Unknown) else items):
            is_sure = not isinstance(items, Unknown) and not (isinstance(item, Unknown) and self._task.loop[0])
            numbered = {str(index): Known(place if is_sure else SOMETHING)} if index else {}
            is_reached = is_sure and not (place and "break_when" in control)
            yield self._reached if is_reached else Runs.POSSIBLY, {name: Known(item), **numbered}

    def _loop(self, name: str) -> list[Any] | Unknown:
        """Ansible works a loop out before the conditions. If they skip the task, it forgives what is not set."""
        conditions, is_plain = self._task.context.conditions, bool(self._task.loop and not self._task.loop[0])
        any_item = self._scope.under({name: Known(UNKNOWN)})
        may_run = self._unless_skipped(conditions, any_item)
        if not (may_run or (is_plain and self._unless_skipped(self._task.around.conditions, any_item))):
            return []
        with self._scope.memory.watching() as reads:
            try:
                items = self._items()
            except FaultError as error:
                fault = error.fault
            else:
                return items if may_run else []
        is_fatal = is_plain and fault.cause == BAD_TEMPLATE
        self._runs = self._reached if is_fatal else self._unless_skipped(conditions, self._scope)
        if self._runs:
            self._fail(fault, reads, by_module=False)
        return UNKNOWN if self._runs else []

    def _unless_skipped(self, conditions: tuple[Any, ...], scope: Scope) -> Runs:
        """A condition that fails, as for want of the item, skips nothing."""
        runs = self._reached
        for condition in conditions:
            try:
                found = holds(condition, scope)
            except FaultError:
                return runs
            if found is False:
                return Runs.NO
            runs = runs if found else Runs.POSSIBLY
        return runs

    def _items(self) -> list[Any] | Unknown:
        plugin, written = self._task.loop or ("", None)
        terms = value_of(written, self._scope)
        if plugin.endswith("first_found"):
            folder = next((each for each in ("template", "var") if each in self._module), "file")
            return self._scope.look_up(plugin, listed(terms), {"folder": f"{folder}s"})
        if isinstance(whole(terms), Unknown):
            return UNKNOWN
        if plugin:
            return self._scope.look_up(plugin, terms if isinstance(terms, list) else [terms], {})
        if not isinstance(terms, list | tuple):
            raise FaultError(Fault(BAD_TEMPLATE, f"loops over a {type(terms).__name__}, where Ansible wants a list"))
        return list(terms)

    def _one_turn(self) -> None:
        # Ansible works the delegate out before the conditions, and since core 2.19 does not forgive what is not set.
        if dialect().keeps_types and self._module not in (*INCLUDES, "meta"):
            self._value(self._task.context.keywords.get("delegate_to"))
        for condition in self._task.context.conditions:
            found = self._tried(lambda own=condition: holds(own, self._scope), None)  # type: ignore[misc]
            if found is False:
                return
            self._runs = self._runs if found else Runs.POSSIBLY
        self._attempt.runs = max(self._attempt.runs, self._runs)
        keywords = self._task.context.keywords
        for written in (*self._task.context.environments, *(keywords.get(name) for name in _TEMPLATED_KEYWORDS)):
            if written is not None and self._module not in INCLUDES:
                self._value(written)
        arguments = {
            str(name): value
            for name, written in self._task.arguments.items()
            if name not in ("that", "apply") and (value := self._value(written)) != OMIT
        }
        call = Call(
            self._runs,
            arguments,
            self._loop_variables,
            self._value(keywords.get("delegate_to")),
            self._is_set("delegate_facts") is True,
            self._is_set("ignore_errors") is not False or "failed_when" in self._task.written,
            self._is_set("ignore_unreachable") is not False,
        )
        if work := self._BY_MODULE.get(self._module):
            done = self._tried(lambda: work(self, call), None, by_module=True)
            call = done if isinstance(done, Call) else call  # a condition that is no boolean gives its truth
        self._set_unknown(_SETS_VARIABLES.get(self._module, []))
        if self._module == "add_host" or (self._module not in _GATHERERS and self._files.may_set_facts(self._module)):
            self._attempt.is_not_followed = True
        self._afterwards()
        self._attempt.calls.append(replace(call, sets=dict(self._attempt.sets)) if self._attempt.sets else call)

    def _afterwards(self) -> None:
        written = self._task.written
        for name in ("retries", "delay"):
            if name in written:
                self._value(written[name])
        scope = self._scope.under({written["register"]: Known(SOMETHING)}) if "register" in written else self._scope
        for name in ("changed_when", "failed_when", "until"):
            for condition in listed(written.get(name)):
                if not self._tried(lambda own=condition: holds(own, scope), None):  # type: ignore[misc]
                    break

    def _value(self, written: Any) -> Any:
        if isinstance(written, bool | None):
            return written
        return self._tried(lambda: whole(value_of(written, self._scope)), UNKNOWN)

    def _is_set(self, keyword: str) -> bool | None:
        value = value_of(self._task.context.keywords.get(keyword), self._scope)
        return None if gap_in(value) else flag(value)

    def _tried(self, work: Callable[[], Result], otherwise: Result, *, by_module: bool = False) -> Result:
        """The result of `work`. If that fails, so does the task, and the rehearsal goes on with `otherwise`."""
        with self._scope.memory.watching() as reads:
            try:
                return work()
            except FaultError as error:
                fault = error.fault
        self._fail(fault, reads, by_module=by_module)
        return otherwise if fault.truth is None else fault.truth  # type: ignore[return-value]

    def _fail(self, fault: Fault, reads: Reads, *, by_module: bool) -> None:
        ignores = self._is_set("ignore_errors")
        self._has_failed = True
        if ignores or (by_module and "failed_when" in self._task.written) or self._attempt.failures:
            return
        runs = Runs.POSSIBLY if ignores is None else self._runs
        if fault.cause == FAIL_TASK and runs is not Runs.CERTAINLY:
            return  # such a task is there to react to what a module has found
        holder = self._scope.holder_of(fault.owner) if fault.key and isinstance(fault.owner, dict) else ""
        names = (
            [holder] if holder else self._deciding(reads) if fault.cause in (ASSERTION, FAIL_TASK) else fault.via[::-1]
        )
        written = {name: raw for name in names if not isinstance(raw := self._scope.written(name), Known)}
        sources = (
            Source(name, self._files.shown(place_of(raw)[0]), self._scope.is_users(name))
            for name, raw in written.items()
        )
        fault = replace(fault, owner=None, key=fault.key if holder else "", template=self._files.shown(fault.template))
        self._attempt.failures.append(
            Failure(self._task.place, fault, runs, reads=names_in(reads), sources=tuple(sources))
        )

    def _deciding(self, reads: Reads) -> list[str]:
        """The variables that a condition names. If the user has set none of them, also those of theirs behind them."""
        named = [name for host, name in reads if not host and name not in self._task.context.variables]
        behind = () if any(map(self._scope.is_users, named)) else filter(self._scope.is_users, sorted(names_in(reads)))
        return [name for name in (*named, *behind) if not name.startswith(("ansible_", "inventory_", ALL_NAMES))]

    def _set_unknown(self, names: list[str]) -> None:
        self._attempt.sets |= dict.fromkeys(names, UNKNOWN)

    def _assert_module(self, _call: Call) -> None:
        that = self._task.arguments.get("that")
        for condition in listed(that):
            with self._scope.memory.watching() as reads:
                found = holds(condition, self._scope)
            if found is False:
                text = " ".join(str(condition).split()).removeprefix("{{").removesuffix("}}").strip()
                self._fail(Fault(ASSERTION, f"expects {text}{self._own_words()}", text), reads, by_module=True)
                return
            self._attempt.is_undecided |= found is None

    def _fail_module(self, _call: Call) -> None:
        for condition in listed(self._task.written.get("when")):
            holds(condition, self._scope)  # to learn which variables decide
        conditions = " and ".join(" ".join(str(each).split()) for each in listed(self._task.written.get("when")))
        raise FaultError(Fault(FAIL_TASK, f"fails on purpose{conditions and f', as {conditions}'}{self._own_words()}"))

    def _own_words(self) -> str:
        """Kubespray's message, unless it would show a value."""
        written = self._task.arguments.get("fail_msg") or self._task.arguments.get("msg")
        return f' ("{" ".join(written.split())}")' if isinstance(written, str) and not is_template(written) else ""

    def _template_module(self, call: Call) -> Call | None:
        name = call.arguments.get("src")
        if not isinstance(name, str):
            return None
        if path := find_file(name, "templates", self._scope):
            return replace(call, text=rendered(path, self._scope, call.arguments))
        if not self._files.may_be_made(name):
            raise FaultError(Fault(MISSING_FILE, "names a template that does not exist"))
        return None

    def _copy_module(self, call: Call) -> Call:
        content = call.arguments.get("content")
        return replace(call, text=content) if isinstance(content, str | Unknown) else call

    def _set_fact_module(self, call: Call) -> None:
        converts = not (dialect().keeps_types or dialect().native)
        for written, value in call.arguments.items():
            name = self._value(as_template(written)) if "{" in written else written
            if not isinstance(name, str) or name == FREE_FORM:
                self._attempt.is_not_followed = True
            elif name != "cacheable":
                is_flag = converts and isinstance(value, str) and value.lower() in ("true", "false", "yes", "no")
                self._attempt.sets[name] = self._certain(name, flag(value) if is_flag else value)

    def _certain(self, name: str, value: Any) -> Any:
        """The variable's value after a task that sets it to `value`, if it runs."""
        if self._runs is Runs.CERTAINLY and not self._has_failed:
            return replace(value, defined=True) if isinstance(value, Unknown) else value
        before = self._scope.get(name)
        if not gap_in([before, value]) and before == value:
            return value
        return UNKNOWN if isinstance(before, Fault) or before == UNKNOWN else SOMETHING

    def _getent_module(self, call: Call) -> None:
        self._set_unknown([f"getent_{call.arguments.get('database')}"])

    def _include_vars_module(self, call: Call) -> None:
        name, under = call.arguments.get("file") or call.arguments.get(FREE_FORM), call.arguments.get("name")
        path = find_file(name, "vars", self._scope) if isinstance(name, str) else None
        if path is None or gap_in(under):
            self._attempt.is_not_followed = True
            if isinstance(name, str) and not (path or self._files.may_be_made(name)):
                raise FaultError(Fault(MISSING_FILE, "names a file of variables that does not exist"))
            return
        try:
            loaded = {str(under): self._files.variables(path)} if under else self._files.variables(path)
        except LockedError:
            self._attempt.is_not_followed = True
            return
        except InputError as error:
            raise FaultError(Fault(BAD_FILE, f"loads variables, but {error}")) from None
        is_sure = self._runs is Runs.CERTAINLY and call.arguments.get("hash_behaviour") != "merge"
        self._attempt.loads |= loaded if is_sure else dict.fromkeys(loaded, Known(UNKNOWN))

    _BY_MODULE: ClassVar[dict[str, Callable[[Attempter, Call], Call | None]]] = {
        "assert": _assert_module,
        "fail": _fail_module,
        "template": _template_module,
        "copy": _copy_module,
        "set_fact": _set_fact_module,
        "getent": _getent_module,
        "include_vars": _include_vars_module,
    }
