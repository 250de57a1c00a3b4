"""The playbook against a real API server and a real Prometheus. The autoscalers' controllers do not run."""

import base64
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.request import Request, urlopen

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.client import through_client
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.model import Validity, WatchQuestion
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.reading import read_watch
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.join.missing import missing
from tests.lab import alert_rules, prometheus
from tests.lab import autoscalers as made
from tests.lab.loopback.api import ApiError
from tests.lab.loopback.definitions import install
from tests.lab.loopback.process import Server, reserved_port
from tests.lab.playbook import run_playbook
from tests.lab.process import Result, wait_until
from tests.lab.reports import Report

PASSWORD = "p@ss/w#rd-9f2c"
BCRYPT_OF_PASSWORD = "$2b$04$scaleguardscaleguardseBT4gDSZxeG1cvM/atjO9iWJagCMhVtC"
OWN_RULES = {
    "MachinesNotLaunched": "sum(rate(karpenter_machines_launched[5m])) == 0",
    "KafkaLag": "kafka_consumergroup_lag > 100",
    "NotificationsFail": "rate(prometheus_notifications_errors_total[5m]) > 0",
    "TargetDown": 'up{job="prometheus"} == 0',
}
CUSTOM = ("nodeclaims.karpenter.sh", "machines.cluster.x-k8s.io", "machinepools.cluster.x-k8s.io")


@pytest.fixture(scope="module")
def prometheus_url(tmp_path_factory):
    """A server behind a login that scrapes only itself, with the shipped rules and a user's own."""
    directory = tmp_path_factory.mktemp("prometheus")
    with reserved_port() as port:
        address = f"127.0.0.1:{port}"
        login = {"username": "ops", "password": PASSWORD}
        job = {"job_name": "prometheus", "basic_auth": login, "static_configs": [{"targets": [address]}]}
        rules = [{"alert": name, "expr": expression} for name, expression in OWN_RULES.items()]
        files = {
            "own.yml": {"groups": [{"name": "own", "rules": rules}]},
            "web.yml": {"basic_auth_users": {"ops": BCRYPT_OF_PASSWORD}},
            "config.yml": {
                "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
                "rule_files": [str(alert_rules.RULE_FILE), "own.yml"],
                "scrape_configs": [job],
            },
        }
        for name, content in files.items():
            (directory / name).write_text(yaml.safe_dump(content))
        flags = {
            "config.file": directory / "config.yml",
            "web.config.file": directory / "web.yml",
            "web.listen-address": address,
            "storage.tsdb.path": directory / "data",
        }

        def has_scraped():
            header = {"Authorization": f"Basic {base64.b64encode(f'ops:{PASSWORD}'.encode()).decode()}"}
            try:
                with urlopen(Request(f"http://{address}/api/v1/query?query=up==1", headers=header)) as reply:
                    return json.load(reply)["data"]["result"]
            except OSError:
                return False

        server = Server(prometheus.rootless_server(), flags, directory / "log")
        server.start()
        try:
            server.wait_until(has_scraped)
            yield f"http://ops:{PASSWORD}@{address}"
        finally:
            server.stop()


def read(watched):
    with through_client(str(watched.kubeconfig), "", 60) as api:
        return read_watch(api, WatchQuestion())


def samples(directory):
    lines = (directory / "prod.prom").read_text().splitlines()
    return {line.rpartition(" ")[0]: float(line.rpartition(" ")[2]) for line in lines if not line.startswith("#")}


@dataclass
class Pass:
    run: Result
    report: Report
    directory: Path

    def problem(self, check, subject):
        (found,) = (each for each in self.report.of(check) if each["subject"] == subject)
        return found


@pytest.fixture(scope="module")
def bare(watched):
    """What a pass saw before any CRD was installed."""
    return read(watched)


@pytest.fixture(scope="module")
def scaling(watched, bare):
    """A normal scale-up, of every kind, that has just begun."""
    versions = {kind: "v1" if group == "karpenter.sh" else "v1beta2" for kind, group in made.GROUPS.items()}
    install(
        watched.cluster.api,
        *(made.definition(group, kind, versions[kind]) for kind, group in made.GROUPS.items()),
        made.definition(made.CAPI, "Cluster", "v1beta2"),
        made.definition("anywhere.eks.amazonaws.com", "Cluster", "v1alpha1"),
    )
    cluster, valid = watched.cluster, watched.cluster.create_token()
    eksa = made.eks_anywhere_cluster("mgmt")
    watched.create(
        made.node_claim("general-x7k2p"),
        made.node_pool("general", made.condition("NodeRegistrationHealthy")),
        made.machine("md-0-abcde"),
        made.kubeadm_config("md-0-abcde", valid, cluster.endpoint),
        made.machine_pool("pool-0", replicas=3, joined=1),
        made.kubeadm_config("pool-0", valid, cluster.endpoint),
        eksa,
    )
    cluster.api.request("PATCH", watched.path(eksa), {"spec": {"workerNodeGroupConfigurations": [{"count": 2}]}})
    cluster.register_node("cp1")
    cluster.register_node("young", ready=False)
    file_request(cluster, "knocking")
    return valid


def file_request(cluster, node):
    """With a group that may ask for a certificate, but is not approved by itself."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN=system:node:{node},O=system:nodes")
    request = x509.CertificateSigningRequestBuilder().subject_name(name).sign(key, hashes.SHA256())
    spec = {
        "request": base64.b64encode(request.public_bytes(serialization.Encoding.PEM)).decode(),
        "signerName": "kubernetes.io/kube-apiserver-client-kubelet",
        "usages": ["digital signature", "client auth"],
    }
    group = "system:bootstrappers:unapproved"
    binding = {
        "metadata": {"name": "may-ask"},
        "roleRef": {"kind": "ClusterRole", "name": "system:node-bootstrapper"},
        "subjects": [{"kind": "Group", "name": group}],
    }
    cluster.api.request("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", binding)
    client, path = cluster.client(cluster.create_token(groups=[group])), "/apis/certificates.k8s.io/v1"
    wait_until(lambda: client.answers(f"{path}/certificatesigningrequests"), "the binding")
    client.request("POST", f"{path}/certificatesigningrequests", {"metadata": {"name": f"csr-{node}"}, "spec": spec})


@pytest.fixture(scope="module")
def normal(watched, scaling, tmp_path_factory):
    """With only a kubeconfig."""
    directory = tmp_path_factory.mktemp("normal")
    return Pass(*watched.run(directory, join_grace="1h"), directory)


@pytest.fixture(scope="module")
def expired(watched, normal):
    """The same scale-up gone wrong. Returns the token that has expired."""
    cluster, token = watched.cluster, watched.cluster.expired_token()
    cluster.api.request(
        "PATCH",
        watched.path(made.kubeadm_config("pool-0", "", "")),
        {"spec": made.kubeadm_config("pool-0", token, cluster.endpoint)["spec"]},
    )
    refusal = {"failureReason": "ClusterInvalid", "failureMessage": "minimum hardware count not met"}
    cluster.api.request("PATCH", f"{watched.path(made.eks_anywhere_cluster('mgmt'))}/status", {"status": refusal})
    frozen = made.machine_deployment("md-frozen", cluster="frozen")
    template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    manager = {"selector": {"matchLabels": {"a": "b"}}, "template": template, "replicas": 0}
    watched.create(
        made.machine("far-abcde", cluster="workload"),
        made.kubeadm_config("far-abcde", "far000.0123456789abcdef", "192.0.2.1:6443"),
        made.node_pool("gpu", made.condition("NodeRegistrationHealthy", "False", "RegistrationFailed", minutes=40)),
        made.custom(f"{made.CAPI}/v1beta2", "Cluster", "frozen", {"paused": True}, {}),
        frozen,
        made.custom(f"controlplane.{made.CAPI}/v1beta2", "KubeadmControlPlane", "cp", {"replicas": 3}, {}),
        made.custom("apps/v1", "Deployment", "capi-kubeadm-control-plane-controller-manager", manager, {}),
    )
    cluster.api.request("PATCH", f"{watched.path(frozen)}/scale", {"spec": {"replicas": 2}})
    for number, minutes in enumerate((35, 20, 5)):
        event = {
            "metadata": {"name": f"removed-{number}"},
            "involvedObject": {"kind": "ConfigMap", "namespace": "kube-system", "name": "cluster-autoscaler-status"},
            "reason": "DeleteUnregistered",
            "message": f"Removed unregistered node i-{number}",
            "lastTimestamp": made.ago(minutes),
        }
        cluster.api.request("POST", "/api/v1/namespaces/kube-system/events", event)
    return token


@pytest.fixture(scope="module")
def broken(watched, expired, prometheus_url, tmp_path_factory):
    directory = tmp_path_factory.mktemp("broken")
    return Pass(*watched.run(directory, "-vvv", join_grace=0, prometheus_url=prometheus_url), directory)


def test_an_api_that_is_not_served_is_skipped(bare):
    assert not bare.unread
    assert [(each.subject, each.cause) for each in missing(bare, 300, 0, ())][1:] == [
        (name, "not_served") for name in CUSTOM
    ]


def test_a_scale_up_in_progress_raises_nothing(normal):
    assert (normal.run.exit_code, normal.report.verdict, normal.report.problems) == (0, "pass", set())
    assert [normal.problem("join.missing", name)["evidence"]["on_their_way"] for name in CUSTOM] == [1, 1, 1]
    assert not any(name.startswith("scaleguard_join_problem") for name in samples(normal.directory))


@pytest.mark.parametrize(
    ("check", "subject", "cause", "message", "fix"),
    [
        ("join.missing", "NodeClaim general-x7k2p", "not_registered", "NodeNotFound", "journalctl -u kubelet"),
        ("join.missing", "Machine default/md-0-abcde", "not_registered", "tinkerbell://md-0-abcde", "bootstrap token"),
        ("join.missing", "MachinePool default/pool-0", "not_registered", "Nodes for 1 of 3 replicas", "cloud-init"),
        ("join.token", "MachinePool default/pool-0", "refused", "has expired", "bootstrap controller"),
        ("join.controller", "Cluster default/mgmt", "failure_message", "hardware count not met", "apply the change"),
        (
            "join.controller",
            "MachineDeployment default/md-frozen",
            "paused",
            "Cluster default/frozen",
            '"paused":false',
        ),
        ("join.controller", "KubeadmControlPlane default/cp", "controller_down", "no available pod", "-n default"),
        ("join.stuck", "CertificateSigningRequest csr-knocking", "csr_pending", "for knocking", "kubeadm init phase"),
        ("join.stuck", "Node young", "not_ready", "KubeletNotReady", "kubectl describe node young"),
        ("join.churn", "NodePool gpu", "registration_failing", "RegistrationFailed", "node class"),
        ("join.churn", "cluster-autoscaler", "discarded", "3 machines within 30 min", "bootstrap token"),
        ("alert.series", "KafkaLag", "never_scraped", "no kafka_* at all", "scrape"),
        ("alert.series", "MachinesNotLaunched", "renamed", "cannot fire", 'transitions_total{type="Launched"'),
    ],
)
def test_each_fault_is_reported_with_cause_and_fix(broken, check, subject, cause, message, fix):
    found = broken.problem(check, subject)
    assert (found["status"], found["cause"]) == ("fail", cause)
    assert message in found["message"]
    assert fix in found["fix"]
    assert found["message"] in broken.run.stdout


def test_the_shipped_rights_are_enough(broken):
    assert broken.run.exit_code == 2
    assert [each for each in broken.report.findings if each["status"] == "unknown"] == []


def test_each_token_is_judged_by_itself_and_only_in_its_own_cluster(broken, expired):
    assert expired[:6] in broken.problem("join.token", "MachinePool default/pool-0")["message"]
    assert broken.problem("join.token", "Machine default/md-0-abcde")["status"] == "pass"
    assert broken.problem("join.token", "Machine default/far-abcde")["cause"] == "other_cluster"


def test_only_dead_rules_are_reported(broken):
    audited = broken.report.of("alert.series")
    assert {each["subject"] for each in audited} == {*alert_rules.rules(), *OWN_RULES}
    reported = {each["subject"] for each in audited if each["status"] not in ("pass", "skip")}
    assert reported == {"MachinesNotLaunched", "KafkaLag"}
    assert broken.problem("alert.series", "NotificationsFail")["cause"] == "not_counted_yet"
    assert broken.problem("alert.series", "TargetDown")["status"] == "pass"


def test_the_textfile_names_pools(broken):
    labels = 'watch="prod",check="join.missing",status="fail",kind="Machine",name="default/md-0",cause="not_registered"'
    assert samples(broken.directory)[f"scaleguard_join_problem{{{labels}}}"] == 2


def test_no_secret_is_shown(broken, scaling, expired):
    written = [path.read_text() for path in broken.directory.iterdir() if path.name != "settings.yml"]
    secrets = (PASSWORD[-4:] + "@", base64.b64encode(f"ops:{PASSWORD}".encode()).decode(), scaling[7:], expired[7:])
    assert len(written) == 4
    assert [secret for secret in secrets for text in (broken.run.output, *written) if secret in text] == []


def test_a_limit_hides_no_host_and_no_worker_is_contacted(watched, scaling, expired, tmp_path):
    """Through kubectl on the control plane, with the settings where kubespray's own inventories have them."""
    cluster = watched.cluster
    local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    control_plane = {**local, "bin_dir": str(cluster.bin), "kube_config_dir": str(cluster.directory)}
    workers = {"Young": {}, "renamed": {"kube_override_hostname": "young"}, "lost": {}}
    workers["away"] = {"scaleguard_skip": ["join.missing"]}
    groups = {
        "kube_control_plane": {"hosts": {"cp1": control_plane}},
        "kube_node": {"hosts": workers, "vars": {"ansible_connection": "no_such_connection"}},
        "others": {"hosts": {"nas": local}},
    }
    (tmp_path / "hosts.yml").write_text(yaml.safe_dump(groups))
    (tmp_path / "group_vars").mkdir()
    settings = {"report_dir": ".", "on_failure": "drop_hosts", "join_grace": "1h", "probe_timeout": 60}
    variables = {f"scaleguard_{name}": value for name, value in settings.items()}
    (tmp_path / "group_vars/k8s_cluster.yml").write_text(yaml.safe_dump(variables))
    arguments = ("-i", "hosts.yml", "--limit", "nas", "--tags", "none", "--check", "-vvv")
    run = run_playbook("scaleguard.kube.join_watch", *arguments, cwd=tmp_path)
    assert run.exit_code == 2, run.output
    report = Report.read(tmp_path / "join_watch.json")
    assert [each["hosts"] for each in report.of("join.missing", "fail")] == [["lost"]]
    assert [each["cause"] for each in report.of("join.token", "fail")] == ["refused"]
    assert scaling[7:] not in run.output
    assert expired[7:] not in run.output


def test_a_pass_that_cannot_read_the_cluster_is_not_completed(watched, broken, tmp_path):
    (tmp_path / "prod.prom").write_text((broken.directory / "prod.prom").read_text())
    with reserved_port() as port:
        (tmp_path / "dead").write_text(watched.kubeconfig.read_text().replace(f":{watched.cluster.port}", f":{port}"))
        url = f"http://ops:{PASSWORD}@127.0.0.1:{port}"
        run, report = watched.run(tmp_path, "-vvv", kubeconfig="dead", prometheus_url=url)
    assert run.exit_code == 2
    assert report.problems == {("cluster.health", "fail", "unreachable"), ("alert.series", "unknown", "unreachable")}
    assert PASSWORD[-4:] + "@" not in run.output + json.dumps(report.document)
    before, after = samples(broken.directory), samples(tmp_path)
    started, completed = (
        f'scaleguard_join_watch_last_{what}_timestamp_seconds{{watch="prod"}}' for what in ("started", "completed")
    )
    assert after[started] > after[completed] == before[completed]
    assert {name for name in before if "_problem" in name} == {name for name in after if "_problem" in name}


def test_a_token_that_cannot_sign_is_told_from_one_that_is_refused(watched, scaling):
    token = watched.cluster.create_token(usages=["authentication"])
    items = made.machine("unsigned"), made.kubeadm_config("unsigned", token, watched.cluster.endpoint)
    watched.create(*items)
    try:
        (carrier,) = (each for each in read(watched).carriers if each.ref.name == "unsigned")
    finally:
        for item in items:
            watched.cluster.api.request("DELETE", watched.path(item))
    assert (carrier.token_id, carrier.validity) == (token[:6], Validity.UNSIGNED)


def test_a_forbidden_api_is_unknown(watched, scaling):
    api, path = watched.cluster.api, "/apis/rbac.authorization.k8s.io/v1/clusterroles/scaleguard-join-watch"
    rules = api.get(path)["rules"]
    api.request("PATCH", path, {"rules": [rule for rule in rules if rule["apiGroups"] != ["karpenter.sh"]]})
    try:
        wait_until(lambda: read(watched).unread, "the right to be withdrawn")
        found = {each.subject: (each.status.value, each.cause) for each in missing(read(watched), 3600, 0, ())}
    finally:
        api.request("PATCH", path, {"rules": rules})
        wait_until(lambda: not read(watched).unread, "the right to be back")
    assert [found[name] for name in CUSTOM] == [("unknown", "forbidden"), ("pass", ""), ("pass", "")]


def test_the_api_server_counts_a_refused_token_as_the_rule_expects(watched):
    with pytest.raises(ApiError):
        watched.cluster.client(watched.cluster.expired_token()).get("/api")
    assert 'authentication_attempts{result="error"}' in watched.cluster.kubectl("get", "--raw", "/metrics")
