# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A server in front of the real API server, for the faults that the real one will not produce on demand."""

from __future__ import annotations

import json
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from tests.lab.artifacts.scripted import Answer, Script, Scripted, Write
from tests.lab.loopback.api import ApiError
from tests.lab.loopback.cluster import Cluster
from tests.lab.loopback.mirror import Request


@contextmanager
def front(cluster: Cluster, script: Script, directory: Path) -> Iterator[Path]:
    """Makes `directory` a kube_config_dir whose admin.conf leads to `script`, and yields that file."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(cluster.directory / "pki/apiserver.crt", cluster.directory / "pki/apiserver.key")
    directory.mkdir()
    for path in cluster.directory.iterdir():
        if path != cluster.admin_conf:
            (directory / path.name).symlink_to(path)
    with Scripted(script, tls) as server:
        config = yaml.safe_load(cluster.admin_conf.read_text())
        config["clusters"][0]["cluster"]["server"] = server.url
        (directory / "admin.conf").write_text(yaml.safe_dump(config))
        yield directory / "admin.conf"


def relayed(cluster: Cluster, request: Request) -> Answer:
    """What the real server makes of a request, which may not be a watch."""
    if "/readyz" in request.path:
        return Answer(200, b"ok") if cluster.api.answers(request.path) else refusal(500)
    try:
        body = json.loads(request.body) if isinstance(request, Write) else None
        return Answer(200, json.dumps(cluster.api.request(request.method, request.path, body)).encode())
    except ApiError as error:
        return refusal(error.status, str(error))


def refusal(status: int, message: str = "not now") -> Answer:
    return Answer(status, json.dumps({"kind": "Status", "code": status, "message": message}).encode())
