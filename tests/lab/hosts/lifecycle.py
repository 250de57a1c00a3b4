"""Bringing a lab up, finding one that is up, and taking it down."""

from __future__ import annotations

import logging
import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from tests.lab import kubespray
from tests.lab.hosts import debian, downloads, host_image, images, kubeadm, load_balancer, mirror, programs, tree
from tests.lab.hosts.lab import Cluster, Lab, Shape
from tests.lab.process import LabError, run

_log = logging.getLogger(__name__)


def default_name() -> str:
    return os.environ.get("SCALEGUARD_LAB") or ("kubespray" if os.environ.get("KUBESPRAY_DIR") else "kubeadm")


def attach(name: str | None = None) -> Lab:
    lab = Lab(name or default_name())
    if not lab.is_up:
        raise LabError(f"lab {lab.name} is not up: run `python -m tests.lab.hosts --lab {lab.name} up`")
    return lab


def up(
    name: str | None = None,
    *,
    version: str = programs.KUBERNETES_VERSION,
    kubespray_dir: Path | None = None,
    shape: Shape = Shape.SINGLE,
) -> Lab:
    """The lab, which is built unless it is up. Kubespray builds it if `kubespray_dir` or KUBESPRAY_DIR names one."""
    checkout = kubespray_dir or os.environ.get("KUBESPRAY_DIR")
    cluster = Cluster(version, str(Path(checkout).resolve()) if checkout else None, shape)
    lab = Lab(name or ("kubespray" if kubespray_dir else default_name()))
    with lab.locked("lifecycle"):
        if not lab.is_up:
            build(cluster)
            _destroy(lab)
            _create(lab, cluster)
        elif lab.cluster != cluster:
            raise LabError(f"lab {lab.name} is up as {lab.cluster}: take it down, or give the new lab another name")
    return lab


@contextmanager
def kubespray_lab(checkout: Path, shape: Shape = Shape.SINGLE) -> Iterator[Lab]:
    """A lab for the block. One that was up before belongs to whoever started it, and stays."""
    name = "kubespray" if shape is Shape.SINGLE else shape.value
    was_up = Lab(name).is_up
    try:
        yield up(name, kubespray_dir=checkout, shape=shape)
    finally:
        if not was_up:
            down(name)


def down(name: str | None = None) -> None:
    lab = Lab(name or default_name())
    with lab.locked("lifecycle"):
        _destroy(lab)


def build(cluster: Cluster) -> None:
    """Fill the cache with all that the lab needs. Nothing else reaches a package source."""
    if os.geteuid() != 0:
        raise LabError("the host lab needs root")
    checkout = Path(cluster.kubespray_dir) if cluster.kubespray_dir else None
    if checkout and not (checkout / "cluster.yml").exists():
        raise LabError(f"{checkout} is not a kubespray checkout: it has no cluster.yml")
    if cluster.shape is not Shape.SINGLE and not checkout:
        raise LabError("only kubespray builds three control planes: set KUBESPRAY_DIR")
    _log.info("building what the cache lacks")
    debian.install_machine_packages()
    # Each job builds what it depends on, or waits for the job that is building it.
    jobs: list[Callable[[], object]] = [
        lambda: images.base_images(_system(cluster)),
        lambda: images.kubernetes_images(_system(cluster), cluster.version),
        lambda: downloads.kubernetes_files(cluster.version),
        downloads.runtime_files,
        downloads.apt_repository,
        lambda: checkout and kubespray.virtualenv(checkout),
    ]
    with ThreadPoolExecutor(len(jobs)) as pool:
        for future in [pool.submit(job) for job in jobs]:
            future.result()


def _system(cluster: Cluster) -> Path:
    return programs.operating_system(for_kubespray=cluster.kubespray_dir is not None)


def _create(lab: Lab, cluster: Cluster) -> None:
    _log.info("starting the mirror and the control plane")
    lab.cluster = cluster
    tree.symlink(lab.directory, {"system": str(_system(cluster))})
    _set_up_ssh(lab)
    host_image.write_layer(lab.directory / "layer", lab.system, lab.ssh_key.with_suffix(".pub").read_text())
    lab.network.create()
    lab.serve(cluster.version)
    mirror.start(lab.add_host("mirror"))
    control_planes = [lab.add_host(name) for name in cluster.shape.control_planes]
    for name in cluster.shape.load_balancers:
        load_balancer.start(lab.add_host(name), control_planes)

    if cluster.kubespray_dir:
        _log.info("running kubespray's cluster.yml, which takes minutes")
        _run_cluster_playbook(lab)
    else:
        _log.info("running kubeadm init")
        kubeadm.init(lab.control_plane, cluster.version)

    admin = lab.control_plane.run("cat /etc/kubernetes/admin.conf").stdout
    lab.kubeconfig.touch(mode=0o600)
    # No outage takes the last one away.
    lab.kubeconfig.write_text(re.sub(r"server: \S+", f"server: https://{control_planes[-1].address}:6443", admin))
    lab.kubectl("apply", f"--filename={tree.FILES / 'pod_network.yml'}")
    for host in control_planes:
        lab.wait_until_ready(host)
    for agent in ("daemonset/kube-proxy", "deployment/coredns"):
        lab.kubectl("rollout", "status", "--namespace=kube-system", agent)
    (lab.directory / "ready").touch()
    _log.info("lab %s is up", lab.name)


def _set_up_ssh(lab: Lab) -> None:
    run(["ssh-keygen", "-t", "ed25519", "-N", "", "-C", "lab", "-f", lab.ssh_key])
    # With the proxy command, a client outside the lab's network reaches the hosts too.
    connect = lab.network.inside([lab.system / "bin/busybox", "nc", "%h", "%p"])
    settings = (
        "Host *",
        "User root",
        f'IdentityFile "{lab.ssh_key}"',
        "IdentitiesOnly yes",
        "StrictHostKeyChecking no",
        "UserKnownHostsFile /dev/null",
        "LogLevel ERROR",
        f"ProxyCommand {shlex.join(map(str, connect))}",
    )
    lab.ssh_config.write_text("\n".join(settings) + "\n")


def _run_cluster_playbook(lab: Lab) -> None:
    home = lab.directory / "build"
    result = lab.playbook("-i", lab.write_inventory(home / "inventory"), "-b", "cluster.yml", home=home, timeout=2400)
    log = home / "cluster.log"
    log.write_text(result.output)
    if result.exit_code:
        raise LabError(f"cluster.yml exited with {result.exit_code}; its output is in {log}")
    _log.info("cluster.yml took %.0f s", result.seconds)


def _destroy(lab: Lab) -> None:
    (lab.directory / "ready").unlink(missing_ok=True)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda host: host.power_off(), lab.hosts()))
    lab.network.destroy()
    if lab.directory.exists():
        shutil.rmtree(lab.directory)
