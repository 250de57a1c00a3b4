from dataclasses import replace

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._checks.platform import as_it_will_be, installed, platform
from ansible_collections.scaleguard.kube.plugins.module_utils._core.pins import Pins
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.platform import Platform

HOST = Platform(kernel="6.1.0-18-amd64", glibc="2.36", cgroup_version=2)
KUBESPRAY = Pins(
    "1.35.1", installs_kubernetes=True, runtime="containerd", runtime_version="2.2.3", installs_runtime=True
)
IGNORED = {"ignored_preflight_errors": ("SystemVerification",)}


def problems(findings):
    return {(each.status.value, each.cause) for each in findings if each.status.value not in ("pass", "skip")}


@pytest.mark.parametrize(
    ("pins", "host", "expected"),
    [
        ({}, {}, None),
        ({}, {"cgroup_version": 1}, ("fail", "cgroup_v1")),
        ({"fail_cgroup_v1": False}, {"cgroup_version": 1}, ("fail", "cgroup_v1")),
        (IGNORED, {"cgroup_version": 1}, ("fail", "cgroup_v1")),
        ({"fail_cgroup_v1": False, **IGNORED}, {"cgroup_version": 1}, None),
        ({"kube_version": "1.34.3"}, {"cgroup_version": 1}, None),
        ({}, {"cgroup_version": 0}, ("fail", "no_cgroups")),
        ({"kube_version": "1.31.9"}, {"kernel": "4.18.0-553.el8"}, None),
        ({"kube_version": "1.32.0"}, {"kernel": "4.18.0-553.el8"}, ("fail", "old_kernel")),
        ({"kube_version": "1.33.0", **IGNORED}, {"kernel": "4.18.0-553.el8"}, None),
        ({}, {"kernel": "4.18.0-553.el8"}, ("warn", "old_kernel")),
        ({}, {"kernel": "5.14.0-585.el9", "glibc": "2.34"}, None),
        ({}, {"glibc": "2.31"}, ("fail", "old_glibc")),
        ({"runtime_static": True}, {"glibc": "2.31"}, None),
        ({"runtime_version": "1.7.24"}, {"glibc": "2.28"}, None),
        ({"runtime_version": "1.5.9"}, {}, ("fail", "old_containerd")),
        ({"runtime_version": "1.7.28", "kube_version": "1.36.0"}, {}, ("warn", "old_containerd")),
        ({"runtime_version": "1.7.28", "kube_version": "1.38.0"}, {}, ("fail", "old_containerd")),
    ],
)
def test_platform(pins, host, expected):
    assert problems(platform(replace(KUBESPRAY, **pins), replace(HOST, **host))) == ({expected} if expected else set())


@pytest.mark.parametrize(
    ("pins", "programs", "expected"),
    [
        (KUBESPRAY, {"kubelet": "1.20.0", "containerd": "1.4.0"}, None),
        (replace(KUBESPRAY, installs_runtime=False), {"containerd": "1.7.24"}, None),
        (replace(KUBESPRAY, installs_runtime=False), {"crio": "1.35.0"}, ("fail", "missing")),
        (replace(KUBESPRAY, installs_runtime=False, runtime="crio"), {"crio": "1.31.0"}, ("warn", "other_minor")),
        (Pins("1.34.3"), {}, None),
        (Pins("1.34.3"), {"kubeadm": "1.34.3", "kubelet": "1.34.3", "containerd": "2.2.3"}, None),
        (Pins("1.34.3"), {"kubelet": "1.34.1"}, ("warn", "other_patch")),
        (Pins("1.34.3"), {"kubeadm": "1.35.0"}, ("fail", "other_minor")),
        (Pins(), {"kubeadm": "1.35.0", "kubelet": "1.34.3"}, ("fail", "other_minor")),
        (Pins("1.34.3"), {"kubelet": ""}, ("unknown", "no_version")),
    ],
)
def test_installed(pins, programs, expected):
    host = replace(HOST, programs=programs)
    assert problems(installed(as_it_will_be(pins, host), host)) == ({expected} if expected else set())


def test_a_runtime_that_stays_is_judged_by_its_own_version():
    host = replace(HOST, programs={"containerd": "1.5.9"})
    pins = as_it_will_be(replace(KUBESPRAY, installs_runtime=False), host)
    assert problems(platform(pins, host)) == {("fail", "old_containerd")}
