import pytest

from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.version.pin import nearest, version_pin
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.pin_faults import Cause, Fault, TableFaults

KNOWN = ["1.35.1", "1.35.0", "1.34.10", "1.34.9", "1.34.2", "1.34.1", "1.32.0"]


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ("1.34.11", ["1.34.2", "1.34.9", "1.34.10"]),
        ("v1.34.3", ["1.34.1", "1.34.2", "1.34.9"]),
        ("1.35.7", ["1.35.0", "1.35.1"]),
        ("1.99.0", ["1.34.10", "1.35.0", "1.35.1"]),
        ("latest", ["1.32.0", "1.34.1", "1.34.2"]),
    ],
)
def test_nearest(wanted, expected):
    assert nearest(wanted, KNOWN) == expected


def test_only_versions_that_every_table_has_are_offered():
    tables = {"minors": ("1.34",), "kubelet": ("1.34.2", "1.34.1"), "kubeadm": ("1.34.1",)}
    faults = [Fault(Cause.UNKNOWN_VERSION, "kube_version", "1.34.9", name, keys) for name, keys in tables.items()]
    (finding,) = version_pin(TableFaults(faults, "arm64", 9))
    assert finding.message == "kube_version is 1.34.9, which is not in kubelet, kubeadm, minors for arm64"
    assert finding.evidence["nearest"] == ["1.34.1"]


@pytest.mark.parametrize(
    ("cause", "value", "known", "fix"),
    [
        (Cause.MISSING_V, "1.30.4", ("v1.30.4",), "set kube_version: v1.30.4"),
        (Cause.LEADING_V, "v1.30.4", ("1.30.4",), "set kube_version: 1.30.4"),
        (Cause.LEADING_V, "v1.30.9", ("1.30.4",), "(nearest: 1.30.4)"),
        (Cause.FLOAT, "1.3", ("1.29.0", "1.30.4"), "in quotes (nearest known: 1.30.4)"),
    ],
)
def test_the_fix_names_a_version_that_will_work(cause, value, known, fix):
    (finding,) = version_pin(TableFaults([Fault(cause, "kube_version", value, "table", known)], "amd64", 9))
    assert finding.fix.endswith(fix)
