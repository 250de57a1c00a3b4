"""Settings that kubespray takes, and that the kernel, the kubelet, the runtime or kubectl then refuses."""

from __future__ import annotations

import hashlib

from tests.lab.hosts import mirror
from tests.lab.matrix.case import broken, odd
from tests.lab.matrix.cases.preloading import preload
from tests.lab.matrix.newcomer import Newcomer

_RENDERED = "the configuration is rendered from kubespray's templates"


@broken("host.sysctl", "absent")
def sysctl_unknown(new: Newcomer) -> None:
    """`additional_sysctl` has a key that the kernel lacks."""
    new.set(additional_sysctl=[{"name": "net.ipv4.no_such_key", "value": 1}])


@broken("host.kubelet", "unknown_flag", party="kubelet", only_with_kubespray=_RENDERED, afterwards="kubelet_option")
def kubelet_flag_dropped(new: Newcomer) -> None:
    """`kubelet_custom_flags` has `--network-plugin=cni` (preloaded)."""
    preload(new)
    new.set(kubelet_custom_flags=["--network-plugin=cni"])


@broken("host.kubelet", "unknown_gate", party="kubelet", only_with_kubespray=_RENDERED, afterwards="kubelet_option")
def kubelet_gate_dropped(new: Newcomer) -> None:
    """`kubelet_feature_gates` has `AppArmor=true` (preloaded)."""
    preload(new)
    new.set(kubelet_feature_gates=["AppArmor=true"])


@broken("host.kubelet", "over_reserved", only_with_kubespray=_RENDERED, afterwards="over_reserved")
def memory_over_reserved(new: Newcomer) -> None:
    """`kube_memory_reserved` is above the host's memory (preloaded)."""
    preload(new)
    new.set(kube_memory_reserved="64Ti")


@broken("host.runtime", "snapshotter", only_with_kubespray=_RENDERED, afterwards="snapshotter")
def images_on_overlayfs(new: Newcomer) -> None:
    """`containerd_storage_dir` is itself on overlayfs."""
    new.set(containerd_storage_dir="/srv/containerd")


@broken("host.runtime", "refused", only_with_kubespray=_RENDERED, afterwards="runtime_configuration")
def containerd_mirrors_inline(new: Newcomer) -> None:
    """`containerd_extra_args` has a `registry.mirrors` table."""
    _add_mirror_table(new, "io.containerd.cri.v1.images")


@odd("host.runtime", "ignored", host="tuned", party="tuned", only_with_kubespray=_RENDERED)
def containerd_old_table(new: Newcomer) -> None:
    """`containerd_extra_args` has containerd 1's `registry.mirrors` table, which containerd 2 does not read."""
    _add_mirror_table(new, "io.containerd.grpc.v1.cri")


def _add_mirror_table(new: Newcomer, plugin: str) -> None:
    table = f'[plugins."{plugin}".registry.mirrors."docker.io"]'
    new.set(containerd_extra_args=f'{table}\n  endpoint = ["http://{mirror.NAME}:5000"]')


@broken("host.packages", "not_available", only_with_kubespray="the list of packages is kubespray's")
def package_in_no_repository(new: Newcomer) -> None:
    """conntrack must be installed, and the apt repository answers but lacks it."""
    new.host.run("dpkg --purge --force-depends conntrack; mkdir /srv/debian; cd /srv/debian; touch Packages")
    index = f" {hashlib.sha256().hexdigest()} 0 Packages"
    new.host.write("/srv/debian/Release", f"Date: Thu, 01 Jan 2015 00:00:00 UTC\nSHA256:\n{index}\n")
    new.host.run("systemd-run --service-type=exec python3 -m http.server --directory /srv/debian 8000")
    new.host.run("until ss -Hltn sport 8000 | grep -q .; do sleep 0.2; done")
    new.host.write("/etc/apt/sources.list", "deb [trusted=yes] http://127.0.0.1:8000/ ./\n")


@broken("inventory.settings", "bad_value")
def label_with_space(new: Newcomer) -> None:
    """A value of `node_labels` has a space (preloaded)."""
    preload(new)
    new.set(node_labels={"team": "a b"})


@odd(host="tuned", party="tuned")
def kubelet_tuned(new: Newcomer) -> None:
    """Valid flags and gates, reservations that fit, and a configuration key that the kubelet has dropped."""
    new.set(
        kubelet_custom_flags=["--max_open_files 100000", "--node-labels=node.kubernetes.io/pool=a"],
        kubelet_feature_gates=["RotateKubeletServerCertificate=true"],
        kubelet_config_extra_args={"oomScoreAdj": 0, "noSuchKey": True},
        kube_memory_reserved="1Gi",
    )


@odd(host="tuned", party="tuned")
def native_snapshotter(new: Newcomer) -> None:
    """`containerd_storage_dir` is on overlayfs, with the snapshotter `native` and an `unpack_config` for it."""
    table = '[[plugins."io.containerd.transfer.v1.local".unpack_config]]'
    unpacker = f'{table}\nplatform = "linux/amd64"\nsnapshotter = "native"'
    new.set(containerd_storage_dir="/srv/containerd", containerd_snapshotter="native")
    new.set(containerd_extra_args=f"{new.variables.get('containerd_extra_args', '')}\n{unpacker}")


@broken("host.runtime", "no_unpacker", only_with_kubespray=_RENDERED, afterwards="no_unpacker")
def native_cannot_unpack(new: Newcomer) -> None:
    """`containerd_snapshotter` is `native`, for which containerd 2.1 has no `unpack_config`."""
    new.set(containerd_snapshotter="native")
