"""The mirror host: files and packages over HTTP and HTTPS, three registries, two forward proxies and a name server.

nginx has upstream's paths below /github and /k8s, and the same behind a login below /private. The registries have the
same images: by plain HTTP; with TLS and a Basic login; and with Bearer tokens, and layers by a redirect to blobs.lab.
Hosts trust the lab's CA. The apt repository has Docker and conntrack, and a fresh host has no source for it: write
APT_SOURCE.
"""

from __future__ import annotations

import shutil
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tests.lab.hosts import downloads, images, programs, tree
from tests.lab.hosts.host import Host
from tests.lab.process import Command, LabError, run, wait_until

NAME = "mirror.lab"
# Only the mirror can resolve this name of its own, so a request for it succeeds only through a proxy.
PROXIED_NAME = "upstream.lab"
USER, PASSWORD = "mirror-user", "planted-Mirror-s3cret"

FILES_URL = f"http://{NAME}"
TLS_FILES_URL = f"https://{NAME}"
LOGIN_FILES_URL = f"https://{USER}:{PASSWORD}@{NAME}/private"
REGISTRY = f"{NAME}:5000"
LOGIN_REGISTRY = f"{NAME}:5443"
BEARER_REGISTRY = f"{NAME}:5444"
TOKEN_PORT, BLOB_PORT = 5001, 5445
APT_SOURCE = f"deb [trusted=yes] {FILES_URL}/debian ./\n"
PROXY_URL = f"http://{NAME}:3128"
LOGIN_PROXY_URL = f"http://{USER}:{PASSWORD}@{NAME}:3129"
BUSYBOX_IMAGE = f"{REGISTRY}/library/busybox:{images.TAG}"

_PORTS = (53, 80, 443, 5000, 5443, 5444, 3128, 3129)
_UNITS = "mirror-{dns,files,tokens,registry@{open,login,bearer},proxy@{open,login}}"
_PROXY = "Port {}\nUser nobody\nGroup nogroup\nMaxClients 500\nLogLevel Connect\n"


@dataclass(frozen=True)
class Mirror:
    directory: Path

    @property
    def files(self) -> Path:
        """What FILES_URL serves. The files are hard links into the cache: add or replace, but never edit one."""
        return self.directory / "files"

    @property
    def ca_certificate(self) -> Path:
        return self.directory / "ca.crt"

    @property
    def volumes(self) -> dict[str, Path]:
        return {"/srv/files": self.files, "/srv/registry": self.directory / "registry"}

    @property
    def versions(self) -> list[str]:
        """The versions of Kubernetes that are served."""
        return sorted(path.name.removeprefix("v") for path in (self.files / "k8s/release").iterdir())

    def stock(self, system: Path, version: str) -> None:
        """Serve all that a cluster of Kubernetes `version` needs."""
        for storage in (images.base_images(system), images.kubernetes_images(system, version)):
            tree.merge(storage, self.directory / "registry")
        for files in (downloads.runtime_files(), downloads.apt_repository(), downloads.kubernetes_files(version)):
            tree.merge(files, self.files)

    def files_without(self, *names: str) -> str:
        """A private stand-in for FILES_URL that lacks the files matching `names` ("kubelet", "containerd-*")."""
        view = f"views/{uuid.uuid4().hex[:8]}"
        for site in ("github", "k8s"):
            tree.merge(self.files / site, self.files / view / site)
        for name in names:
            for file in _matches((self.files / view).rglob(name), name):
                file.unlink()
        return f"{FILES_URL}/{view}"

    def registry_without(self, *references: str) -> str:
        """A private stand-in for REGISTRY that lacks the tags of `references` ("kube-proxy", "pause:3.10.1")."""
        repositories = self.directory / "registry" / images.STORAGE / "repositories"
        view = f"views/{uuid.uuid4().hex[:8]}"
        for repository in [path for path in repositories.iterdir() if path.name != "views"]:
            tree.merge(repository, repositories / view / repository.name)
        for reference in references:
            name, _unused, tag = reference.partition(":")
            for path in _matches((repositories / view).glob(f"{name}/_manifests/tags/{tag or '*'}"), reference):
                shutil.rmtree(path)
        return f"{REGISTRY}/{view}"

    def configure(self, root: Path, system: Path) -> None:
        """Put the servers' settings, certificate and logins into the mirror host's `root`."""
        shutil.copytree(tree.FILES / "mirror", root, dirs_exist_ok=True)
        settings = root / "etc/mirror"
        # docker-registry takes only bcrypt, which Python lacks and Debian's crypt(3) has.
        bcrypt: Command = ["chroot", system, "perl", "-e", "print crypt($ARGV[0], '$2b$04$' . 'e' x 22)", PASSWORD]
        tree.write(
            settings,
            {
                "htpasswd": f"{USER}:{run(bcrypt).stdout}\n",
                "proxy-open.conf": _PROXY.format(3128),
                "proxy-login.conf": _PROXY.format(3129) + f"BasicAuth {USER} {PASSWORD}\n",
            },
        )
        tree.copy(root, {"usr/local/bin/coredns": programs.coredns()})
        signer = ("-keyout", settings / "tokens.key", "-out", settings / "tokens.crt")
        run(["openssl", "req", "-x509", "-days", "365", "-subj", "/CN=tokens", "-newkey", "rsa", "-nodes", *signer])
        ca_key = self.directory / "ca.key"
        _certificate(self.ca_certificate, ca_key, "/CN=scaleguard lab CA", "-addext", "keyUsage=critical,keyCertSign")
        names = ",".join(f"DNS:{name}" for name in (NAME, PROXIED_NAME, "blobs.lab"))
        _certificate(
            *(settings / "server.crt", settings / "server.key", f"/CN={NAME}"),
            *("-CA", str(self.ca_certificate), "-CAkey", str(ca_key)),
            *("-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName={names}"),
        )


def start(host: Host) -> None:
    host.run(f"echo '{host.address} {PROXIED_NAME}' >> /etc/hosts; systemctl start {_UNITS}")
    connect = "; ".join(f": < /dev/tcp/{NAME}/{port}" for port in _PORTS)
    wait_until(lambda: host.run(connect, check=False).exit_code == 0, "the mirror's servers to listen", interval=0.2)


def _certificate(certificate: Path, key: Path, subject: str, *options: str) -> None:
    new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    request = ["openssl", "req", "-x509", "-days", "365", "-subj", subject]
    run([*request, *new_key, "-keyout", key, "-out", certificate, *options])


def _matches(paths: Iterable[Path], name: str) -> list[Path]:
    # A misspelt fault would otherwise be no fault, and its test would prove nothing.
    if not (found := list(paths)):
        raise LabError(f"the mirror has nothing that matches {name}")
    return found
