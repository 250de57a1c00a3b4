import re

import pytest

from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.site import site_findings

NTP = {"check": "site.ntp", "status": "fail", "message": "no time source"}


def found(set_up, value, stage="pre_scale"):
    set_up.variables["scaleguard_extra_findings"] = value
    return [(each.status.value, each.hosts, each.message) for each in site_findings(set_up.start(), stage, ["new"])]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, []),
        ([NTP], [("fail", ("new",), "no time source")]),
        ('[{"check": "site.a", "status": "warn", "message": "m"}]', [("warn", ("new",), "m")]),
        ([NTP | {"hosts": []}], [("fail", (), "no time source")]),
        ([NTP | {"hosts": ["old"]}], [("fail", (), "old: no time source")]),
        ([NTP | {"hosts": ["cp1"]}], [("skip", (), "it is about cp1, which this run leaves out")]),
        ([NTP | {"stage": "post_scale"}], []),
        ([NTP | {"check": "artifact.file", "root": "", "evidence": {}}], [("fail", ("new",), "no time source")]),
    ],
)
def test_whom_a_finding_is_about(set_up, value, expected):
    set_up.limit = ("new", "old")
    assert found(set_up, value) == expected


def test_a_task_s_finding_on_a_host_without_a_verdict_is_not_lost(set_up):
    set_up.limit = ()
    run = set_up.start()
    run.inventory.outside.assume("cp1", {"scaleguard_extra_findings": [NTP]})
    assert [(each.hosts, each.message) for each in site_findings(run, "pre_scale", ["new"])] == [
        ((), "cp1: no time source")
    ]


@pytest.mark.parametrize(
    ("value", "error"),
    [
        (NTP, "scaleguard_extra_findings of new is not a list"),
        ("site.ntp", "is text that is not JSON"),
        ([NTP, "x"], "entry 2 in scaleguard_extra_findings of new is not a mapping"),
        ([NTP | {"mesage": "x"}], "has the key mesage; did you mean message"),
        ([{"check": "site.ntp"}], "has no status and no message"),
        ([NTP | {"status": "failed"}], "is 'failed'; expected one of fail, unknown, warn, pass, skip"),
        ([NTP | {"status": False}], "status of entry 1 .* is of type bool; expected text"),
        ([NTP | {"check": "ntp"}], "is 'ntp'; expected a lower-case id such as site.ntp"),
        ([NTP | {"stage": "scale"}], "is 'scale'; expected one of pre_scale, post_scale"),
        ([NTP | {"hosts": "new"}], "expected a list of hosts"),
        ([NTP | {"hosts": ["nwe"]}], "has 'nwe', which is no host; did you mean new"),
    ],
)
def test_errors_say_what_would_do(set_up, value, error):
    ((status, hosts, message),) = found(set_up, value)
    assert (status, hosts) == ("fail", ())
    assert re.search(error, message)


@pytest.mark.parametrize(("check", "hosts"), [("artifact.file", ("new",)), ("cluster.health", ()), ("site.ntp", ())])
def test_a_modules_finding_stays_with_its_host(set_up, check, hosts):
    assert [each[1] for each in found(set_up, [NTP | {"check": check, "hosts": []}])] == [hosts]
