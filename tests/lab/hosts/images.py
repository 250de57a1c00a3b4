"""The container images that the mirror serves, written straight into docker-registry's storage layout.

`pause` is BusyBox's `sleep`. nginx and haproxy have Debian's BusyBox, where upstream's have Alpine's.
"""

from __future__ import annotations

import hashlib
import io
import json
import re
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tests.lab.hosts import programs, tree
from tests.lab.process import run

STORAGE = "docker/registry/v2"
# For the images whose programs come with Debian, and so have no upstream tag.
TAG = "lab"
ETCD_TAG = f"{programs.ETCD_VERSION}-0"
COREDNS_TAG = f"v{programs.COREDNS_VERSION}"
_GLIBC = ("libc.so.6", "libdl.so.2", "libpthread.so.0")
_PAUSE_TAGS = ("3.9", "3.10", "3.10.1")
_MEDIA_TYPE = "application/vnd.oci.image."
_LOADER = "/lib64/ld-linux-x86-64.so.2"
_NGINX_STREAM = "/usr/lib/nginx/modules/ngx_stream_module.so"


def base_images(system: Path) -> Path:
    """Registry storage with all but Kubernetes itself, made from the root file system `system`."""
    etcd, coredns, agent = programs.etcd(), programs.coredns(), tree.FILES / "pod_network.sh"

    def build(storage: Path) -> None:
        # A sandbox only has to stay alive, and busybox saves needing a compiler for upstream's pause.c.
        with _image(storage, "pause", _PAUSE_TAGS, ["/bin/busybox", "sleep", "inf"]) as root:
            _take(system, root, "/bin/busybox")
        with _image(storage, "library/busybox", [TAG], ["sh"]) as root:
            _take_shell(system, root)
        with _image(storage, "pod-network", [TAG], ["sh", "/pod_network.sh"]) as root:
            _take(system, root, "/bin/ip", "/sbin/bridge")
            _take_shell(system, root)
            tree.copy(root, {"pod_network.sh": agent})
        with _image(storage, "coredns/coredns", [COREDNS_TAG], ["/coredns"], role="Entrypoint") as root:
            _take(system, root, _LOADER, *(f"/lib/x86_64-linux-gnu/{name}" for name in _GLIBC))
            tree.copy(root, {"coredns": coredns})
        # Like the Alpine builds that kubespray takes, the two proxies have BusyBox.
        haproxy = ["haproxy", "-f", "/usr/local/etc/haproxy/haproxy.cfg"]
        with _image(storage, "library/haproxy", [TAG], haproxy) as root:
            _take(system, root, "/usr/sbin/haproxy")
            _take_shell(system, root)
        nginx = ["nginx", "-g", f"daemon off; load_module {_NGINX_STREAM};"]
        with _image(storage, "library/nginx", [TAG], nginx) as root:
            _take(system, root, "/usr/sbin/nginx", _NGINX_STREAM, "/etc/passwd", "/etc/group")
            _take_shell(system, root)
            for directory in ("var/lib/nginx", "var/log/nginx"):
                (root / directory).mkdir(parents=True)
        with _image(storage, "etcd", [ETCD_TAG], ["etcd"]) as root:
            _take(system, root, _LOADER, "/lib/x86_64-linux-gnu/libc.so.6")
            tree.copy(root, {"usr/local/bin/etcd": etcd / "etcd"})

    return tree.built("images-base", build, system, etcd, coredns, agent)


def kubernetes_images(system: Path, version: str) -> Path:
    source = programs.kubernetes(version)

    def build(storage: Path) -> None:
        for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"):
            with _image(storage, name, [f"v{version}"], [name]) as root:
                tree.copy(root, {f"usr/local/bin/{name}": source / name})
                # conda-forge's builds are position-independent: they need the loader, though no library.
                _take(system, root, _LOADER)
                if name == "kube-proxy":
                    _take_iptables(system, root)

    return tree.built(f"images-kubernetes-{version}", build, system, source)


def _take_shell(system: Path, root: Path) -> None:
    _take(system, root, "/bin/busybox")
    run(["chroot", root, "/bin/busybox", "--install", "-s", "/bin"])


def _take_iptables(system: Path, root: Path) -> None:
    extensions = (f"/{path.relative_to(system)}" for path in system.glob("usr/lib/*/xtables/lib[xi]*.so"))
    _take(system, root, "/usr/sbin/xtables-nft-multi", "/usr/sbin/conntrack", "/usr/sbin/nft", *extensions)
    names = (f"{family}{verb}" for family in ("iptables", "ip6tables") for verb in ("", "-save", "-restore"))
    tree.symlink(root, {f"usr/sbin/{name}": "xtables-nft-multi" for name in names})


def _take(system: Path, root: Path, *files: str) -> None:
    """Copy `files` from `system`, with the libraries that they load."""
    # ldd fails on a static program or a text file, which need no library.
    libraries = re.findall(r"(/\S+) \(0x", run(["chroot", system, "ldd", *files], check=False).stdout)
    paths = sorted({*files, *libraries})
    # Some of the symbolic links on the way are absolute, so only make sense inside `system`.
    targets = run(["chroot", system, "realpath", *paths]).stdout.split()
    tree.copy(root, {path: system / target.lstrip("/") for path, target in zip(paths, targets, strict=True)})


@contextmanager
def _image(
    storage: Path, repository: str, tags: Sequence[str], command: Sequence[str], role: str = "Cmd"
) -> Iterator[Path]:
    """Yield a directory to fill, then store it as an image of one layer."""
    layer = io.BytesIO()
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        root.chmod(0o755)
        for directory in ("etc", "run", "tmp", "var/run"):
            (root / directory).mkdir(parents=True)
        (root / "tmp").chmod(0o1777)
        yield root
        # Compression would only cost time, here and at each pull.
        with tarfile.open(fileobj=layer, mode="w") as tar:
            tar.add(root, ".")

    def store(media_type: str, data: bytes, *links: str) -> dict[str, str | int]:
        digest = hashlib.sha256(data).hexdigest()
        blob = storage / STORAGE / "blobs/sha256" / digest[:2] / digest / "data"
        blob.parent.mkdir(parents=True, exist_ok=True)
        blob.write_bytes(data)
        names = {f"{link.format(digest)}/link": f"sha256:{digest}" for link in links}
        tree.write(storage / STORAGE / "repositories" / repository, names)
        return {"mediaType": _MEDIA_TYPE + media_type, "digest": f"sha256:{digest}", "size": len(data)}

    stored_layer = store("layer.v1.tar", layer.getvalue(), "_layers/sha256/{}")
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Env": ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"], role: command},
        "rootfs": {"type": "layers", "diff_ids": [stored_layer["digest"]]},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": _MEDIA_TYPE + "manifest.v1+json",
        "config": store("config.v1+json", json.dumps(config).encode(), "_layers/sha256/{}"),
        "layers": [stored_layer],
    }
    tag_links = (f"_manifests/tags/{tag}/current" for tag in tags)
    store("manifest.v1+json", json.dumps(manifest).encode(), "_manifests/revisions/sha256/{}", *tag_links)
