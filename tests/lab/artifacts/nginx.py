"""A real nginx on loopback, as a file mirror with a login, redirects and TLS."""

from __future__ import annotations

import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.lab.artifacts.certificates import NAMES, Authority
from tests.lab.conda import environment
from tests.lab.loopback.process import reserved_port
from tests.lab.process import wait_until

USER, PASSWORD = "reader", "planted-Nginx-s3cret"
CONTENT = b"\x7fELF" + bytes(5000)

_CONFIGURATION = """
daemon off;
master_process off;
# Its default user is missing on some systems. Only root's nginx looks at this line.
user root root;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    {temporary_paths}
    server {{
        listen 127.0.0.1:{port};
        listen 127.0.0.1:{tls_port} ssl;
        ssl_certificate {certificate};
        ssl_certificate_key {key};
        root files;
        location /private/ {{ alias files/; auth_basic mirror; auth_basic_user_file users; }}
        location /moved/ {{ rewrite ^/moved(.*) $1 redirect; }}
        location /loop {{ return 302 /loop; }}
        location /forbidden {{ return 403; }}
        location /broken {{ return 500; }}
        location /portal {{ default_type text/html; return 200 "<!DOCTYPE html><title>Sign in</title>"; }}
    }}
}}
"""


@dataclass(frozen=True)
class Nginx:
    """It serves CONTENT as /kubelet, and has the locations of its configuration."""

    address: str
    tls_address: str
    ca: Path


@contextmanager
def running_nginx(directory: Path) -> Iterator[Nginx]:
    authority = Authority(directory)
    certificate, key = authority.issue("server", NAMES)
    (directory / "files").mkdir()
    (directory / "files/kubelet").write_bytes(CONTENT)
    (directory / "users").write_text(f"{USER}:{{PLAIN}}{PASSWORD}\n")
    paths = " ".join(f"{use}_temp_path tmp;" for use in ("client_body", "proxy", "fastcgi", "scgi", "uwsgi"))
    program = environment("nginx=1.31") / "sbin/nginx"
    with reserved_port() as port, reserved_port() as tls_port:
        (directory / "nginx.conf").write_text(
            _CONFIGURATION.format(temporary_paths=paths, port=port, tls_port=tls_port, certificate=certificate, key=key)
        )
        with subprocess.Popen([program, "-p", directory, "-c", "nginx.conf", "-e", "error.log"]) as process:
            try:
                wait_until(lambda: _listens(tls_port), "nginx to listen", timeout=20)
                yield Nginx(f"127.0.0.1:{port}", f"127.0.0.1:{tls_port}", authority.certificate)
            finally:
                process.kill()


def _listens(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
