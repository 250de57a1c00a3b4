"""The files that the mirror serves, at the paths that the upstream sites use."""

from __future__ import annotations

import hashlib
import tarfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.lab.hosts import debian, programs, tree
from tests.lab.hosts.programs import CNI_VERSION, ETCD_VERSION, RUNC_VERSION
from tests.lab.process import run

# The stand-ins have no version of their own; these are the ones that kubespray is told to ask for.
CRICTL_VERSION = "1.34.0"
NERDCTL_VERSION = "2.2.2"
KUBERNETES_PROGRAMS = ("kubeadm", "kubectl", "kubelet")
_CONTAINERD_PROGRAMS = ("containerd", "containerd-shim-runc-v2", "ctr")


def _release(project: str, version: str, name: str) -> str:
    return f"github/{project}/releases/download/v{version}/{name.format(version)}"


RUNC = _release("opencontainers/runc", RUNC_VERSION, "runc.amd64")
CNI = _release("containernetworking/plugins", CNI_VERSION, "cni-plugins-linux-amd64-v{}.tgz")
ETCD = _release("etcd-io/etcd", ETCD_VERSION, "etcd-v{}-linux-amd64.tar.gz")
CRICTL = _release("kubernetes-sigs/cri-tools", CRICTL_VERSION, "crictl-v{}-linux-amd64.tar.gz")
NERDCTL = _release("containerd/nerdctl", NERDCTL_VERSION, "nerdctl-{}-linux-amd64.tar.gz")


def containerd_release(version: str) -> str:
    return _release("containerd/containerd", version, "containerd-{}-linux-amd64.tar.gz")


def containerd_path(major: int = programs.DEFAULT_CONTAINERD) -> str:
    return containerd_release(programs.containerd_version(major))


def kubernetes_path(program: str, version: str) -> str:
    return f"k8s/release/v{version}/bin/linux/amd64/{program}"


def checksum(root: Path, path: str) -> str:
    return "sha256:" + (root / f"{path}.sha256").read_text()


def runtime_files() -> Path:
    """A tree of the files that do not depend on the version of Kubernetes."""
    etcd, conda = programs.etcd(), programs.runc_and_cni()
    containerds = {containerd_path(major): programs.containerd(major) for major in (1, 2)}
    crictl, nerdctl = tree.FILES / "stand_ins/crictl", tree.FILES / "stand_ins/nerdctl"
    archives = {
        **{path: {f"bin/{name}": each / name for name in _CONTAINERD_PROGRAMS} for path, each in containerds.items()},
        ETCD: {f"etcd-v{ETCD_VERSION}-linux-amd64/{name}": etcd / name for name in ("etcd", "etcdctl", "etcdutl")},
        CNI: {plugin.name: plugin for plugin in (conda / "lib/cni").iterdir()},
        CRICTL: {"crictl": crictl},
        NERDCTL: {"nerdctl": nerdctl},
    }

    def build(root: Path) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(_pack, [root / path for path in archives], archives.values()))
        tree.copy(root, {RUNC: conda / "bin/runc"})
        _add_checksums(root)

    return tree.built("mirror-runtime", build, etcd, conda, crictl, nerdctl, *containerds.values())


def apt_repository() -> Path:
    """A tree with a flat, unsigned repository in debian/."""
    packages = debian.archives("bookworm", ["conntrack", "docker.io"])

    def build(root: Path) -> None:
        # apt writes the colon of an epoch as %3a, which a URL would have to quote again.
        tree.copy(root, {f"debian/{package.name.replace('%3a', '-')}": package for package in packages})
        for verb, name in (("packages", "Packages"), ("release", "Release")):
            tree.write(root, {f"debian/{name}": run(["apt-ftparchive", verb, "."], cwd=root / "debian").stdout})

    return tree.built("mirror-apt", build, packages[0].parent)


def kubernetes_files(version: str) -> Path:
    source = programs.kubernetes(version)

    def build(root: Path) -> None:
        tree.copy(root, {kubernetes_path(name, version): source / name for name in KUBERNETES_PROGRAMS})
        _add_checksums(root)

    return tree.built(f"mirror-kubernetes-{version}", build, source)


def _pack(archive: Path, members: Mapping[str, Path]) -> None:
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive, "w:gz", compresslevel=1, dereference=True) as tar:
        for name, source in members.items():
            tar.add(source, name)


def _add_checksums(root: Path) -> None:
    for file in [path for path in root.rglob("*") if path.is_file()]:
        Path(f"{file}.sha256").write_text(hashlib.sha256(file.read_bytes()).hexdigest())
