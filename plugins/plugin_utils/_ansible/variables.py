# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A host's variables, templated one at a time, and once for all hosts that have the same inputs."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

from ansible.errors import AnsibleError, AnsibleUndefinedVariable
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar

from ...module_utils._core.errors import InputError
from .memo import Memo
from .template_inputs import ANYTHING, FACT, WILDCARD, interpolate
from .templates import as_text, is_template

Result = TypeVar("Result")
Own = TypeVar("Own", bound="Variables")

_MISSING_PLUGIN = re.compile(r"""(?:No (?:filter|test) named|Could not load|lookup plugin) ['"(]([\w.]+)['")]""")
_UNDEFINED_NAME = re.compile(r"'(\w+)' is undefined")
_UNSET = object()


@dataclass(frozen=True)
class Failure:
    """Why a value cannot be templated. Ansible's own message quotes templates and values, so it is never kept."""

    reason: str
    undefined: bool = False
    """Whether `is defined` and `default` would take the value for one that is not set."""
    unset: str = ""
    """The variable that is missing, if that is the reason."""


class Variables:
    """Values are plain data that other hosts share: do not change them."""

    def __init__(self, loader: DataLoader, raw: Mapping[str, Any], memo: Memo | None = None) -> None:
        self.loader = loader
        self.raw = raw
        self._memo = memo or Memo()
        self._read: set[str] = set()
        self._values: dict[str, Any] = {}
        self._inputs: dict[str, frozenset[str]] = {}

    def __contains__(self, name: str) -> bool:
        self._read.add(name)
        return name in self.raw

    @property
    def names_read(self) -> Iterable[str]:
        """All that was asked for so far, with what that rests on."""
        return self._read

    def get(self, name: str, default: object = None) -> Any:
        """The variable's value, or `default` if it is not set."""
        value = self.attempt(name) if name in self else default
        if isinstance(value, Failure):
            raise InputError(f"{name} cannot be worked out: {value.reason}")
        return value

    def optional(self, name: str, default: object = None) -> Any:
        """As `name | default(...)`: a value that rests on something undefined counts as not set."""
        value = self.attempt(name)
        return default if isinstance(value, Failure) and value.undefined else self.get(name)

    def attempt(self, name: str) -> Any:
        """The variable's value, or a `Failure`."""
        if name not in self:
            return Failure(f"{name} is not set", undefined=True, unset=name)
        self._read |= self._inputs_of(name)
        if name not in self._values:
            self._values[name] = Failure("it refers to itself")
            self._values[name] = self.evaluate(self.raw[name])
        return self._values[name]

    def written(self, name: str) -> Any:
        """The variable as it was written, before templating; None if it is not set."""
        return self.raw[name] if name in self else None

    def evaluate(self, written: object) -> Any:
        """A part of some variable as it was written, templated; or a `Failure`."""
        if _is_data(written):
            return plain_data(written)
        return self.once(self._memo.number(written), lambda: self._template(written))

    def inputs(self, written: object) -> frozenset[str]:
        """The names that `written` rests on, directly or not."""
        names = frozenset().union(*map(self._inputs_of, self._memo.names_in(written)))
        self._read |= names
        return names

    def may_read_facts(self, *names: str) -> bool:
        """Whether the value of one of these variables may change once the host's facts are known."""
        inputs = (each for name in names for each in self.inputs(self.written(name)))
        return any(name.startswith("ansible_") or name in (ANYTHING, "hostvars") for name in inputs)

    def unset_facts(self, *names: str) -> set[str]:
        """The facts that these variables name and the host lacks, by their names in `ansible_facts`."""
        inputs = {each for name in names for each in self.inputs(self.written(name)) if each not in self.raw}
        facts = (name.removeprefix(FACT).removeprefix("ansible_") for name in inputs if name.startswith("ansible_"))
        return {fact for fact in facts if fact not in self.raw.get("ansible_facts", {})}

    def once(self, question: Hashable, work: Callable[[], Result]) -> Result:
        """The result of `work`, which may depend on nothing but `question` and what it reads from these variables."""
        answers = self._memo.results[question, self.loader]  # the loader tells where relative paths start
        for names, results in answers.items():
            numbers = self._numbers(names)
            if numbers in results:
                self._read.update(names)
                return cast("Result", results[numbers])
        outer, self._read = self._read, set()
        try:
            result = work()
            names = tuple(sorted(self._read))
        finally:
            outer |= self._read
            self._read = outer
        answers.setdefault(names, {})[self._numbers(names)] = result
        return result

    def over(self: Own, defaults: Mapping[str, Any]) -> Own:
        """These variables, with `defaults` below them as a role's defaults are."""
        return type(self)(self.loader, {**defaults, **self.raw}, self._memo)

    def under(self: Own, overrides: Mapping[str, Any]) -> Own:
        return type(self)(self.loader, {**self.raw, **overrides}, self._memo)

    def as_type(self, kind: type[Own]) -> Own:
        return kind(self.loader, self.raw, self._memo)

    def _numbers(self, names: Iterable[str]) -> tuple[int, ...]:
        raw, number = self.raw, self._memo.number
        return tuple([number(raw[name] if name in raw else self._implicit(name)) for name in names])

    def _implicit(self, name: str) -> object:
        """What stands for a name that is no variable."""
        if name.startswith(FACT):
            return self.raw.get("ansible_facts", {}).get(name.removeprefix(FACT), _UNSET)
        if WILDCARD in name:
            return fnmatch.filter(self.raw, name)
        return self if name == ANYTHING else _UNSET

    def _inputs_of(self, name: str) -> frozenset[str]:
        if name not in self._inputs:
            found, todo = {name}, [name]
            while todo:
                fresh = self._named_by(todo.pop()) - found
                found |= fresh
                todo += fresh
            self._inputs[name] = frozenset(found)
        return self._inputs[name]

    def _named_by(self, name: str) -> frozenset[str]:
        if WILDCARD in name:
            return frozenset(fnmatch.filter(self.raw, name))
        if name == "vars":
            return frozenset([ANYTHING])
        if name.startswith(FACT):
            return self._memo.names_in(self._implicit(name))
        if name not in self.raw or name == "hostvars":
            return frozenset()
        return self._memo.names_in(self.raw[name])

    def _template(self, written: object) -> Any:
        try:
            if ANYTHING in self.inputs(written):
                return plain_data(Templar(loader=self.loader, variables=self._all()).template(written))
            values = self._ahead(self._memo.names_in(written))
            if isinstance(written, str) and (text := interpolate(written, values)) is not None:
                return text
            # With its inputs in place of their templates, Ansible does not compile those again at each use.
            self._scope.update({name: as_text(value) for name, value in values.items()})
            return plain_data(self._templar.template(written))
        except Exception as error:  # noqa: BLE001 - a filter may raise anything, and its message may hold a secret
            return _failure(error)

    def _ahead(self, names: Iterable[str]) -> dict[str, Any]:
        """The values of those of `names` that cost little, should the template not use them after all."""
        texts = (name for name in names if isinstance(self.raw.get(name), str))
        cheap = (name for name in texts if "hostvars" not in self._inputs_of(name))
        return {name: value for name in cheap if not isinstance(value := self.attempt(name), Failure)}

    def _all(self) -> dict[str, Any]:
        return {**self.raw, "vars": self.raw}

    @cached_property
    def _scope(self) -> dict[str, Any]:
        return self._all()

    @cached_property
    def _templar(self) -> Templar:
        return Templar(loader=self.loader, variables=self._scope)


@contextmanager
def reading_variables_of(host: str) -> Iterator[None]:
    """Ansible has read only those of the play's hosts so far. Its own message would quote the file."""
    try:
        yield
    except AnsibleError as error:
        raise InputError(
            f"{_file_of(error)} cannot be read or decrypted, so the variables of {host} "
            f"are not known; `ansible-inventory --host {host}` shows why"
        ) from None


def _file_of(error: BaseException | None) -> str:
    if error is None:
        return "a file in host_vars or group_vars"
    origin = getattr(error, "obj", None)
    file = getattr(origin, "path", None) or getattr(origin, "ansible_pos", [""])[0]
    return str(file or _file_of(error.__cause__ or error.__context__))


def flag(value: object) -> bool:
    """A value as a module's boolean option takes it."""
    return bool(boolean(value, strict=False))


def _failure(error: Exception) -> Failure:
    message = str(error)
    if plugin := _MISSING_PLUGIN.search(message):
        return Failure(f"it uses the plugin {plugin[1]}, which failed or is not installed")
    if isinstance(error, AnsibleUndefinedVariable):
        if names := _UNDEFINED_NAME.findall(message):
            return Failure(f"{names[-1]} is not set", undefined=True, unset=names[-1])
        return Failure("it reads a key that does not exist", undefined=True)
    if "decrypt" in message.lower() or "vault secret" in message:
        return Failure("it is vaulted, and no vault password that was given opens it")
    return Failure("its template fails; Ansible's message is withheld, as it may quote a secret")


def _is_data(value: object) -> bool:
    """Whether there is nothing in `value` to template or decrypt."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return all(map(_is_data, value))
    return value is None or (isinstance(value, str | int | float) and not is_template(value))


def plain_data(value: Any) -> Any:
    """Sheds Ansible's own types: vaulted, unsafe, tagged and lazy values."""
    if isinstance(value, str):
        return "".join((value, ""))  # noqa: FLY002 - str() and f-strings keep the subclass
    if isinstance(value, Mapping):
        return {plain_data(key): plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(item) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return value + 0
    return plain_data(str(value))
