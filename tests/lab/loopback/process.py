"""Servers on loopback that cannot outlive the process that started them."""

from __future__ import annotations

import ctypes
import signal
import socket
import subprocess
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from tests.lab.process import LabError, wait_until

_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl

# Linux sends the parent-death signal when the starting thread ends, so every server starts from one lasting thread.
_starter = ThreadPoolExecutor(max_workers=1)


@contextmanager
def reserved_port(address: str = "127.0.0.1") -> Iterator[int]:
    """A free port that refuses connections until a server listens on it, and that the kernel gives to nobody else."""
    with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((address, 0))
        yield holder.getsockname()[1]


class Server:
    """One program with its usual flags, which a start may override."""

    def __init__(self, program: Path, flags: Mapping[str, object], log: Path) -> None:
        self.log = log
        self.flags: dict[str, object] = {}
        self._program = program
        self._usual_flags = flags
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self, *overrides: str) -> None:
        """Start afresh. Each override is "--name=value"."""
        self.stop()
        self.flags = {**self._usual_flags, **dict(flag.removeprefix("--").split("=", 1) for flag in overrides)}
        self._process = _starter.submit(self._spawn).result()

    def stop(self) -> None:
        # A graceful kube-apiserver waits up to a minute for its watchers.
        if self._process is not None:
            self._process.kill()
            self._process.wait()

    def wait_until(self, ready: Callable[[], object]) -> None:
        try:
            wait_until(lambda: not self.running or ready(), f"{self._program.name} to be ready")
        except LabError as error:
            raise LabError(f"{error}:\n{self._log_tail()}") from None
        if not self.running:
            raise RuntimeError(f"{self._program.name} exited:\n{self._log_tail()}")

    def _log_tail(self) -> str:
        return "\n".join(self.log.read_text().splitlines()[-15:])

    def _spawn(self) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [self._program, *(f"--{name}={value}" for name, value in self.flags.items())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={},
                preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),  # noqa: PLW1509 - takes no lock
            )
