"""Nodes that keep the quarantine's taint, in a real API server and with the shipped rights."""

import time

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.quarantine import TAINT_KEY
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.client import through_client
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.model import WatchQuestion
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.reading import read_watch
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.join.quarantine import quarantine


def test_a_node_in_quarantine_is_a_warning_once_its_grace_is_over(watched, tmp_path):
    cluster = watched.cluster
    for name in ("node-6", "old", "preferred", "free"):
        cluster.register_node(name)
    cluster.kubectl("taint", "node", "node-6", f"{TAINT_KEY}:NoSchedule")
    cluster.kubectl("taint", "node", "preferred", f"{TAINT_KEY}:PreferNoSchedule")
    time.sleep(2)
    cluster.kubectl("taint", "node", "old", f"{TAINT_KEY}:NoSchedule")

    with through_client(str(watched.kubeconfig), "", 60) as api:
        watch = read_watch(api, WatchQuestion())
    since = {each.node: each.since for each in watch.quarantined}
    assert since["old"] > since["node-6"], "the grace starts with the taint, not with the Node"
    assert [each.status.value for each in quarantine(watch, 3600, {})] == ["pass"]

    (tmp_path / "hosts").write_text("[kube_node]\nworker6 kube_override_hostname=node-6\n")
    run, report = watched.run(tmp_path, "-i", "hosts", join_grace=0)
    assert (run.exit_code, report.problems) == (0, {("join.quarantine", "warn", "unproven")}), run.output
    assert {each["subject"] for each in report.of("join.quarantine")} == {"node-6", "old"}
    assert "scaleguard.kube.post_scale with -e scaleguard_quarantine=true --limit worker6;" in run.stdout
    series = 'check="join.quarantine",status="warn",kind="Node",name="node-6",cause="unproven"} 1'
    assert series in (tmp_path / "prod.prom").read_text()
