"""Runs ansible-playbook as a user would, untouched by the caller's Ansible settings, proxies and home directory."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from tests.lab.collection import collections_path
from tests.lab.cores import environment_in_use
from tests.lab.process import SYSTEM_PATH, Result


def run_playbook(
    *arguments: str | Path,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    path: Sequence[Path] = (),
    venv: Path | None = None,
    collections: Path | None = None,
    timeout: float = 180,
    ctrl_c_after: Callable[[], object] | None = None,
    terminate_after: Callable[[], object] | None = None,
) -> Result:
    """Run the ansible-playbook of `venv`, of SCALEGUARD_TEST_ANSIBLE, or else of this environment.

    `path` is put before the system's PATH. `collections` replaces the link to this checkout.
    `ctrl_c_after` is called while the playbook runs, which is interrupted once it returns.
    After `terminate_after`, ansible-playbook alone gets SIGTERM.
    """
    programs = (venv.absolute() if venv else environment_in_use()) / "bin"
    with tempfile.TemporaryDirectory(prefix="scaleguard-") as home:
        environment = {
            "HOME": home,
            "LANG": "C.UTF-8",
            "PATH": os.pathsep.join(map(str, [programs, *path, SYSTEM_PATH])),
            "ANSIBLE_COLLECTIONS_PATH": str(collections or collections_path()),
            # The default, with a tilde, takes the home directory from the account and not from HOME.
            "ANSIBLE_REMOTE_TEMP": "$HOME/.ansible/tmp",
            **(env or {}),
        }
        # Files, as SSH's control masters outlive the run and would hold pipes open.
        stdout, stderr = Path(home, "stdout"), Path(home, "stderr")
        started = time.monotonic()
        with stdout.open("w") as out, stderr.open("w") as err:
            process = subprocess.Popen(
                [programs / "ansible-playbook", *arguments],
                cwd=cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        try:
            if ctrl_c_after:
                ctrl_c_after()
                os.killpg(process.pid, signal.SIGINT)
            if terminate_after:
                terminate_after()
                process.terminate()
            returncode = process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise TimeoutError(
                f"still running after {timeout:g} s:\n{stdout.read_text()}{stderr.read_text()}"
            ) from None
        finally:
            if process.poll() is None:
                _end(process)
        return Result(returncode, stdout.read_text(), stderr.read_text(), time.monotonic() - started)


def _end(process: subprocess.Popen[bytes]) -> None:
    # Since ansible-core 2.19 workers have sessions of their own, and only a signal that it can catch reaches them.
    os.killpg(process.pid, signal.SIGTERM)
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
