"""Servers on loopback, and a machine that has no runtime, no proxy, no logins and no other network."""

import socket
from contextlib import ExitStack

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._checks.artifact import judge_artifacts
from ansible_collections.scaleguard.kube.plugins.module_utils._core.findings import Status
from ansible_collections.scaleguard.kube.plugins.module_utils._core.records import from_plain, to_plain
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts import logins, probe
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.model import (
    Artifacts,
    Endpoint,
    Registry,
    Runtime,
)
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.observation import ArtifactObservation
from tests.lab.artifacts.certificates import Authority
from tests.lab.artifacts.pause import PAUSE
from tests.lab.artifacts.registry import Shelf
from tests.lab.artifacts.scripted import Scripted, black_hole
from tests.lab.loopback.process import reserved_port


@pytest.fixture(autouse=True)
def _bare_machine(monkeypatch, tmp_path):
    resolve = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        if host != "127.0.0.1" and not host.endswith(".mirror.test"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr(probe, "kubelets_daemon", lambda timeout: None)
    monkeypatch.setattr(probe, "present_images", lambda engine, timeout: frozenset())
    monkeypatch.setattr(logins, "_KUBELET_LOGINS", (tmp_path / "kubelet.json", tmp_path / "docker.json"))
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("http_proxy", "https_proxy", "no_proxy", "netrc", "ssl_cert_file", "ssl_cert_dir"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def serve(stack):
    return lambda script, tls=None: stack.enter_context(Scripted(script, tls))


@pytest.fixture
def dropping(stack):
    return lambda: stack.enter_context(black_hole())


@pytest.fixture
def refusing(stack):
    return f"127.0.0.1:{stack.enter_context(reserved_port())}"


@pytest.fixture
def examine():
    """Probes and judges as the role does, with both trips between controller and host. Leaves out the skips."""

    def findings(*, timeout=5.0, verify_checksums=False, **fields):
        artifacts = Artifacts(**{"architecture": "amd64", **fields})
        on_host = from_plain(Artifacts, to_plain(artifacts))
        answer = to_plain(probe.probe_artifacts(on_host, timeout=timeout, verify_checksums=verify_checksums))
        found = judge_artifacts(artifacts, from_plain(ArtifactObservation, answer))
        assert "s3cret" not in f"{answer}{found}{artifacts}"
        return [finding for finding in found if finding.status is not Status.SKIP]

    return findings


@pytest.fixture
def verdict(examine):
    """`status` or `status/cause` of the last finding."""

    def last(**arguments):
        finding = examine(**arguments)[-1]
        return f"{finding.status.value}/{finding.cause}".rstrip("/")

    return last


@pytest.fixture
def shelf():
    stocked = Shelf()
    stocked.push("pause:3", "amd64", "arm64")
    return stocked


@pytest.fixture
def route(tmp_path):
    """The arguments for pulling `image` from `mirrors`. registry.test, which is asked last, does not resolve."""

    def arguments(*mirrors, image=PAUSE, **settings):
        endpoints = tuple(Endpoint(mirror) if isinstance(mirror, str) else mirror for mirror in mirrors)
        runtime = Runtime(registries=(Registry("registry.test", endpoints),), config_dir=str(tmp_path), **settings)
        return {"images": (image,), "runtime": runtime}

    return arguments
