"""Running a program, and waiting for something, each with a deadline and an error that shows the cause."""

from __future__ import annotations

import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
TIMED_OUT = 124

Command = Sequence[str | Path]


class LabError(Exception):
    """The lab could not do what was asked."""


@dataclass(frozen=True)
class Result:
    exit_code: int
    stdout: str
    stderr: str
    seconds: float

    @property
    def output(self) -> str:
        return self.stdout + self.stderr


def run(
    command: Command,
    *,
    check: bool = True,
    stdin: str = "",
    timeout: float = 120,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    ctrl_c_after: Callable[[], object] | None = None,
) -> Result:
    """Run `command` to its end. After `timeout` seconds it is stopped, and its exit code is TIMED_OUT.

    `ctrl_c_after` is called while the command runs, which is interrupted once it returns.
    """
    start = time.monotonic()
    # timeout(1) signals the command's children too, where subprocess would leave them holding the pipes.
    with subprocess.Popen(
        ["timeout", "--kill-after=5", str(timeout), *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        env=env,
        cwd=cwd,
    ) as process:
        try:
            if ctrl_c_after:
                ctrl_c_after()
                process.send_signal(signal.SIGINT)
            stdout, stderr = process.communicate(stdin)
        finally:
            process.terminate()
    result = Result(process.returncode, stdout, stderr, time.monotonic() - start)
    if check and result.exit_code:
        ending = f"took over {timeout} s" if result.exit_code == TIMED_OUT else f"exited with {result.exit_code}"
        raise LabError(f"{shlex.join(map(str, command))} {ending}:\n{result.output[-4000:]}")
    return result


def wait_until(condition: Callable[[], object], what: str, timeout: float = 120, interval: float = 0.05) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise LabError(f"waited {timeout} s for {what}")
        time.sleep(interval)
