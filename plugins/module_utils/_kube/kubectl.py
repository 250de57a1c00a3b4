# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The API through the kubectl of a control-plane host, so that the admin key never leaves it.

One `kubectl proxy` on a socket in a private directory serves all requests. A kubectl process for each would cost
ten times as much, and would hide status codes and the server's clock.
"""

from __future__ import annotations

import ctypes
import os
import select
import signal
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from typing import Iterator, Mapping

from .._core.durations import spoken
from .._core.excerpts import quoted
from .._core.programs import find_program
from .api import PIECE, Api, ApiError, Reply

_PR_SET_PDEATHSIG = 1


class _Kubectl(Api):
    def __init__(self, socket_path: str, timeout: float) -> None:
        super().__init__(timeout)
        self._socket_path = socket_path

    @contextmanager
    def send(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str], timeout: float
    ) -> Iterator[Reply]:
        try:
            with closing(HTTPConnection("localhost")) as connection:
                connection.sock = socket.socket(socket.AF_UNIX)
                connection.sock.settimeout(timeout)
                connection.sock.connect(self._socket_path)
                connection.request(method, target, body, dict(headers))
                reply = connection.getresponse()
                # Every reply of an API server has an Audit-Id; this is the proxy's own.
                if reply.status == 500 and "Audit-Id" not in reply.headers and not reply.peek(1).startswith(b"{"):
                    reason = quoted(reply.read(PIECE).decode(errors="replace"))
                    raise ApiError("unreachable", f"kubectl cannot reach the API server: {reason or 'no reason given'}")
                yield reply
        except socket.timeout as error:
            raise ApiError("timeout", f"the API server gave kubectl no answer within {spoken(timeout)}") from error
        except (OSError, HTTPException) as error:
            raise ApiError("unreachable", f"kubectl lost the API server: {error!r}") from error

    def pieces(self, reply: HTTPResponse) -> Iterator[bytes]:
        return iter(lambda: reply.read1(PIECE), b"")


@contextmanager
def through_kubectl(kubectl: str, admin_conf: str, timeout: float, server: str = "") -> Iterator[Api]:
    """`server` is asked in place of the one that admin.conf names."""
    program = find_program(kubectl)
    if not program:
        raise ApiError("no_kubectl", f"{kubectl} was not found")
    if not os.access(admin_conf, os.R_OK):
        raise ApiError("no_admin_conf", f"{admin_conf} is missing, or cannot be read as user {os.getuid()}")
    command = [str(Path(program).absolute()), "proxy", f"--kubeconfig={Path(admin_conf).absolute()}"]
    command += [f"--server={server}"] if server else []
    # A socket's path has at most 107 bytes, and TMPDIR may be longer. So neither side names it by its whole path.
    with tempfile.TemporaryDirectory(prefix="scaleguard-") as directory, _short_path(directory) as short:
        path = f"{short}/api"
        with tempfile.TemporaryFile() as log, subprocess.Popen(
            [*command, "--unix-socket=api", "--cache-dir=."],
            cwd=directory,
            # Kubespray blanks the host's proxy variables for its own kubectl calls too.
            env={name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,  # Ctrl-C must leave the module its way to clean up
            preexec_fn=_die_with_parent,  # noqa: PLW1509
        ) as proxy:
            try:
                if not (proxy.stdout and select.select([proxy.stdout], [], [], timeout)[0] and proxy.stdout.readline()):
                    log.seek(0)
                    reason = quoted(log.readline(PIECE).decode(errors="replace")) or "no answer"
                    raise ApiError("kubectl_failed", f"kubectl could not start with {admin_conf}: {reason}")
                yield _Kubectl(path, timeout)
            finally:
                proxy.kill()


@contextmanager
def _short_path(directory: str) -> Iterator[str]:
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{descriptor}"
    finally:
        os.close(descriptor)


def _die_with_parent() -> None:
    """A module that is killed must not leave a door to the API open."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
