from dataclasses import replace

import pytest

from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.alert.series import series
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.join_watch.prometheus.model import Rule, Server
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.join_watch.prometheus.promql import reads_of

SERVER = Server(
    metrics=frozenset(
        {
            "up",
            "karpenter_build_info",
            "karpenter_nodes_created_total",
            "node_memory_MemFree_bytes",
            "kube_node_created",
        }
    ),
    declared={
        "kube_job_failed": "gauge",
        "node_load1": "gauge",
        "node_forks": "counter",
        "etcd_server_has_leader": "gauge",
        "etcd_server_proposals_failed_total": "counter",
        "operator_nodeclaim_status_condition_count": "gauge",
    },
    jobs=frozenset({"node"}),
    records={
        "job:launched:rate": reads_of("rate(karpenter_machines_launched[5m])"),
        "job:down": reads_of("up == 0"),
        "job:itself": reads_of("job:itself + 1"),
    },
)


def audit(*rules, server=SERVER):
    return [f"{each.status.value} {each.cause}".strip() for each in series(replace(server, alerts=rules))]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("up == 0", "pass"),
        ("vector(1)", "pass"),
        ('ALERTS{alertstate="firing"}', "pass"),
        ('{job="node"}', "pass"),
        ('{__name__=~"karpenter_.*"}', "pass"),
        ('{__name__=~"kafka_.*"}', "warn not_exported"),
        ('{__name__="kafka_lag"}', "fail never_scraped"),
        ('up{job="node"} == 0', "pass"),
        ('up{job="karpenter"} == 0', "fail never_scraped"),
        ('label_replace(up, "kafka_lag", "kafka_lag", "a", "b")', "pass"),
        ("karpenter_machines_launched > karpenter_nodes_created_total", "fail renamed"),
        ("-max_over_time(sum(karpenter_nodeclaims_registered offset 1h)[1h:1m])", "fail renamed"),
        ("node_memory_MemFree < 1", "fail renamed"),
        ("rate(karpenter_nodeclaims_disrupted_total[5m]) > 0", "skip not_counted_yet"),
        ("operator_nodeclaim_status_condition_current_status_seconds", "skip not_counted_yet"),
        ("kube_job_failed > 0", "skip not_counted_yet"),
        ("rate(kafka_errors_total[5m]) > 0", "fail never_scraped"),
        ("node_load1 > 9", "warn not_exported"),
        ("rate(node_forks[5m]) > 9", "skip not_counted_yet"),
        ("etcd_server_has_leader == 0", "fail never_scraped"),
        ("rate(etcd_server_proposals_failed_total[5m]) > 0", "fail never_scraped"),
        ("operator_nodeclaim_status_condition_count > 0", "skip not_counted_yet"),
        ("node_md_disks > 0", "warn not_exported"),
        ("absent(kafka_lag)", "pass"),
        ("absent(karpenter_machines_launched)", "warn renamed"),
        ("up unless kafka_lag", "pass"),
        ("kafka_lag unless up", "fail never_scraped"),
        ("up and kafka_lag", "fail never_scraped"),
        ("kafka_lag > 1 or absent(kafka_lag)", "pass"),
        ("karpenter_nodes_created or karpenter_nodes_created_total", "pass"),
        ("karpenter_nodeclaims_disrupted or karpenter_nodeclaims_disrupted_total", "skip not_counted_yet"),
        ("(sum(kafka_lag) or vector(0)) > 5", "warn never_scraped"),
        ("job:launched:rate == 0", "fail renamed"),
        ("job:down", "skip not_counted_yet"),
        ("job:itself", "skip not_counted_yet"),
        ("node:unrecorded:sum", "fail never_scraped"),
    ],
)
def test_what_a_rule_lacks(query, expected):
    assert audit(Rule("A", "g", reads_of(query))) == [expected]


@pytest.mark.parametrize(
    ("metric", "expected"), [("up", "fail never_scraped"), ("cluster_autoscaler_nodes_count", "fail renamed")]
)
def test_a_name_that_some_versions_export_is_renamed_only_if_its_source_is_scraped(metric, expected):
    rule = Rule("A", "g", reads_of("cluster_autoscaler_old_unregistered_nodes_removed_count > 0"))
    assert audit(rule, server=Server(metrics=frozenset({metric}))) == [expected]


def test_an_old_name_that_is_still_exported_is_no_fault():
    old = replace(SERVER, metrics=frozenset({"karpenter_machines_launched"}))
    assert audit(Rule("A", "g", reads_of("karpenter_machines_launched")), server=old) == ["pass"]


@pytest.mark.parametrize(
    ("sentries", "expected"),
    [
        ([Rule("Silent", "g")], "skip source_not_in_use"),
        ([Rule("Silent", "g", firing=True)], "fail never_scraped"),
        ([], "fail never_scraped"),
    ],
)
def test_a_missing_source_is_excused_only_by_a_loaded_and_quiet_silence_alert(sentries, expected):
    assert audit(Rule("A", "g", reads_of("kafka_lag"), silence_alert="Silent"), *sentries)[0] == expected


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ([], "warn no_rules"),
        ([Rule("A", "g", error="many-to-many matching")], "fail rule_error"),
        ([Rule("A", "g", unparsed="unknown function")], "unknown unparsed"),
    ],
)
def test_what_cannot_be_audited_does_not_pass(rules, expected):
    assert audit(*rules) == [expected]
