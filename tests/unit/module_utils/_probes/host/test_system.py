import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.system import read_sysctls, read_system
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.tree import Tree


@pytest.mark.parametrize(
    ("settings", "driver"),
    [
        ('runtimes.runc.options = { BinaryName = "runc", SystemdCgroup = true }', "systemd"),
        ('runtimes.runc.options."SystemdCgroup"=false', "cgroupfs"),
        ("runtimes.nvidia.options.SystemdCgroup = false\nruntimes.runc.options.SystemdCgroup = true", "systemd"),
        ("runtimes.nvidia.options.SystemdCgroup = true", "cgroupfs"),
        ("default_runtime_name = 'nvidia'\nruntimes.nvidia.options.SystemdCgroup = true", "systemd"),
        ("snapshotter = 'native'  # SystemdCgroup = true", ""),
        ("no TOML", ""),
    ],
)
def test_containerds_cgroup_driver_is_that_of_its_default_runtime(tmp_path, settings, driver):
    (tmp_path / "etc/containerd").mkdir(parents=True)
    (tmp_path / "etc/containerd/config.toml").write_text(
        f'[plugins."io.containerd.grpc.v1.cri".containerd]\n{settings}'
    )

    assert read_system(Tree(tmp_path), (), 30).containerd_cgroup_driver == driver


OLD, RUNC = 'plugins."io.containerd.grpc.v1.cri".containerd', "runtimes.runc.options.SystemdCgroup"
BOTH = f"""[{OLD}]
snapshotter = "zfs"
{RUNC} = false
[plugins]
"io.containerd.cri.v1.images".snapshotter = "native"
"io.containerd.cri.v1.runtime".containerd.{RUNC} = true
"""


@pytest.mark.parametrize(
    ("version", "text", "expected"),
    [
        ("1.7.24", BOTH, ("cgroupfs", "zfs")),
        ("2.1.9", BOTH, ("systemd", "zfs")),
        ("1.7.24", f"{OLD}.snapshotter = 'zfs'", ("", "zfs")),
        ("2.1.9", f"{OLD}.snapshotter = 'zfs'", ("", "overlayfs")),
    ],
)
def test_the_installed_containerd_decides_which_table_counts(tmp_path, version, text, expected):
    program, config = tmp_path / "usr/bin/containerd", tmp_path / "etc/containerd/config.toml"
    for path, content in ((program, f"#!/bin/sh\necho containerd v{version}"), (config, f"version = 2\n{text}")):
        path.parent.mkdir(parents=True)
        path.write_text(content)
    program.chmod(0o755)

    seen = read_system(Tree(tmp_path), (), 30)
    assert (seen.containerd_cgroup_driver, seen.containerd_snapshotter) == expected


def test_the_settings_of_the_running_kernel_are_listed():
    assert "ip_forward" in read_sysctls(Tree())["net/ipv4"].split()


def test_a_host_without_proc_sys_is_not_one_without_settings(tmp_path):
    with pytest.raises(OSError, match="not mounted"):
        read_sysctls(Tree(tmp_path))
