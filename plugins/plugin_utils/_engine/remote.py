# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Puts questions to hosts through the private module, many hosts at once."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ...module_utils._core.durations import spoken
from ...module_utils._core.errors import InputError, located
from ...module_utils._core.excerpts import quoted
from ...module_utils._core.module import answer
from ...module_utils._core.records import exchanged_by, from_plain, to_plain
from .._ansible.connections import ANSWER, pack_module, run_module
from .._ansible.controller import forks
from .._ansible.private_modules import private_module
from .._ansible.processes import Job, Pool
from .._ansible.progress import Progress

if TYPE_CHECKING:
    from ansible.playbook.task import Task

    from .._ansible.variables import Variables

Question = TypeVar("Question")
Answer = TypeVar("Answer")

START_UP = 14.0
"""Seconds that a call gets on top of its work, for SSH, sudo and Python to start."""

_CAUSES = (
    ("become", r"sudo|privilege escalation|become password|su password"),
    ("no_python", r"python[\d.]*'?(: (command )?not found|: No such file| was not found)|No python interpreters"),
    ("old_python", r"requires Python|SyntaxError"),
    ("login", r"Permission denied \(|incorrect password|Too many authentication failures|sshpass"),
    ("host_key", r"Host key verification failed"),
    ("timeout", r"timed out"),
)


@dataclass(frozen=True)
class Unreachable:
    """Why a question got no answer."""

    cause: str
    message: str


@dataclass(frozen=True)
class _Reply(Generic[Answer]):
    answer: Answer | Unreachable
    python: str = ""


class Call(Generic[Answer]):
    """A question on its way."""

    def __init__(self, job: Job[_Reply[Answer]], found_python: Callable[[str], None]) -> None:
        self._job, self._found_python = job, found_python
        self.cancel = job.cancel

    @property
    def done(self) -> bool:
        """Whether `answer` would return at once."""
        return self._job.done

    def answer(self) -> Answer | Unreachable:
        try:
            reply = self._job.result()
        except ChildProcessError as error:
            return Unreachable("internal_error", str(error))
        if reply.python:
            self._found_python(reply.python)
        return reply.answer


class Remote:
    def __init__(self, task: Task, variables: Callable[[str], Variables], connect_timeout: float) -> None:
        self._task, self._variables, self._connect_timeout = task, variables, connect_timeout
        self.progress = Progress(task.args.get("name", ""))
        # The controller's own worker only waits, and the cluster is asked meanwhile.
        self._pool = Pool(forks() + 1, self.progress.tick)
        self._pythons: dict[str, str] = {}
        self.close = self._pool.close

    def prepare(self, *modules: str) -> None:
        """Pack private modules in the background. If that fails, so will the call, which says why."""

        def work() -> None:
            for module in modules:
                pack_module(self._task, module)

        if modules:
            self._pool.submit(work, seconds=START_UP, late=None)

    def ask(
        self,
        host: str,
        reader: Callable[[Question], Answer] | Callable[[Any, Question], Answer],
        question: Question,
        *,
        seconds: float,
        entry: Callable[..., object] = answer,
        **options: object,
    ) -> Call[Answer]:
        """Have `reader`, a function of module_utils, answer on `host`. `seconds` is the longest that it can take."""
        module, kind = private_module(entry, reader), exchanged_by(reader)[1]

        def work() -> _Reply[Answer]:
            variables = self._variables(host)
            if host in self._pythons:
                variables = variables.under({"ansible_python_interpreter": self._pythons[host]})
            arguments = {"question": to_plain(question), **options}
            result = run_module(self._task, variables, module, arguments, self._connect_timeout)
            if result.get("answer") is None:
                return _Reply(_unreachable(result))
            python = result.get("ansible_facts", {}).get("discovered_interpreter_python", "")
            return _Reply(from_plain(kind, result["answer"]), from_plain(str, python))

        return self._submit(work, seconds, lambda python: self._pythons.update({host: python}), host)

    def here(self, work: Callable[[], Answer | Unreachable], *, seconds: float) -> Call[Answer]:
        """Do `work` on the controller, under the same kind of deadline."""
        return self._submit(lambda: _Reply(work()), seconds, lambda _python: None)

    def _submit(
        self, work: Callable[[], _Reply[Answer]], seconds: float, found_python: Callable[[str], None], host: str = ""
    ) -> Call[Answer]:
        def guarded() -> _Reply[Answer]:
            try:
                return work()
            except InputError as error:
                return _Reply(Unreachable("bad_input", str(error)))
            except Exception as error:  # noqa: BLE001 - a garbled answer must not hide the other hosts
                return _Reply(Unreachable("internal_error", f"the call failed with {located(error)}"))

        seconds += START_UP
        late: _Reply[Answer] = _Reply(Unreachable("timeout", f"no answer within {spoken(seconds)}"))
        return Call(self._pool.submit(guarded, seconds=seconds, late=late, host=host), found_python)


def _unreachable(result: Mapping[str, Any]) -> Unreachable:
    texts = [str(result.get(key) or "").strip() for key in ("module_stderr", "module_stdout", "msg")]
    lines = [line.strip() for text in texts for line in reversed(text.splitlines()) if not _is_noise(line)]
    if "cause" in result:
        return Unreachable(str(result["cause"]), texts[-1])
    for cause, pattern in _CAUSES:
        for line in lines:
            if re.search(pattern, line):
                return Unreachable(cause, _brief(line))
    return Unreachable("unreachable" if result.get("unreachable") else "module_failed", _brief(next(iter(lines), "")))


def _is_noise(line: str) -> bool:
    if not line.strip() or ANSWER in line:
        return True
    return bool(
        re.match(
            r"debug\d|OpenSSH_|sudo: unable to resolve host|Warning: Permanently|(Shared c|C)onnection to .* closed",
            line,
        )
    )


def _brief(line: str) -> str:
    return quoted(line.removeprefix("Failed to connect to the host via ssh: "), 300)
