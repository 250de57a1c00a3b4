"""`CHECK:SUBJECT`, from the variable as it is typed to what becomes of the findings."""

import pytest
from ansible.parsing.dataloader import DataLoader

from ansible_collections.scaleguard.kube.plugins.module_utils._core.findings import Finding, Status
from ansible_collections.scaleguard.kube.plugins.plugin_utils._ansible.variables import Variables
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.policy import ruled_by, unmatched_entries
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.settings import read_settings

FINDINGS = {
    "kubelet": Finding("artifact.file", Status.FAIL, hosts=("k8s-1",), subject="kubelet"),
    "kubeadm": Finding("artifact.file", Status.FAIL, hosts=("k8s-1",), subject="kubeadm"),
    "runc": Finding("artifact.file", Status.FAIL, hosts=("k8s-1",), subject="runc"),
    "checksum": Finding("artifact.checksum", Status.UNKNOWN, hosts=("k8s-1",), subject="kubelet"),
    "api": Finding("network.api", Status.FAIL, hosts=("k8s-1",), subject="[fd00::1]:6443"),
    "port": Finding("host.ports", Status.FAIL, hosts=("k8s-1",), subject="10250"),
    "clock": Finding("host.clock", Status.FAIL, hosts=("k8s-1",)),
    "dns": Finding("host.dns", Status.UNKNOWN, "blocked", hosts=("k8s-1",)),
    "site": Finding("site.ntp", Status.FAIL, subject="Pool a"),
    "input": Finding("run.input", Status.FAIL, subject="kubelet"),
}
FINE = Finding("version.skew", Status.PASS, subject="kube_version")
LEFT_OUT = Finding("token.login", Status.SKIP, "no_token")


def read(**variables):
    settings, refused = read_settings(Variables(DataLoader(), {f"scaleguard_{k}": v for k, v in variables.items()}))
    assert refused == []
    return settings


@pytest.mark.parametrize(("variable", "status"), [("skip", Status.SKIP), ("warn_only", Status.WARN)])
@pytest.mark.parametrize(
    ("value", "accepted"),
    [
        ("artifact.file:kubelet", {"kubelet"}),
        ("artifact.file:k*, host.ports:10250", {"kubelet", "kubeadm", "port"}),
        (["*:kubelet"], {"kubelet", "checksum"}),
        ([{"host.ports": 10250}, " artifact.file : runc "], {"port", "runc"}),
        (["network.api:[fd00::1]:6443"], {"api"}),
        (["host.*:k8s-?"], {"clock"}),
        (["host.dns:*"], {"dns"}),
        (["site.*:Pool a"], {"site"}),
        (["site.*"], {"site"}),
        (["artifact.file:kube"], set()),
    ],
)
def test_only_the_named_findings_are_accepted(variable, status, value, accepted):
    settings = read(strict=True, **{variable: value})
    ruled = {name: ruled_by(each, settings) for name, each in FINDINGS.items()}
    assert {name: each.status for name, (each, blocks) in ruled.items() if not blocks} == dict.fromkeys(
        accepted, status
    )


def test_the_check_of_a_single_finding_still_runs():
    assert "artifact.file" not in read(skip="artifact.file:kubelet").skip
    assert "site.ntp" not in read(skip="site.*:a*").skip


@pytest.mark.parametrize(
    ("entry", "fix"),
    [
        ("artifact.file:kublet", "did you mean artifact.file:kubelet?"),
        ("version.skew:other", "no longer needed"),
        ("version.skew:kube_version", None),
        ("host.dns:resolv.conf", None),
        ("token.login:abcdef", None),
        ("node.ready:k8s-1", None),
    ],
)
def test_an_entry_is_pointed_out_only_where_its_check_was_made_and_lacks_the_subject(entry, fix):
    settings = read(warn_only=[entry], strict=True)
    found = list(unmatched_entries([*FINDINGS.values(), FINE, LEFT_OUT], lambda _host: settings))
    assert [(each.subject, each.fix.endswith(fix)) for each in found] == ([(entry, True)] if fix else [])
    assert [ruled_by(each, settings) for each in found] == [(each, False) for each in found]


@pytest.mark.parametrize(
    ("entry", "error"),
    [
        ("artifact.files:kubelet", "did you mean artifact.file?"),
        ("artifact.file:", "a subject"),
        ("run.input:a", "no check"),
    ],
)
def test_a_bad_entry_is_refused(entry, error):
    _settings, (refusal,) = read_settings(Variables(DataLoader(), {"scaleguard_skip": [entry]}))
    assert error in refusal


def test_a_host_does_not_accept_a_check_that_could_not_be_made_and_is_told_so():
    settings, unmade = read(warn_only=["node.network:w1"]), Finding("node.network", Status.UNKNOWN, hosts=("w1",))
    (told,) = unmatched_entries([unmade], lambda _host: settings)
    assert (ruled_by(unmade, settings), "could not be made" in told.message) == ((unmade, True), True)
