import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.pins import Pins
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.storage import Volume
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.system import ModuleState, System
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.host.runtime import runtime, unpacker
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.needs import Directory, Needs, Use
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.runtime import runtime_files

OLD, IMAGES = 'plugins."io.containerd.grpc.v1.cri"', 'plugins."io.containerd.cri.v1.images"'
FIRST = f'version = 2\n[{OLD}.registry]\nconfig_path = "/certs.d"\n'
SECOND = f'version = 3\n[{IMAGES}.pinned_images]\nsandbox = "p"\n[{IMAGES}.registry]\nconfig_path = "/certs.d"\n'


def said(text=FIRST, path="/etc/containerd/config.toml", overlay="present", own="", **volume):
    needs = Needs(directories=(Directory("/images", Use.IMAGES, variable="containerd_storage_dir"),))
    volumes = {"/images": Volume("/", 1, 1, 1, **{"kind": "ext4", **volume})}
    volumes |= {f"/images/io.containerd.snapshotter.v1.{own}": Volume("/own", 2, 1, 1, kind=own)}
    files = runtime_files(
        {path: text, "/etc/containers/mounts.conf": "/a:/b", "/etc/other.toml": "not toml"}, "/etc/containerd"
    )
    findings = runtime(files, needs, System(modules={"overlay": ModuleState(overlay)}), volumes)
    assert "hunter2" not in repr(findings)
    return ", ".join(f"{each.status.value} {each.cause}".strip() for each in findings)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (FIRST + f'[{OLD}.registry.configs."a".auth]\npassword = "hunter2"', "pass"),
        (FIRST + f'[{OLD}.registry.configs."a".auth]\npassword = "hunter2"x"', "fail malformed"),
        (FIRST + f"[{OLD}.registry]", "fail malformed"),
        (FIRST + f'[{OLD}.registry.mirrors."a"]\nendpoint = []', "fail refused"),
        (FIRST + f'[{OLD}.registry.configs."a".tls]', "fail refused"),
        (SECOND + f'[{IMAGES}.registry.configs."a".tls]', "pass"),
        (SECOND + f'[{IMAGES}.registry.mirrors."a"]\nendpoint = []', "fail refused"),
        (SECOND + f'[{OLD}.registry.mirrors."a"]\nendpoint = []', "warn ignored"),
        (FIRST + f'[{OLD}.containerd]\ndefault_runtime_name = "nvidia"', "fail refused"),
        (FIRST + f'[{OLD}.containerd]\ndefault_runtime_name = "a"\n[{OLD}.containerd.runtimes.a]', "pass"),
    ],
)
def test_containerds_configuration(text, expected):
    assert said(text) == expected


def test_the_files_of_other_runtimes():
    assert said('{"a": 1,}', "/etc/docker/daemon.json") == "fail malformed"
    assert said("[crio]", "/etc/crio/crio.conf", kind="nfs4") == "fail snapshotter"


@pytest.mark.parametrize(
    ("snapshotter", "host", "expected"),
    [
        ("overlayfs", {"kind": "overlay"}, "fail snapshotter"),
        ("overlayfs", {"kind": "xfs"}, "pass"),
        ("overlayfs", {"kind": "xfs", "lacks_file_types": True}, "fail snapshotter"),
        ("overlayfs", {"kind": "zfs", "zfs_version": "2.1.5-1ubuntu6"}, "fail snapshotter"),
        ("overlayfs", {"kind": "zfs", "zfs_version": "2.2.2-0"}, "pass"),
        ("overlayfs", {"kind": "zfs"}, "warn snapshotter"),
        ("overlayfs", {"overlay": "ignored"}, "fail module_disabled"),
        ("overlayfs", {"overlay": "absent"}, "fail module_absent"),
        ("native", {"kind": "overlay", "overlay": "absent"}, "pass"),
        ("zfs", {}, "fail snapshotter"),
        ("zfs", {"own": "zfs"}, "pass"),
        ("overlay", {}, "fail refused"),
    ],
)
def test_the_snapshotter(snapshotter, host, expected):
    text = f'[{OLD}.containerd]\nsnapshotter = "{snapshotter}"\n[{OLD}.containerd.runtimes]'
    assert said(FIRST + text, **host) == expected


UNPACKER = '[[plugins."io.containerd.transfer.v1.local".unpack_config]]\nsnapshotter = "native"'


@pytest.mark.parametrize(
    ("version", "settings", "expected"),
    [
        ("2.1.9", 'snapshotter = "native"', ["fail"]),
        ("2.3.0", 'snapshotter = "zfs"', ["warn"]),
        ("2.0.5", 'snapshotter = "native"', []),
        ("2.1.9", 'snapshotter = "overlayfs"', []),
        ("2.1.9", 'snapshotter = "native"\nuse_local_image_pull = true', []),
        ("2.1.9", f'snapshotter = "native"\n{UNPACKER}', []),
        ("2.1.9", UNPACKER, ["fail"]),
    ],
)
def test_the_transfer_service_must_know_the_snapshotter(version, settings, expected):
    files = runtime_files({"/etc/containerd/config.toml": f"version = 3\n[{IMAGES}]\n{settings}"}, "/etc/containerd")
    assert [each.status.value for each in unpacker(files, Pins(runtime_version=version))] == expected
