import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.listing import read_listing
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.tree import Tree
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.blank_host import before_kubespray

OF_THE_SYSTEM = ("etc/os-release", "etc/systemd/system/cron.service", "run/systemd/units/invocation:ssh.service")
OF_THE_RUNTIME = ("etc/containerd/config.toml", "usr/local/bin/containerd-shim-runc-v2", "usr/local/bin/runc")
OF_THE_NODE = ("etc/kubernetes/kubelet.conf", "usr/local/bin/kubelet", "run/systemd/units/invocation:kubelet.service")


def listing(root, *files):
    (root / "usr/local/bin").mkdir(parents=True)
    for name in files:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return read_listing(Tree(root))


def unordered(found):
    return {folder: set(entries.split("/")) for folder, entries in found.items()}


@pytest.mark.parametrize(("with_runtime", "stays"), [(True, ()), (False, OF_THE_RUNTIME)])
def test_a_joined_worker_looks_like_one_that_kubespray_has_not_seen(tmp_path, with_runtime, stays):
    joined = listing(tmp_path / "joined", *OF_THE_SYSTEM, *OF_THE_RUNTIME, *OF_THE_NODE)
    blank = listing(tmp_path / "blank", *OF_THE_SYSTEM, *stays)
    assert unordered(before_kubespray(joined, with_runtime=with_runtime)) == unordered(blank)
