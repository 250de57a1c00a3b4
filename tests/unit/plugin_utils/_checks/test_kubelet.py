"""host.kubelet. tests/integration/test_kubelet_options.py holds its verdicts against the real program."""

import pytest
import yaml

from ansible_collections.scaleguard.kube.plugins.module_utils._core.versions import find_version
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.platform import Platform
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.storage import Volume
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.system import System
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.host.kubelet import kubelet
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubelet import kubelet_of
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.needs import Directory, Needs, Use
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.rehearsal.values import HOLE


def started(flags="", version="1.34.3", **configuration):
    environment = f'# why\nKUBELET_ARGS="--config=/a \\\n {flags}"\nPATH=--bin\n'
    return kubelet_of(find_version(version), environment, yaml.safe_dump({"kind": "K", **configuration}))


def said(given, cgroup_version=2):
    needs, volumes = Needs(directories=(Directory("/k", Use.KUBELET),)), {"/k": Volume("/", 1, 10 * 2**30, 1)}
    findings = kubelet(given, needs, System(memory_mb=2048, cpus=2), volumes, Platform(cgroup_version=cgroup_version))
    return ", ".join(f"{each.status.value} {each.cause}".strip() for each in findings)


@pytest.mark.parametrize(
    ("version", "expected"),
    [("1.33.4", "pass"), ("1.34.3", "fail unknown_flag"), ("1.35.0", "warn unknown_flag"), ("1.27.1", "pass")],
)
def test_a_flag_is_judged_by_the_version(version, expected):
    assert said(started("--cloud-config=/x", version)) == expected


@pytest.mark.parametrize(
    ("flags", "configuration", "expected"),
    [
        ("", {"kubeReserved": {"memory": "1900Mi", "cpu": "1500m", "pid": "1000"}}, "pass"),
        ("", {"kubeReserved": {"memory": "1Gi"}, "systemReserved": {"memory": "1000Mi"}}, "fail over_reserved"),
        ("", {"kubeReserved": {"cpu": "1"}, "systemReserved": {"cpu": "1001m"}}, "fail over_reserved"),
        ("", {"kubeReserved": {"cpu": "4"}, "reservedSystemCPUs": "0"}, "pass"),
        ("", {"kubeReserved": {"ephemeral-storage": "9.5Gi"}}, "fail over_reserved"),
        ("", {"kubeReserved": {"ephemeral-storage": "9.5Gi"}, "evictionHard": {"memory.available": "5%"}}, "pass"),
        ("", {"evictionHard": {"memory.available": "3G"}}, "fail over_reserved"),
        ("", {"evictionHard": {"memory.available": "100%"}, "kubeReserved": {"memory": "1e9"}}, "pass"),
        ("", {"kubeReserved": {"memory": "256MB"}}, "fail bad_value"),
        (
            "",
            {"evictionHard": {"memory.availble": "1Mi", "imagefs.available": "15 percent"}},
            "fail bad_value, fail bad_value",
        ),
        ("", {"kubeReserved": {"memory": HOLE}}, "pass"),
        ("--kube-reserved=cpu=1,memory=1Gi", {"kubeReserved": {"memory": "9Gi"}}, "pass"),
        ("--eviction-hard memory.available<3Gi", {}, "fail over_reserved"),
        (f"--{HOLE} --feature-gates={HOLE}", {}, "pass"),
    ],
)
def test_reservations(flags, configuration, expected):
    assert said(started(flags, **configuration)) == expected


@pytest.mark.parametrize(
    ("version", "cgroup_version", "expected"),
    [("1.30.3", 1, "fail conflict"), ("1.30.3", 2, "pass"), ("1.29.4", 1, "pass")],
)
def test_limited_swap(version, cgroup_version, expected):
    assert said(started("", version, memorySwap={"swapBehavior": "LimitedSwap"}), cgroup_version) == expected


def test_text_that_is_no_yaml_fails_only_if_all_of_it_is_known():
    assert said(kubelet_of(None, "", "a: 1\n b: [")) == "fail malformed"
    assert kubelet_of(None, "", f"a: 1\n{HOLE}\nb: 2") is None


@pytest.mark.parametrize(
    ("version", "configuration", "has_default"),
    [
        ("1.29.4", {}, False),
        ("1.30.3", {}, True),
        ("1.33.4", {"evictionHard": {"memory.available": "1Gi"}}, False),
        ("1.33.4", {"evictionHard": {"memory.available": "1Gi"}, "mergeDefaultEvictionSettings": True}, True),
        ("1.32.3", {"evictionHard": {"memory.available": "1Gi"}, "mergeDefaultEvictionSettings": True}, False),
    ],
)
def test_default_thresholds(version, configuration, has_default):
    assert ("imagefs.inodesFree" in started("", version, **configuration).eviction) is has_default
