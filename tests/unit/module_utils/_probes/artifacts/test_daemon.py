import subprocess

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts import daemon
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.daemon import (
    kubelets_daemon,
    present_images,
)
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.model import Engine

DIGEST = "sha256:" + "ab" * 32


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a program that prints `output` first on the PATH."""
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setattr(daemon, "_SOCKETS", dict.fromkeys(Engine, str(tmp_path)))

    def program(name, output):
        (tmp_path / name).write_text(f"#!/bin/sh\ncat <<'END'\n{output}\nEND\n")
        (tmp_path / name).chmod(0o755)

    return program


def units(**pids):
    return "\n\n".join(f"MainPID={pid}\nId={name.replace('_', '-')}.service" for name, pid in pids.items())


@pytest.mark.parametrize(
    ("running", "engine"),
    [
        (["containerd"], Engine.CONTAINERD),
        (["containerd", "docker"], Engine.CONTAINERD),
        (["containerd", "docker", "cri_dockerd"], Engine.DOCKER),
        (["containerd", "crio"], Engine.CRIO),
    ],
)
def test_the_runtime_is_read_from_its_process(install, running, engine):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        ["/bin/sh", "-c", "echo; read x", "--config=/a=b"], env={"NO_PROXY": "a=b"}, **pipes
    ) as process:
        process.stdout.readline()
        install("systemctl", units(**dict.fromkeys(running, process.pid)))
        found = kubelets_daemon(30)
    assert (found.engine, found.variables, found.option("--config")) == (engine, {"NO_PROXY": "a=b"}, ("/a=b",))


def test_a_stopped_runtime_is_none(install):
    install("systemctl", units(containerd=0))
    assert kubelets_daemon(30) is None


@pytest.mark.parametrize(
    ("engine", "program", "output"),
    [
        (Engine.CONTAINERD, "ctr", f"docker.io/library/nginx:1\nquay.io/a@{DIGEST}\n{DIGEST}"),
        (Engine.CRIO, "crictl", f"ID: {DIGEST}\nRepoTags: docker.io/library/nginx:1\nRepoDigests: quay.io/a@{DIGEST}"),
        (Engine.DOCKER, "docker", f"nginx:1 nginx@<none>\nquay.io/a:<none> quay.io/a@{DIGEST}"),
    ],
)
def test_the_images_on_the_host(install, engine, program, output):
    install("systemctl", units(docker=1))
    install(program, output)
    assert present_images(engine, 30) >= {"docker.io/library/nginx:1", f"quay.io/a@{DIGEST}"}


def test_docker_is_not_started_by_asking_it(install):
    install("systemctl", units(docker=0))
    install("docker", "nginx:1")
    assert present_images(Engine.DOCKER, 30) == frozenset()
