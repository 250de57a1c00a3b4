"""Debian's docker-registry on a loopback port, with plain HTTP. Unpacking it needs root."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

import yaml

from tests.lab.artifacts.registry import Shelf
from tests.lab.hosts import debian
from tests.lab.loopback.process import reserved_port
from tests.lab.process import LabError, wait_until


@contextmanager
def running_registry(directory: Path, shelf: Shelf) -> Iterator[int]:
    """Its port. It has the images of `shelf`."""
    debian.install_machine_packages()
    program = debian.unpacked("bookworm", ["docker-registry"]) / "usr/bin/docker-registry"
    with reserved_port() as port, (directory / "registry.log").open("w") as log:
        storage = {"filesystem": {"rootdirectory": str(directory / "storage")}}
        settings = {"version": 0.1, "storage": storage, "http": {"addr": f"127.0.0.1:{port}"}}
        (directory / "registry.yml").write_text(yaml.safe_dump(settings))
        with subprocess.Popen([program, "serve", directory / "registry.yml"], stdout=log, stderr=log) as process:
            try:
                wait_until(lambda: _answers(port), "docker-registry", timeout=30)
                _push(port, shelf)
                yield port
            finally:
                process.kill()


def _push(port: int, shelf: Shelf) -> None:
    for path, body in shelf.content.items():
        repository, is_blob, digest = path.partition("/blobs/")
        if is_blob:
            upload = _request(port, "POST", f"{repository}/blobs/uploads/")
            _request(port, "PUT", f"{upload}&digest={digest}", body, "application/octet-stream")
        else:
            kind = "index" if b'"manifests"' in body else "manifest"
            _request(port, "PUT", path, body, f"application/vnd.oci.image.{kind}.v1+json")


def _answers(port: int) -> bool:
    try:
        _request(port, "GET", "/v2/")
    except OSError:
        return False
    return True


def _request(port: int, method: str, path: str, body: bytes = b"", kind: str = "") -> str:
    """The answer's Location."""
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request(method, path, body, {"Content-Type": kind} if kind else {})
        answer = connection.getresponse()
        if answer.status >= 300:
            raise LabError(f"{method} {path}: {answer.status} {answer.read()!r}")
        return answer.getheader("Location", "")
    finally:
        connection.close()
