"""Every shipped rule, firing and quiet, by `promtool test rules`. A series has one sample a minute."""

import os
import subprocess
from dataclasses import dataclass, field

import pytest
import yaml

from tests.lab import alert_rules, prometheus

COMPLETED = 'scaleguard_join_watch_last_completed_timestamp_seconds{watch="prod"}'
STARTED = 'scaleguard_join_watch_last_started_timestamp_seconds{watch="prod"}'
UNKNOWN = 'scaleguard_join_findings{watch="prod", check="join.missing", status="unknown"}'
VERDICT = 'scaleguard_as_new_verdict{{watch="prod", verdict="{}"}}'
RAN = 'scaleguard_as_new_last_run_timestamp_seconds{watch="prod"}'
CLAIM = 'operator_nodeclaim_status_condition_count{{name="c1", type="Registered", status="{}", reason="{}"}}'
POOL = 'operator_nodepool_status_condition_count{{name="gpu", type="NodeRegistrationHealthy", status="{}"}}'
DISRUPTED = 'karpenter_nodeclaims_disrupted_total{{nodepool="gpu", reason="{}"}}'
NODES = 'cluster_autoscaler_nodes_count{{state="{}"}}'
FAILED = 'cluster_autoscaler_failed_scale_ups_total{{reason="{}"}}'
DEPLOYMENT = 'kube_deployment_spec_replicas{deployment="ca-aws-cluster-autoscaler"}'
READY = 'kube_node_status_condition{node="n1", condition="Ready", status="true"}'
CREATED = 'kube_node_created{node="n1"}'
ALWAYS, NEVER, CLOCK, GONE = "1x60", "0x60", "0+60x60", "1x10 stale"
LATE = "_x58 1 1 1"
"""Since two minutes before the rules are asked."""


@dataclass
class Case:
    series: dict[str, str]
    labels: dict[str, str] = field(default_factory=dict)
    """Some of the alert's."""


def problem(check, kind="Node", status="fail", cause="x"):
    return f'scaleguard_join_problem{{check="{check}", kind="{kind}", name="n1", status="{status}", cause="{cause}"}}'


def request(length, created="0x60", signer="kube-apiserver-client-kubelet"):
    labels = f'{{certificatesigningrequest="csr-1", signer_name="kubernetes.io/{signer}"}}'
    return {
        f"kube_certificatesigningrequest_cert_length{labels}": length,
        f"kube_certificatesigningrequest_created{labels}": created,
    }


def of_problem(check, kind, other):
    return (
        [Case({problem(check, kind): ALWAYS}, {"name": "n1"})],
        [{problem(check, kind): "_x59 1 1"}, {problem(check, kind): GONE}, {other: ALWAYS}],
    )


def of_counter(counter, source, firing, quiet):
    """Adds the cases of a counter that appears with its first count. `source` shows since when it is scraped."""
    return (
        [*firing, *(Case({counter: values, source: ALWAYS}) for values in ("_x30 1x15 2x15", "_x30 10x30"))],
        [
            *quiet,
            {counter: "_x30 1x30", source: ALWAYS},
            {counter: "10x60", source: ALWAYS},
            {counter: "_x30 10x30", source: "_x30 1x30"},
        ],
    )


# For each alert, the cases in which it fires after an hour, and the series with which it is quiet then.
CASES = {
    "JoinHostMissing": of_problem("join.missing", "host", problem("join.missing", "Machine")),
    "JoinMachineMissing": of_problem("join.missing", "NodeClaim", problem("join.missing", "host")),
    "JoinStuck": of_problem("join.stuck", "Node", problem("join.missing")),
    "JoinTokenInvalid": of_problem("join.token", "MachinePool", problem("join.missing")),
    "JoinChurn": of_problem("join.churn", "NodePool", problem("join.missing")),
    "JoinControllerBehind": of_problem("join.controller", "Cluster", problem("join.missing")),
    "JoinQuarantined": of_problem("join.quarantine", "Node", problem("join.stuck")),
    "AlertCannotFire": of_problem("alert.series", "alert", problem("alert.series", "alert", "warn")),
    "JoinWatchBlind": (
        [Case({UNKNOWN: ALWAYS, STARTED: CLOCK, COMPLETED: "5+60x60"}, {"check": "join.missing"})],
        [{UNKNOWN: NEVER, STARTED: CLOCK, COMPLETED: "5+60x60"}, {UNKNOWN: ALWAYS, STARTED: CLOCK, COMPLETED: NEVER}],
    ),
    "JoinWatchStale": (
        [Case({COMPLETED: "0+60x30 1800x30"}, {"watch": "prod"}), Case({COMPLETED: NEVER})],
        [{COMPLETED: CLOCK}, {COMPLETED: "0+60x50 3000x10"}],
    ),
    "JoinWatchSilent": (
        [
            Case({}),
            Case({COMPLETED: GONE}, {"watch": "prod"}),
            Case({COMPLETED: GONE, COMPLETED.replace("prod", "test"): CLOCK}, {"watch": "prod"}),
        ],
        [{COMPLETED: CLOCK}, {COMPLETED: "1x55 stale"}],
    ),
    "AsNewFailed": (
        [Case({VERDICT.format("fail"): ALWAYS}, {"watch": "prod"})],
        [{}, {VERDICT.format("fail"): NEVER, VERDICT.format("warn"): ALWAYS}, {VERDICT.format("fail"): "1x30 0x30"}],
    ),
    "AsNewStale": ([Case({RAN: f"{-26 * 3600}x60"}, {"watch": "prod"})], [{}, {RAN: f"{-24 * 3600}x60"}]),
    "AsNewSilent": ([Case({RAN: GONE}, {"watch": "prod"})], [{}, {RAN: NEVER}]),
    "KarpenterNodeClaimNotRegistered": (
        [Case({CLAIM.format("Unknown", "NodeNotFound"): "_x48 1x12"}, {"name": "c1"})],
        [{CLAIM.format("Unknown", "NodeNotFound"): LATE}, {CLAIM.format("True", "Registered"): ALWAYS}],
    ),
    "KarpenterRegistrationTimeouts": of_counter(
        DISRUPTED.format("registration_timeout"),
        "karpenter_build_info",
        [
            Case({DISRUPTED.format(reason): "1x15 2x15 3x15 4x15"}, {"nodepool": "gpu"})
            for reason in ("registration_timeout", "launch_timeout", "liveness")
        ],
        [{DISRUPTED.format("registration_timeout"): "7x30 8x30"}, {DISRUPTED.format("underutilized"): CLOCK}],
    ),
    "KarpenterNodePoolNotRegistering": (
        [Case({POOL.format("False"): ALWAYS}, {"name": "gpu"})],
        [{POOL.format("Unknown"): ALWAYS}, {POOL.format("True"): ALWAYS}],
    ),
    "KarpenterSilent": (
        [Case({"scaleguard_join_karpenter_installed": ALWAYS}), Case({"karpenter_build_info": GONE})],
        [
            {"scaleguard_join_karpenter_installed": NEVER},
            {"scaleguard_join_karpenter_installed": ALWAYS, 'karpenter_build_info{version="1"}': ALWAYS},
        ],
    ),
    "AutoscalerNodesUnregistered": (
        [Case({NODES.format("longUnregistered"): "0x50 2 0x10"})],
        [{NODES.format("longUnregistered"): NEVER, NODES.format("unregistered"): ALWAYS}],
    ),
    "AutoscalerScaleUpTimeouts": of_counter(
        FAILED.format("timeout"),
        NODES.format("ready"),
        [Case({FAILED.format("timeout"): "0x20 1x20 2x20"})],
        [{FAILED.format("timeout"): "0x30 1x30"}, {FAILED.format("apiCallError"): CLOCK}],
    ),
    "AutoscalerSilent": (
        [Case({DEPLOYMENT: ALWAYS}), Case({NODES.format("ready"): GONE})],
        [{}, {DEPLOYMENT: NEVER}, {DEPLOYMENT: ALWAYS, NODES.format("ready"): ALWAYS}],
    ),
    "KubeletCertificateNotIssued": (
        [Case(request(NEVER))],
        [request("800x60"), request(NEVER, signer="kubelet-serving"), request("_x58 0 0 0", "_x58 3480x2")],
    ),
    "NewNodeNotReady": (
        [Case({READY: "_x40 0x20", CREATED: "_x40 2400x20"}, {"node": "n1"})],
        [{READY: "_x40 0 0 1x18", CREATED: "_x40 2400x20"}, {READY: NEVER, CREATED: "-86400x60"}],
    ),
    "KubeStateMetricsSilent": ([Case({}), Case({CREATED: GONE})], [{CREATED: ALWAYS}]),
    "ApiServerRefusesTokens": (
        [Case({'authentication_attempts{result="error"}': "0+30x60"})],
        [{'authentication_attempts{result="error"}': "0+1x60", 'authentication_attempts{result="success"}': CLOCK}],
    ),
    "ApiServerSilent": ([Case({})], [{'authentication_attempts{result="success"}': CLOCK}]),
}


def promtool_test(alert, name, series, labels, *, fires):
    matchers = "".join(f', {label}="{value}"' for label, value in labels.items())
    expectation = {
        "expr": f'count(ALERTS{{alertname="{alert}", alertstate="firing"{matchers}}})',
        "eval_time": "1h",
        "exp_samples": [{"labels": "{}", "value": 1}] if fires else [],
    }
    inputs = [{"series": selector, "values": values} for selector, values in series.items()]
    return {"name": f"{alert} {name}", "interval": "1m", "input_series": inputs, "promql_expr_test": [expectation]}


def test_every_rule_has_both_kinds_of_case():
    assert {alert for alert, (firing, quiet) in CASES.items() if firing and quiet} == set(alert_rules.rules())


@pytest.mark.skipif(os.geteuid() != 0, reason="promtool comes from Debian's packages, and unpacking them needs root")
def test_every_rule_fires_and_is_quiet_when_it_should(tmp_path):
    for alert, rule in alert_rules.rules().items():  # one at a time, as promtool evaluates all that it is given
        firing, quiet = CASES[alert]
        tests = [promtool_test(alert, "fires", case.series, case.labels, fires=True) for case in firing]
        tests += [promtool_test(alert, "is quiet", series, {}, fires=False) for series in quiet]
        (tmp_path / f"{alert}.yml").write_text(yaml.safe_dump({"groups": [{"name": alert, "rules": [rule]}]}))
        (tmp_path / f"{alert}.test").write_text(yaml.safe_dump({"rule_files": [f"{alert}.yml"], "tests": tests}))
    command = [prometheus.debian_programs() / "promtool", "test", "rules", *tmp_path.glob("*.test")]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("SUCCESS") == len(CASES)
