"""A lab as tests use it. All of its state is on disk, so any number of processes can use one lab at once."""

from __future__ import annotations

import fcntl
import hashlib
import json
import re
import shutil
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from enum import Enum
from pathlib import Path

from tests.lab.collection import collections_path
from tests.lab.hosts import inventory, kubeadm, load_balancer, mirror, network, programs, tree
from tests.lab.hosts.host import Host
from tests.lab.hosts.playbook import run_playbook
from tests.lab.process import Command, LabError, Result, run, wait_until
from tests.lab.state import state_dir

_FIXED_HOSTS = {"mirror": network.MIRROR, **network.CONTROL_PLANES, **network.LOAD_BALANCERS}


class Shape(str, Enum):
    """One control-plane host, or three, and how workers reach those."""

    SINGLE = "single"
    LOCAL_PROXY = "local-proxy"
    LOAD_BALANCER = "load-balancer"

    @property
    def control_planes(self) -> list[str]:
        return list(network.CONTROL_PLANES)[: 1 if self is Shape.SINGLE else None]

    @property
    def load_balancers(self) -> list[str]:
        return list(network.LOAD_BALANCERS) if self is Shape.LOAD_BALANCER else []


@dataclass(frozen=True)
class Cluster:
    """How a lab's cluster is built: by the kubespray checkout, or with plain kubeadm if there is none."""

    version: str
    kubespray_dir: str | None
    shape: Shape = Shape.SINGLE


class Lab:
    def __init__(self, name: str) -> None:
        self.name = _valid(name)
        self.directory = state_dir() / "labs" / name
        # Namespaces and cgroups are named machine-wide, and another state directory may have a lab of this name.
        self.network = network.Network(f"scaleguard-{name}-{hashlib.sha256(bytes(self.directory)).hexdigest()[:6]}")
        self.mirror = mirror.Mirror(self.directory / "mirror")
        self.kubeconfig = self.directory / "kubeconfig"
        self.ssh_key = self.directory / "id"
        self.ssh_config = self.directory / "ssh_config"

    @property
    def cluster(self) -> Cluster:
        stored = json.loads((self.directory / "cluster.json").read_text())
        return Cluster(stored["version"], stored["kubespray_dir"], Shape(stored["shape"]))

    @cluster.setter
    def cluster(self, cluster: Cluster) -> None:
        tree.write(self.directory, {"cluster.json": json.dumps(asdict(cluster))})

    @property
    def system(self) -> Path:
        """The root file system that the hosts start from."""
        return (self.directory / "system").resolve()

    @property
    def is_up(self) -> bool:
        fixed = [host for host in self.hosts() if host.name in _FIXED_HOSTS]
        is_built = (self.directory / "ready").exists() and self.network.path.exists()
        return is_built and all(host.is_running for host in fixed)

    @property
    def control_plane(self) -> Host:
        """The first."""
        return self.host("cp1")

    @property
    def control_planes(self) -> list[Host]:
        return [self.host(name) for name in self.cluster.shape.control_planes]

    @contextmanager
    def locked(self, purpose: str) -> Iterator[None]:
        self.directory.parent.mkdir(exist_ok=True)
        with (self.directory.parent / f"{self.name}.{purpose}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def hosts(self) -> list[Host]:
        hosts = []
        for directory in self.directory.glob("hosts/*"):
            number, _unused, name = directory.name.partition("-")
            hosts.append(Host(name, int(number), directory, self.network))
        return sorted(hosts, key=lambda host: host.number)

    def host(self, name: str) -> Host:
        for host in self.hosts():
            if host.name == name:
                return host
        raise LabError(f"lab {self.name} has no host {name}")

    def add_host(self, name: str | None = None) -> Host:
        """Boot a fresh host, with nothing of Kubernetes."""
        host = self._allocate(name)
        addresses = (
            f"127.0.0.1 localhost\n{network.address(network.MIRROR)} {mirror.NAME}\n{host.address} {host.name}\n"
        )
        files = {"etc/hosts": addresses}
        upper, volumes = host.directory / "upper", {}
        try:
            if host.number == network.MIRROR:
                self.mirror.configure(upper, self.system)
                volumes = self.mirror.volumes
            bundle, ca = "etc/ssl/certs/ca-certificates.crt", self.mirror.ca_certificate.read_text()
            files |= {bundle: (self.system / bundle).read_text() + ca, "usr/local/share/ca-certificates/lab.crt": ca}
            tree.write(upper, files)
            host.boot([self.directory / "layer", self.system], volumes)
        except BaseException:
            host.power_off()
            shutil.rmtree(host.directory)
            raise
        return host

    def remove_host(self, host: Host) -> None:
        """Delete a worker, with its Node and its pods."""
        if host.name in _FIXED_HOSTS:
            raise LabError(f"{host.name} goes only with the whole lab")
        host.power_off()
        self.kubectl("delete", "node", host.name, "--ignore-not-found")
        # Left to the garbage collector, they would stay for a minute and pass for pods of a new host of this name.
        self.kubectl("delete", "pods", "--all-namespaces", f"--field-selector=spec.nodeName={host.name}", "--force")
        shutil.rmtree(host.directory)

    @contextmanager
    def new_host(self, name: str | None = None) -> Iterator[Host]:
        """A host that is removed at the end of the block."""
        host = self.add_host(name)
        try:
            yield host
        finally:
            self.remove_host(host)

    def serve(self, version: str) -> None:
        """Put another version of Kubernetes on the mirror. Inventories written afterwards have its checksums."""
        with self.locked("mirror"):
            self.mirror.stock(self.system, version)

    def prepare(self, host: Host, *, version: str | None = None, without: Collection[kubeadm.Part] = ()) -> None:
        """Install from the mirror what `kubeadm join` needs."""
        version = version or self.cluster.version
        self.serve(version)
        kubeadm.prepare(host, version, without)

    def join(
        self,
        host: Host,
        *,
        token: str | None = None,
        patience: int = 60,
        check: bool = True,
        taints: Sequence[Mapping[str, str]] = (),
    ) -> Result:
        """Run `kubeadm join` on a prepared host. Each of kubeadm's waits lasts at most `patience` seconds."""
        command = kubeadm.join_command(host, token or self.token(), patience, taints)
        return host.run(command, check=check, timeout=3 * patience + 60)

    def wait_until_ready(self, host: Host) -> None:
        query = ("get", "node", host.name, '--output=jsonpath={.status.conditions[?(@.type=="Ready")].status}')
        wait_until(lambda: self.kubectl(*query, check=False).stdout == "True", f"{host.name} to be Ready", 120, 0.5)

    def token(self, ttl: str = "1h") -> str:
        return self.control_plane.run(f"kubeadm token create --ttl {ttl}").stdout.strip()

    def expired_token(self) -> str:
        """A token that was valid. As in any cluster, the token cleaner deletes its Secret when it expires."""
        token = self.token("1s")
        time.sleep(2)
        return token

    def run(self, command: Command, *, check: bool = True, stdin: str = "", timeout: float = 120) -> Result:
        """Run a program of this machine in the lab's network."""
        return run(self.network.inside(command), check=check, stdin=stdin, timeout=timeout)

    def kubectl(self, *arguments: str, check: bool = True, stdin: str = "", timeout: float = 120) -> Result:
        kubectl = programs.kubernetes(self.cluster.version) / "kubectl"
        options = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.directory / 'kubectl-cache'}"]
        # The caller's proxy, if there is one, is outside the lab.
        return self.run(["env", "-i", kubectl, *options, *arguments], check=check, stdin=stdin, timeout=timeout)

    def write_inventory(
        self,
        directory: Path,
        workers: Sequence[Host] = (),
        variables: Mapping[str, object] | None = None,
        *,
        user: str = "root",
    ) -> Path:
        """Write an inventory of the control plane and `workers`, and return it for `-i`. `variables` go to `all`."""
        merged: dict[str, object] = {
            "ansible_user": user,
            "ansible_ssh_private_key_file": str(self.ssh_key),
            "kube_version": self.cluster.version,
        }
        if self.cluster.shape is Shape.LOAD_BALANCER:
            merged |= load_balancer.KUBESPRAY_VARIABLES
        with self.locked("mirror"):
            offline = inventory.kubespray_variables(self.mirror) if self.cluster.kubespray_dir else {}
        inventory.write(directory, self.control_planes, workers, {**merged, **offline, **(variables or {})})
        return directory

    def playbook(
        self,
        *arguments: str | Path,
        home: Path,
        program: str = "ansible-playbook",
        kubespray: Path | bool = True,
        collections: Path | None = None,
        cached_facts: bool = True,
        env: Mapping[str, str] | None = None,
        timeout: float = 900,
        ctrl_c_after: Callable[[], object] | None = None,
    ) -> Result:
        """Run `program` with `arguments` in the lab's network; a failed run is a result, not an error.

        It runs from the kubespray checkout that built the cluster, or from the one given; with neither, or with
        `kubespray=False`, it runs from `home` in the project's environment. The fact cache is `home`/facts, which
        starts as cluster.yml left it unless `cached_facts` is false. `collections` defaults to this checkout.
        """
        checkout = self.cluster.kubespray_dir if kubespray is True else kubespray
        home.mkdir(parents=True, exist_ok=True)
        facts = self.directory / "build/facts"
        if cached_facts and facts.exists() and not (home / "facts").exists():
            # Plain copies are new files, so they have not expired however old the lab is.
            shutil.copytree(facts, home / "facts", copy_function=shutil.copyfile)
        return run_playbook(
            self.network,
            [program, *arguments],
            checkout=Path(checkout).resolve() if checkout else None,
            home=home.resolve(),
            env={"ANSIBLE_COLLECTIONS_PATH": str(collections or collections_path()), **(env or {})},
            timeout=timeout,
            ctrl_c_after=ctrl_c_after,
        )

    def _allocate(self, name: str | None) -> Host:
        with self.locked("addresses"):
            hosts = self.hosts()
            if name in {host.name for host in hosts}:
                raise LabError(f"lab {self.name} already has a host {name}")
            taken = {host.number for host in hosts}
            number = _FIXED_HOSTS.get(name or "") or next((n for n in network.WORKERS if n not in taken), None)
            if number is None:
                raise LabError(f"lab {self.name} has no free address")
            name = _valid(name or f"worker{number}")
            directory = self.directory / "hosts" / f"{number}-{name}"
            directory.mkdir(parents=True)
            return Host(name, number, directory, self.network)


def _valid(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9.-]{0,62}", name):
        raise LabError(f"{name!r} is no name for a lab or a host: use lower-case letters, digits, dots and hyphens")
    return name
