# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""All that one machine will fetch, and the routes that it will take."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import Dict, Optional, Tuple

from ..._core.versions import Version, find_version
from ..._http.model import Environment, KeyPair, Login


@dataclass(frozen=True)
class File:
    """A file that get_url will fetch."""

    name: str
    url: str = field(repr=False)
    checksum: str = ""
    """`algorithm:hex`."""
    dest: str = ""
    """Where it may be already; with the right checksum, get_url then sends no request."""
    login: Optional[Login] = None
    force_basic_auth: bool = False
    validate_certs: bool = True
    variable: str = ""
    """The variable that sets the URL, to name in a fix."""
    head_first: bool = False
    """Kubespray 2.24 sends HEAD to each of `mirrors` (or to `url`), then fetches from any one that answered."""
    mirrors: Tuple[str, ...] = field(default=(), repr=False)

    @property
    def algorithm(self) -> str:
        return self.checksum.partition(":")[0].lower()

    @property
    def urls(self) -> Tuple[str, ...]:
        return self.mirrors if self.head_first and self.mirrors else (self.url,)


class Puller(Enum):
    CLIENT = "client"
    """nerdctl: it reads certs.d, but has its own environment, and the logins of ~/.docker/config.json."""
    CTR = "ctr"
    """Kubespray's client until 2.27.0: as nerdctl, but with no logins at all."""
    DAEMON = "daemon"
    """The runtime itself, asked by the kubelet, crictl or docker."""


@dataclass(frozen=True)
class Image:
    name: str
    reference: str = field(repr=False)
    puller: Puller = Puller.DAEMON
    warn_only: str = ""
    """If a failure is only a warning, the reason, as a clause: "its pods pull with a secret"."""
    variable: str = ""
    """The variable that sets the reference, to name in a fix."""
    daemon_set: str = ""
    """`namespace/name` of the DaemonSet that sets the reference, to name in a fix."""
    always_pull: bool = False
    """Whether it is pulled even where the host has it (download_always_pull, imagePullPolicy: Always)."""
    by_kubelet: bool = True
    """Whether it is the kubelet that asks the daemon for it, and so offers its own logins."""
    spares_quota: bool = False
    """Whether to stop after HEAD at a registry that counts pulls, as another host reads the manifests."""
    layer: str = ""
    """The digest of the layer that this other host has found."""


@dataclass(frozen=True)
class Endpoint:
    """A server that a runtime asks for images."""

    address: str = field(repr=False)
    """As the runtime's configuration has it: containerd's `host`, CRI-O's `location`, a Docker mirror's URL.
    Empty is the image's own registry."""
    capabilities: Tuple[str, ...] = ("pull", "resolve")
    skip_verify: Optional[bool] = None
    """Even False makes containerd try TLS first at an http address; kubespray sets it for every mirror. For CRI-O
    this is `insecure`, which also allows plain HTTP."""
    override_path: bool = False
    ca: Tuple[str, ...] = ()
    client: Tuple[KeyPair, ...] = ()
    headers: Dict[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Registry:
    """One entry of containerd_registries_mirrors or crio_registries; docker_registry_mirrors are `docker.io`'s."""

    prefix: str
    mirrors: Tuple[Endpoint, ...] = ()
    server: Optional[Endpoint] = None
    """Asked last; None is the image's own registry. Kubespray always gives containerd one, `https://PREFIX` by
    default. For CRI-O it is `location` with `insecure`."""
    blocked: bool = False
    unqualified: bool = False
    """Whether CRI-O looks here for an image whose name has no registry."""


class Engine(Enum):
    """The values are those of container_manager."""

    CONTAINERD = "containerd"
    CRIO = "crio"
    DOCKER = "docker"


@dataclass(frozen=True)
class Runtime:
    """A container runtime, as it will be configured."""

    engine: Engine = Engine.CONTAINERD
    registries: Tuple[Registry, ...] = ()
    logins: Dict[str, Login] = field(default_factory=dict)
    """By registry, `host[:port]`: containerd_registry_auth or crio_registry_auth."""
    insecure: Tuple[str, ...] = ()
    """`host[:port]` or CIDR: docker_insecure_registries or crio_insecure_registries."""
    environment: Environment = Environment()  # noqa: RUF009 - frozen
    """The daemon's, from its systemd drop-in."""
    config_dir: str = ""
    """containerd_cfg_dir. Empty is the engine's usual directory."""
    certs_dirs: Optional[Tuple[str, ...]] = None
    """containerd's `config_path`, where that is not certs.d in `config_dir`."""
    uses_transfer_service: bool = False
    """Whether the daemon is known to pull by it. If there are several `certs_dirs`, it then reads none."""
    version: str = ""
    """Empty counts as the newest; likewise the next."""
    client_version: str = ""
    """Of nerdctl, whose minor releases follow those of the containerd library in it."""

    def is_at_least(self, version: Version, puller: Puller = Puller.DAEMON) -> bool:
        return (find_version(self.client_version if puller is Puller.CLIENT else self.version) or version) >= version


@dataclass(frozen=True)
class Artifacts:
    architecture: str = ""
    """As images name it: amd64, arm64, arm. Empty is that of the machine that probes."""
    files: Tuple[File, ...] = ()
    images: Tuple[Image, ...] = ()
    file_environment: Optional[Environment] = None
    """get_url's. None is the environment of the module itself."""
    client_environment: Optional[Environment] = None
    """That of nerdctl or ctr. None is the environment of the module itself."""
    runtime: Optional[Runtime] = None
    """None is whatever is configured on the host. It is read there, as it may hold secrets."""
    by_options: bool = False
    """Whether the module artifact_check was given them, so that a fix must name its options and no variable."""
