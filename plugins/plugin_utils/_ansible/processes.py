# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Work in child processes, a bounded number at a time, each with a deadline that nothing it waits for can outlast."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")

# Ansible's own workers are forks too; a fork inherits the inventory, the vault secrets and the loaded plugins.
_FORK = multiprocessing.get_context("fork")


class _Overdue(BaseException):
    """Not an Exception, so that Ansible's own handlers let it through."""


class Job(Generic[Result]):
    def __init__(self, pool: Pool, work: Callable[[], Result], seconds: float, late: Result) -> None:
        self._pool, self._work, self._seconds = pool, work, seconds
        self._outcome: Result | Exception = late
        self._process: BaseProcess | None = None
        self.done = False

    def result(self) -> Result:
        """Wait for what the work returned, or raise what it raised."""
        while not self.done:
            self._pool.advance(self)
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def start(self) -> Connection:
        reader, writer = _FORK.Pipe(duplex=False)
        self._process = _FORK.Process(target=self._run, args=(writer,))
        self._process.start()
        writer.close()
        return reader

    def collect(self, reader: Connection) -> None:
        with reader, suppress(EOFError):
            self._outcome = reader.recv()
        self.done = True
        if self._process:
            self._process.join()

    def cancel(self) -> None:
        """Bring the deadline forward to now."""
        if not self._process:
            self.done = True
        elif not self.done and self._process.pid:
            os.kill(self._process.pid, signal.SIGALRM)

    def _run(self, writer: Connection) -> None:
        # In a session of its own, ssh cannot prompt at the terminal, and is ended together with the job.
        os.setsid()
        gc.freeze()  # or the collector would walk, and so copy, all that the fork inherited
        outcome: Result | Exception
        try:
            signal.signal(signal.SIGALRM, _overdue)
            signal.setitimer(signal.ITIMER_REAL, self._seconds)
            try:
                outcome = self._work()
            except Exception as error:  # noqa: BLE001 - raised again by result()
                outcome = error
            signal.signal(signal.SIGALRM, signal.SIG_IGN)
        except _Overdue:
            os.killpg(0, signal.SIGKILL)
        else:
            writer.send(outcome)


class Pool:
    def __init__(self, size: int) -> None:
        self._size = size
        self._waiting: deque[Job[Any]] = deque()
        self._running: dict[Connection, Job[Any]] = {}

    def submit(self, work: Callable[[], Result], *, seconds: float, late: Result) -> Job[Result]:
        """Start `work`, or queue it if there is no room. Its result is `late` if it runs over `seconds`."""
        job = Job(self, work, seconds, late)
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
        self._collect(timeout=None)

    def close(self) -> None:
        """End the jobs whose results nobody has asked for."""
        for job in (*self._waiting, *self._running.values()):
            job.cancel()
        while self._running:
            self.advance()

    def _collect(self, timeout: float | None) -> None:
        ready = wait(list(self._running), timeout)
        for reader in [reader for reader in self._running if reader in ready]:
            self._running.pop(reader).collect(reader)

    def _fill(self) -> None:
        while self._waiting and len(self._running) < self._size:
            job = self._waiting.popleft()
            if not job.done:
                self._running[job.start()] = job


def _overdue(*_signal: object) -> None:
    raise _Overdue
