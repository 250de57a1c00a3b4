# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Work in child processes, a bounded number at a time, each with a deadline that nothing it waits for can outlast."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")

GRACE = 3.0
"""Seconds that a job gets to clean up, after its deadline or the end of the run."""

_POLL = 0.2

# Ansible's own workers are forks too; a fork inherits the inventory, the vault secrets and the loaded plugins.
_FORK = multiprocessing.get_context("fork")


class _Overdue(BaseException):
    """Not an Exception, so that Ansible's own handlers let it through."""


class Job(Generic[Result]):
    def __init__(self, pool: Pool, work: Callable[[], Result], seconds: float, late: Result, host: str) -> None:
        self._pool, self._work, self._seconds, self.host = pool, work, seconds, host
        self._outcome: Result | Exception = late
        self._process: BaseProcess | None = None
        self._cancelled = False
        self.done = False

    def result(self) -> Result:
        """Wait for what the work returned, or raise what it raised: a ChildProcessError if its process died."""
        while not self.done:
            self._pool.advance(self)
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def start(self) -> Connection:
        reader, writer = _FORK.Pipe(duplex=False)
        self._process = _FORK.Process(target=self._run, args=(writer, os.getpid()))
        self._process.start()
        writer.close()
        return reader

    def collect(self, reader: Connection) -> None:
        self.done = True
        try:
            with reader:
                self._outcome = reader.recv()
        except (EOFError, OSError):
            self._bury()
        if self._process:
            self._process.join()

    def cancel(self) -> None:
        """Bring the deadline forward to now."""
        if not self._process:
            self.done = True
        elif not self._cancelled and not self.done and self._process.is_alive() and self._process.pid:
            os.kill(self._process.pid, signal.SIGALRM)
            self._cancelled = True

    def _bury(self) -> None:
        """The process went without a word, as under the OOM killer, and could not end what it had started."""
        if not (self._process and self._process.pid):
            return
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.join()
        if not self._cancelled:
            code = self._process.exitcode or 0
            how = f"was killed by signal {-code}" if code < 0 else f"exited with {code}"
            self._outcome = ChildProcessError(f"its process on the controller {how}")

    def _run(self, writer: Connection, parent: int) -> None:
        # In a session of its own, ssh cannot prompt at the terminal, and is ended together with the job.
        os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # the worker's handler would end the worker
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # after `&` in a script it is ignored, by our programs too
        gc.freeze()  # or the collector would walk, and so copy, all that the fork inherited

        def interrupt(*_signal: object) -> None:
            """Have the work and its programs remove their files. That may hang too, as on a host that is lost."""
            signal.signal(signal.SIGALRM, _end_session)
            signal.setitimer(signal.ITIMER_REAL, GRACE)
            writer.send(self._outcome)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            os.killpg(0, signal.SIGINT)
            raise _Overdue

        outcome: Result | Exception
        try:
            signal.signal(signal.SIGALRM, interrupt)
            signal.setitimer(signal.ITIMER_REAL, self._seconds)
            threading.Thread(target=_follow, args=(parent,), daemon=True).start()
            try:
                outcome = self._work()
            except Exception as error:  # noqa: BLE001 - raised again by result()
                outcome = error
            if signal.getsignal(signal.SIGALRM) is not interrupt:
                raise _Overdue  # an error during the clean-up took its place
            signal.signal(signal.SIGALRM, signal.SIG_IGN)
        except _Overdue:
            with suppress(ChildProcessError):
                while True:
                    os.wait()
            _end_session()
        else:
            writer.send(outcome)


class Pool:
    def __init__(self, size: int, tick: Callable[[Sequence[str]], None] = lambda _hosts: None) -> None:
        """`tick` is called often while jobs are waited for, with the hosts of those that run."""
        self._size, self._tick = size, tick
        self._waiting: deque[Job[Any]] = deque()
        self._running: dict[Connection, Job[Any]] = {}

    def submit(self, work: Callable[[], Result], *, seconds: float, late: Result, host: str = "") -> Job[Result]:
        """Start `work`, or queue it if there is no room. Its result is `late` if it runs over `seconds`."""
        job = Job(self, work, seconds, late, host)
        self._waiting.append(job)
        self._collect(timeout=0)
        self._fill()
        return job

    def advance(self, awaited: Job[Any] | None = None) -> None:
        """Start the jobs that there is room for, the awaited one first, and wait until one ends."""
        if awaited and awaited in self._waiting:
            self._waiting.remove(awaited)
            self._waiting.appendleft(awaited)
        self._fill()
        while True:
            self._tick([job.host for job in self._running.values()])
            if self._collect(timeout=_POLL):
                return

    def close(self) -> None:
        """End the jobs whose results nobody has asked for."""
        for job in (*self._waiting, *self._running.values()):
            job.cancel()
        while self._running:
            self._collect(timeout=_POLL)

    def _collect(self, timeout: float) -> bool:
        """Whether there is nothing to wait for any more: a job has ended, or none runs."""
        if is_orphan():
            os._exit(1)  # and the jobs follow
        ready = wait(list(self._running), timeout)
        for reader in [reader for reader in self._running if reader in ready]:
            self._running.pop(reader).collect(reader)
        return bool(ready) or not self._running

    def _fill(self) -> None:
        while self._waiting and len(self._running) < self._size:
            job = self._waiting.popleft()
            if not job.done:
                self._running[job.start()] = job


def is_orphan() -> bool:
    """Whether ansible-playbook is gone. A signal to it alone, as CI runners send, does not reach its workers."""
    parent = multiprocessing.parent_process()
    return parent is not None and os.getppid() != parent.pid


def _follow(parent: int) -> None:
    """Ctrl-C reaches only Ansible's own processes, and ends them without any clean-up."""
    while os.getppid() == parent:
        time.sleep(_POLL)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGALRM)
    time.sleep(GRACE)
    _end_session()


def _end_session(*_signal: object) -> None:
    os.killpg(0, signal.SIGKILL)
