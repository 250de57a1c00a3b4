"""From a failed kubeadm join to an alert and back, through Debian's node-exporter and Prometheus."""

import json
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from tests.lab import alert_rules, hosts, prometheus
from tests.lab.loopback.process import reserved_port
from tests.lab.process import wait_until
from tests.lab.reports import Report

NAME = "join-watch-late"
STALE_AFTER = 15


@dataclass
class Monitoring:
    lab: hosts.Lab
    promtool: Path
    url: str
    textfiles: Path

    def query(self, expression):
        """The labels of each series in the result; None if the server does not answer."""
        command = ["env", "-i", self.promtool, "query", "instant", "--format=json", self.url, expression]
        result = self.lab.run(command, check=False)
        return None if result.exit_code else [each["metric"] for each in json.loads(result.stdout)]

    def wait_for(self, expression):
        wait_until(lambda: self.query(expression), expression, timeout=180, interval=1)
        return self.query(expression)


def hurried_rules():
    """The shipped rules, with seconds for their minutes."""
    document = yaml.safe_load(alert_rules.RULE_FILE.read_text())
    for rule in (rule for group in document["groups"] for rule in group["rules"]):
        rule["for"] = "2s"
        if rule["alert"] == "JoinWatchStale":
            rule["expr"] = f"{rule['expr'].removesuffix('> 900')}> {STALE_AFTER}"
    return document


@pytest.fixture
def monitoring(lab, tmp_path):
    programs, textfiles = prometheus.debian_programs(), tmp_path / "textfiles"
    textfiles.mkdir()
    with ExitStack() as stack:

        def start(program, *flags):
            address = f"127.0.0.1:{stack.enter_context(reserved_port())}"
            # timeout(1) ends it even if this process is killed.
            command = ["timeout", "900", programs / program, f"--web.listen-address={address}", *flags]
            process = stack.enter_context(subprocess.Popen(lab.network.inside(command)))
            stack.callback(process.terminate)
            return address

        collectors = "--collector.disable-defaults", "--collector.textfile"
        exporter = start("prometheus-node-exporter", *collectors, f"--collector.textfile.directory={textfiles}")
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["rules.yml"],
            "scrape_configs": [{"job_name": "node", "static_configs": [{"targets": [exporter]}]}],
        }
        (tmp_path / "rules.yml").write_text(yaml.safe_dump(hurried_rules()))
        (tmp_path / "config.yml").write_text(yaml.safe_dump(config))
        server = start("prometheus", f"--config.file={tmp_path}/config.yml", f"--storage.tsdb.path={tmp_path}/data")
        yield Monitoring(lab, programs / "promtool", f"http://{server}", textfiles)


def firing(alert):
    return f'ALERTS{{alertname="{alert}", alertstate="firing"}}'


def test_a_failed_join_raises_an_alert_until_the_host_is_in(lab, monitoring, tmp_path):
    late = lab.host(NAME)
    settings = {
        "scaleguard_metrics_file": str(monitoring.textfiles / "lab.prom"),
        "scaleguard_report_dir": str(tmp_path),
        "scaleguard_probe_timeout": "60s",
    }
    inventory = lab.write_inventory(tmp_path / "inventory", [late], settings)
    late.block_incoming(22, verdict="reject")

    def watch(*arguments):
        playbook = "scaleguard.kube.join_watch"
        run = lab.playbook("-i", inventory, "-b", playbook, *arguments, home=tmp_path / "home", kubespray=False)
        assert (tmp_path / "join_watch.json").exists(), run.output
        return run, Report.read(tmp_path / "join_watch.json")

    refused = lab.join(late, token=lab.expired_token(), patience=3, check=False)
    assert refused.exit_code == 1
    assert "JWS signature" in refused.output

    run, report = watch()
    assert (run.exit_code, report.hosts) == (2, {NAME: "fail"}), run.output
    assert [each["name"] for each in monitoring.wait_for(firing("JoinHostMissing"))] == [NAME]

    if lab.cluster.kubespray_dir:  # its kubelets look for the CA in another directory than kubeadm's
        late.run("mkdir -p /etc/kubernetes; ln -s pki /etc/kubernetes/ssl")
    lab.join(late, patience=120)
    wait_until(lambda: not lab.kubectl("get", "node", NAME, check=False).exit_code, "the Node", interval=1)
    monitoring.wait_for(firing("KubeStateMetricsSilent"))
    monitoring.wait_for(firing("ApiServerSilent"))
    run, report = watch("-e", f"scaleguard_prometheus_url={monitoring.url}")
    assert report.statuses("join.missing") == {"pass", "skip"}
    # Neither of those two is scraped here. Karpenter and cluster-autoscaler are not installed, which is no fault.
    unable = {"KubeletCertificateNotIssued", "NewNodeNotReady", "ApiServerRefusesTokens"}
    assert {each["subject"] for each in report.of("alert.series", "fail")} == unable

    completed = "scaleguard_join_watch_last_completed_timestamp_seconds"
    monitoring.wait_for(f"{completed} unless on () {firing('JoinHostMissing')}")

    # It began after the last pass, so it was quiet while that one was fresh.
    began = 'ALERTS_FOR_STATE{alertname="JoinWatchStale"}'
    stale = monitoring.wait_for(f"{firing('JoinWatchStale')} and on (watch) {began} > on (watch) {completed}")
    assert [each["watch"] for each in stale] == ["lab"]
    assert monitoring.query(f"{firing('JoinWatchSilent')} or node_textfile_scrape_error > 0") == []
