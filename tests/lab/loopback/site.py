"""A site that is ready to scale out: the loopback cluster, a stocked mirror and registry, and an inventory.

Its hosts are all this machine, reached by the local connection, and its kubespray is the stand-in of tests/fixtures.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from tests.lab.artifacts.registry import Shelf
from tests.lab.artifacts.scripted import Scripted
from tests.lab.loopback.cluster import Cluster
from tests.lab.loopback.mirror import Mirror
from tests.lab.playbook import run_playbook
from tests.lab.process import Result
from tests.lab.reports import Report
from tests.lab.state import STAND_IN

ABOUT_THIS_MACHINE = (
    *("version.platform", "host.system", "host.storage", "host.leftovers"),
    *("host.ports", "host.identity", "host.dns", "host.packages", "inventory.address", "network.forwarding"),
)
"""The checks that would judge the machine that runs the tests, which need be no fit Kubernetes host."""

_FILES = {
    "kubelet": "release/v{version}/bin/linux/{architecture}/kubelet",
    "kubeadm": "release/v{version}/bin/linux/{architecture}/kubeadm",
    "cni": "cni/v1.8.0/cni-linux-{architecture}",
    "containerd": "containerd/v2.2.3/containerd-linux-{architecture}",
    "runc": "runc/v1.4.1/runc-linux-{architecture}",
    "crictl": "crictl/v1.34.0/crictl-linux-{architecture}",
}
_IMAGES = ("pause:3.10.1", "pause:3.10", "library/nginx:1.28.2-alpine", "kube-proxy:v1.34.3")
_ARCHITECTURES = ("amd64", "arm64")
_KUBE_PROXY = "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy"


@dataclass
class Site:
    cluster: Cluster
    directory: Path
    mirror: Mirror
    registry: Scripted
    shelf: Shelf
    variables: dict[str, object] = field(default_factory=dict)
    """Those of the group `all`."""
    control_planes: dict[str, dict[str, object]] = field(default_factory=dict)
    workers: dict[str, dict[str, object]] = field(default_factory=dict)

    def stock(self) -> None:
        """Publish every file and image that a worker needs."""
        for name, path in _FILES.items():
            for version in ("1.33.7", "1.34.2", "1.34.3", "1.35.1"):
                for architecture in _ARCHITECTURES:
                    self.mirror.put(path.format(version=version, architecture=architecture), f"{name}\n".encode())
        for image in _IMAGES:
            self.shelf.push(image, *_ARCHITECTURES)

    def lose_file(self, name: str) -> None:
        for path in list(self.mirror.root.rglob(f"{name}*")):
            if path.is_file():
                path.unlink()

    def lose_image(self, repository: str) -> None:
        self.shelf.content = {path: body for path, body in self.shelf.content.items() if f"/{repository}/" not in path}

    def write_inventory(self) -> Path:
        groups = {"kube_control_plane": {"hosts": self.control_planes}, "kube_node": {"hosts": self.workers}}
        path = self.directory / "inventory.yml"
        path.write_text(yaml.safe_dump({"all": {"vars": self.variables, "children": groups}}, sort_keys=False))
        return path

    def run(self, playbook: str | Path, *arguments: str | Path, **options: Any) -> Result:
        return run_playbook("-i", self.write_inventory(), playbook, *arguments, **{"cwd": self.directory, **options})

    def pre_scale(self, *arguments: str | Path, skip: Sequence[str] = (), **options: Any) -> tuple[Result, Report]:
        """The run, and its JSON report."""
        self.variables["scaleguard_skip"] = [*ABOUT_THIS_MACHINE, *skip]
        run = self.run("scaleguard.kube.pre_scale", *arguments, **options)
        path = self.directory / "reports/pre_scale.json"
        if not path.exists():
            raise RuntimeError(f"pre_scale wrote no report:\n{run.output}")
        return run, Report.read(path)


@contextmanager
def ready_site(cluster: Cluster, directory: Path) -> Iterator[Site]:
    """With the control plane cp1 and the new hosts worker6 and worker7."""
    shelf = Shelf()
    network: dict[str, object] = (
        {"ipv4_stack": False, "ipv6_stack": True, "kube_service_addresses_ipv6": cluster.service_subnet}
        if cluster.ipv6
        else {"kube_service_addresses": cluster.service_subnet}
    )
    (directory / "mirror").mkdir(parents=True)
    with Mirror(directory / "mirror") as mirror, Scripted(shelf) as registry:
        site = Site(cluster, directory, mirror, registry, shelf, workers={"worker6": {}, "worker7": {}})
        site.control_planes["cp1"] = {
            "ip6" if cluster.ipv6 else "ip": cluster.address,
            "bin_dir": str(cluster.bin),
            "kube_config_dir": str(cluster.directory),
        }
        site.variables = {
            "ansible_connection": "local",
            "ansible_python_interpreter": sys.executable,
            "kube_version": cluster.version,
            "kube_apiserver_port": cluster.port,
            **network,
            "local_release_dir": str(directory / "releases"),
            **dict.fromkeys(("dl_k8s_io_url", "github_url"), mirror.url),
            **dict.fromkeys(("kube_image_repo", "docker_image_repo", "quay_image_repo"), registry.address),
            "containerd_registries_mirrors": [{"prefix": registry.address, "server": registry.url, "mirrors": []}],
            "scaleguard_kubespray_dir": str(STAND_IN),
            "scaleguard_report_dir": str(directory / "reports"),
            "scaleguard_skip": list(ABOUT_THIS_MACHINE),
        }
        site.stock()
        with _kube_proxy_image(cluster, f"{registry.address}/kube-proxy:v{cluster.version}"):
            yield site


@contextmanager
def _kube_proxy_image(cluster: Cluster, image: str) -> Iterator[None]:
    def patch(container: Mapping[str, object]) -> None:
        cluster.api.request("PATCH", _KUBE_PROXY, {"spec": {"template": {"spec": {"containers": [container]}}}})

    (usual,) = cluster.api.get(_KUBE_PROXY)["spec"]["template"]["spec"]["containers"]
    patch({**usual, "image": image})
    try:
        yield
    finally:
        patch(usual)
