"""post_scale and node_wait against a real API server, on both transports. The tests play the kubelets."""

import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import yaml

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.access import connect
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.api import ApiError
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.model import Expected
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.quarantine import TAINT_KEY
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.stages import Stage, stage_of
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.wait import WaitQuestion, wait_for_nodes
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.model import LABEL, Image, TrialQuestion
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.objects import Objects
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.policies import read_policies
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.running import run_trial
from tests.lab.loopback import kubelets
from tests.lab.loopback.cluster import Cluster
from tests.lab.loopback.process import reserved_port
from tests.lab.playbook import run_playbook
from tests.lab.process import wait_until
from tests.lab.reports import Report
from tests.lab.state import CHECKOUT

PLAYBOOK = "scaleguard.kube.post_scale"
TRANSPORTS = ("kubectl", "kubeconfig")
PODS, JOBS = "/api/v1/namespaces/default/pods", "/apis/batch/v1/namespaces/default/jobs"
SERVICES = "/api/v1/namespaces/default/services"
TEMPLATE = "{{ 6 * 7 }} {% broken"


@pytest.fixture(scope="module")
def cluster():
    """Its own, as it is restarted. Nodes keep their state there, and pods must meet the restricted level."""
    with Cluster() as own:
        own.start_controller_manager("--node-monitor-grace-period=1h", "--leader-elect=false")
        own.kubectl("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
        for name in ("good", "pool-1", "pool-2"):
            own.register_node(name, labels={"pool": "gpu"} if "pool" in name else {})
            kubelets.lasting_lease(own, name)
        own.register_node("unready", status=kubelets.readiness("False", TEMPLATE))
        kubelets.lasting_lease(own, "unready")
        wait_until(lambda: own.api.answers("/api/v1/namespaces/default/serviceaccounts/default"), "an account")
        wait_until(lambda: not own.api.get("/api/v1/nodes/pool-2")["spec"].get("taints"), "the start-up taint to go")
        yield own


def options(cluster, transport):
    if transport == "kubeconfig":
        return {"kubeconfig": str(cluster.admin_conf)}
    return {"kubectl": str(cluster.bin / "kubectl"), "admin_conf": str(cluster.admin_conf)}


@pytest.fixture(params=TRANSPORTS)
def api(request, cluster):
    with connect({"kubeconfig": "", "context": "", "timeout": "60", **options(cluster, request.param)}) as connected:
        yield connected


def post_scale(cluster, directory, transport, workers, *arguments, **settings):
    """No worker answers SSH. With `workers=None` there is no inventory."""
    directory.mkdir(exist_ok=True)
    usual = {"report_dir": str(directory), "settle_time": 0, "probe_timeout": 60}
    usual |= {"skip": "node.agents,node.kubelet_api"}
    usual |= {"kubeconfig": str(cluster.admin_conf)} if transport == "kubeconfig" else {}
    variables = {f"scaleguard_{name}": value for name, value in (usual | settings).items()}
    control_plane = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    control_plane |= {"bin_dir": str(cluster.bin), "kube_config_dir": str(cluster.directory)}
    with reserved_port() as port:
        groups = {
            "kube_control_plane": {"hosts": {"cp1": control_plane}},
            "kube_node": {"hosts": workers, "vars": {"ansible_host": "127.0.0.1", "ansible_port": port}},
        }
        (directory / "hosts.json").write_text(json.dumps(groups))
        inventory = () if workers is None else ("-i", "hosts.json")
        env = {"ANSIBLE_LOG_PATH": str(directory / "log")}
        run = run_playbook(
            *inventory, PLAYBOOK, "-e", json.dumps(variables), *arguments, cwd=directory, env=env, timeout=600
        )
    assert (directory / "post_scale.json").exists(), run.output
    return run, Report.read(directory / "post_scale.json")


def smoke_objects(cluster):
    return [
        item for path in (PODS, JOBS, SERVICES) for item in cluster.api.get(f"{path}?labelSelector={LABEL}")["items"]
    ]


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_name_that_looks_like_a_token_is_a_name(cluster, join, tmp_path, transport):
    good, unready = "worker.internalcluster1", "broken.internalcluster1"
    join(good)
    join(unready, status=kubelets.readiness("False", f"{unready} was given abcdef.0123456789abcdef"))
    wait_until(lambda: not cluster.api.get(f"/api/v1/nodes/{good}")["spec"].get("taints"), "the start-up taint to go")
    run, report = post_scale(cluster, tmp_path, transport, {good: {}, unready: {}}, "-vvv", ready_timeout=1)

    assert report.hosts == {good: "pass", unready: "fail"}
    assert f"NotReady: {unready} was given abcdef.***" in run.stdout
    assert [line for line in run.stdout.splitlines() if "worker.***" in line or "broken.***" in line] == []
    assert "0123456789abcdef" not in run.output + (tmp_path / "log").read_text()


def test_node_wait_returns_such_a_name_unchanged(cluster, join, tmp_path):
    name = "worker.internalcluster1"
    join(name)
    wait = {"names": [name], "settle_time": 0, "timeout": 60, **options(cluster, "kubectl")}
    tasks = [{"scaleguard.kube.node_wait": wait, "register": "waited"}, {"debug": {"var": "waited.findings"}}]
    (tmp_path / "play.yml").write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    run = run_playbook("play.yml", cwd=tmp_path)
    assert f'"message": "{name}: ' in run.stdout
    assert "worker.***" not in run.stdout


def test_an_old_pod_does_not_prove_that_pods_start(cluster, tmp_path):
    spec = {"nodeName": "good", "containers": [{"name": "old", "image": "old"}]}
    pods = "/api/v1/namespaces/kube-system/pods"
    cluster.api.request("POST", pods, {"metadata": {"name": "old"}, "spec": spec})
    try:
        status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
        cluster.api.request("PATCH", f"{pods}/old/status", {"status": status})
        run, report = post_scale(cluster, tmp_path, "kubectl", {"good": {}})
    finally:
        cluster.api.request("DELETE", f"{pods}/old?gracePeriodSeconds=0")
    assert [(each["status"], each["cause"]) for each in report.of("node.smoke")] == [("skip", "no_image")]
    assert "Pods were not tried on good; set scaleguard_smoke_image to try them." in run.stdout


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_one_run_says_where_each_node_stopped_without_ssh(cluster, tmp_path, transport):
    denied = f"denied-{transport}"
    kubelets.denied_request(cluster, denied, "not one of ours")
    workers = {"alias": {"kube_override_hostname": "Good"}, "unready": {}, denied: {}, "never": {}}
    settings = {"ready_timeout": 1, "smoke_image": "busybox", "skip": "node.kubelet_api"}
    run, report = post_scale(cluster, tmp_path, transport, workers, **settings)

    failed = {(each["hosts"][0], each["check"], each["cause"]) for each in report.findings if each["status"] == "fail"}
    assert {each for each in failed if each[1] != "node.agents"} == {
        (denied, "node.registered", "csr_denied"),
        ("never", "node.registered", "not_seen"),
        ("unready", "node.ready", "not_ready"),
        ("alias", "node.smoke", "pod_not_ready"),
    }
    assert report.of("node.ready", "pass")[0]["hosts"] == ["alias"]
    assert {each["subject"] for each in report.of("node.agents") if "alias" in each["hosts"]} == {
        "kube-system/kube-proxy"
    }
    assert run.exit_code == 2
    assert f"NotReady: {TEMPLATE}" in run.stdout
    assert "the host could not be looked at" in run.stdout
    assert "1 smoke pod, now removed." in run.stdout
    assert smoke_objects(cluster) == []


def test_a_pool_needs_no_inventory_and_check_mode_creates_no_pod(cluster, tmp_path):
    settings = {"node_selector": "pool=gpu", "node_count": 2, "smoke_image": "busybox"}
    run, report = post_scale(cluster, tmp_path, "kubeconfig", None, "--check", "--tags", "other", **settings)
    assert (run.exit_code, report.hosts) == (0, {"pool-1": "pass", "pool-2": "pass"})
    assert [each["cause"] for each in report.of("node.smoke")] == ["check_mode"]
    assert report.statuses("cluster.undisturbed") == {"skip"}
    assert "Nothing was changed." in run.stdout


def test_drop_hosts_does_not_let_a_pools_broken_node_pass(cluster, tmp_path):
    settings = {"node_selector": "kubernetes.io/hostname in (good,unready)", "node_count": 2, "ready_timeout": 1}
    run, report = post_scale(cluster, tmp_path, "kubectl", {}, on_failure="drop_hosts", **settings)
    assert (run.exit_code, report.hosts) == (2, {"good": "pass", "unready": "fail"})


def test_a_limit_without_a_worker_never_passes(cluster, tmp_path):
    run, report = post_scale(cluster, tmp_path, "kubectl", {"good": {}}, "--limit", "cp1", skip="inventory.*")
    assert (run.exit_code, report.statuses("node.registered")) == (2, {"unknown"})


def test_a_limit_without_an_inventory_never_passes(tmp_path):
    run = run_playbook(PLAYBOOK, "--limit", "worker6", cwd=tmp_path)
    assert run.exit_code != 0
    assert "check -i" in run.output


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_node_wait(cluster, tmp_path, transport):
    denied = f"refused-{transport}"
    kubelets.denied_request(cluster, denied, "no")
    cases = {
        "early": {"names": ["good", denied], "ready_timeout": "1h"},
        "late": {"names": ["unready", "never"], "ready_timeout": 1, "fail_on_findings": False},
        "few": {"selector": "pool=gpu", "count": 3, "ready_timeout": 1},
        "none": {"names": []},
    }
    usual = {"settle_time": 0, "timeout": 60, **options(cluster, transport)}
    tasks = [{"scaleguard.kube.node_wait": usual | case, "register": f"r_{name}"} for name, case in cases.items()]
    dump = {"content": "{{ [r_early, r_late, r_few, r_none] | to_json }}", "dest": str(tmp_path / "results")}
    play = {"hosts": "localhost", "gather_facts": False, "ignore_errors": True}
    (tmp_path / "play.json").write_text(json.dumps([{**play, "tasks": [*tasks, {"copy": dump, "check_mode": False}]}]))
    run_playbook("play.json", "--check", cwd=tmp_path, timeout=600)

    early, late, few, none = json.loads((tmp_path / "results").read_text())
    assert (early["failed"], early["nodes"]) == (True, {"good": "done", denied: "denied"})
    assert (late["failed"], late["nodes"]) == (False, {"unready": "not_ready", "never": "absent"})
    assert TEMPLATE in late["findings"][1]["message"]
    assert "matches 2 of 3" in few["msg"]
    assert "no node is expected" in none["msg"]


@pytest.fixture(scope="module")
def without_history(cluster):
    """An API server can replay only the changes since its own start."""
    cluster.start_api_server()


def test_a_wait_goes_on_from_an_expired_resource_version(cluster, without_history, api, request):
    name = f"expired-{request.node.callspec.id}"
    question = WaitQuestion(Expected((name,)), 0)
    first = wait_for_nodes(api, question)
    assert stage_of(name, first, question.expected) is Stage.ABSENT
    cluster.register_node(name)
    expired = replace(first, versions=dict.fromkeys(first.versions, "1"))
    assert '"code":410' in cluster.kubectl("get", "--raw", "/api/v1/nodes?watch=1&resourceVersion=1&timeoutSeconds=5")
    second = wait_for_nodes(api, replace(question, seconds=120, earlier=expired))
    assert (second.outage, stage_of(name, second, question.expected)) == (None, Stage.DONE)


def test_a_malformed_selector_ends_the_wait(api):
    with pytest.raises(ApiError, match="the selector pool in gpu is not valid") as raised:
        wait_for_nodes(api, WaitQuestion(Expected(selector="pool in gpu", count=1), 60))
    assert raised.value.cause == "bad_selector"


def test_test_pods_are_admitted_as_restricted_and_removed(cluster, api):
    def play_the_kubelets():
        wait_until(lambda: len(smoke_objects(cluster)) == 5, "a Job, a Service, a smoke pod and two that listen")
        for pod in cluster.api.get(f"{PODS}?labelSelector={LABEL}")["items"]:
            cluster.api.request("PATCH", f"{PODS}/{pod['metadata']['name']}/status", {"status": {"phase": "Succeeded"}})

    question = TrialQuestion("success", {"good": "busybox"}, 120, ("good",))
    others = {each["metadata"]["name"] for each in cluster.api.get("/api/v1/nodes")["items"]} - {"pool-2"}
    with ThreadPoolExecutor() as pool:
        played = pool.submit(play_the_kubelets)
        trial = run_trial(api, replace(question, new=tuple(others)))
    played.result()
    assert (trial.pods["good"].phase, trial.traffic.peers, smoke_objects(cluster)) == (
        "Succeeded",
        {"good": ("pool-2",)},
        [],
    )


def test_what_a_killed_run_left_expires_or_is_removed_by_the_next(cluster):
    def killed(api):
        objects = Objects(api, "killed")
        objects.create_job(Image("busybox"), lifetime=2)
        objects.create_pods({"listen": ("good", Image("busybox"), ())})
        assert objects.pods
        return objects

    with connect({"context": "", "timeout": "60", **options(cluster, "kubeconfig")}) as api:
        killed(api).create_service("listen")
        wait_until(lambda: not smoke_objects(cluster), "the pod and the Service to expire")

        cluster.stop_controller_manager()
        killed(api)
        expiry = api.now() + 4
        wait_until(lambda: api.now() > expiry, "its lifetime to pass")
        assert run_trial(api, TrialQuestion("next", {"good": "busybox"})).swept == 1
        assert smoke_objects(cluster) == []
    cluster.start_controller_manager("--node-monitor-grace-period=1h", "--leader-elect=false")


def test_only_the_policies_that_select_the_test_pods_are_named(cluster, api):
    path = "/apis/networking.k8s.io/v1/namespaces/default/networkpolicies"
    selectors = {
        "all": {},
        "web": {"matchLabels": {"app": "web"}},
        "not-ours": {"matchExpressions": [{"key": LABEL, "operator": "DoesNotExist"}]},
    }
    try:
        for name, selector in selectors.items():
            cluster.api.request("POST", path, {"metadata": {"name": name}, "spec": {"podSelector": selector}})
        assert list(read_policies(api, {LABEL: "run"})) == ["NetworkPolicy default/all"]
    finally:
        cluster.api.request("DELETE", path)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_the_quarantine_ends_for_the_nodes_that_pass_by_the_sites_own_rules(cluster, join, tmp_path, transport):
    def taints(name):
        return [each["key"] for each in cluster.api.get(f"/api/v1/nodes/{name}")["spec"].get("taints", ())]

    refusal = {"check": "site.rack", "status": "fail", "message": "one power feed"}
    workers = {"fine": {}, "refused": {"scaleguard_extra_findings": [refusal]}}
    for name in workers:
        join(name)
        wait_until(lambda name=name: not taints(name), "the start-up taint to go")
        cluster.kubectl("taint", "node", name, "gpu:NoSchedule", f"{TAINT_KEY}:NoSchedule")
    usual = {"smoke_image": "none"}

    for arguments, settings in (((), {}), (("--check",), {"quarantine": True})):
        run, report = post_scale(cluster, tmp_path, transport, {"fine": {}}, *arguments, **usual, **settings)
        assert (run.exit_code, TAINT_KEY in taints("fine")) == (0, True), run.output
        assert [each["cause"] for each in report.of("node.quarantine")] == ["check_mode" if arguments else "left"]

    run, report = post_scale(cluster, tmp_path, transport, workers, **usual, quarantine=True)
    assert report.hosts == {"fine": "pass", "refused": "fail"}, run.output
    assert (taints("fine"), sorted(taints("refused"))) == (["gpu"], ["gpu", TAINT_KEY])
    assert f"kubectl taint node refused {TAINT_KEY}-" in run.stdout
    assert re.findall(r"(?m)^(\w+) +: ok=.*failed=1", run.stdout) == ["refused"]


def test_a_node_whose_held_back_daemonset_fails_is_tainted_again(cluster, join, tmp_path):
    join("held", labels={"held": "yes"})
    cluster.kubectl("taint", "node", "held", f"{TAINT_KEY}:NoSchedule")
    secure = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    spec = {"nodeSelector": {"held": "yes"}, "containers": [{"name": "a", "image": "a", "securityContext": secure}]}
    template = {"metadata": {"labels": {"a": "b"}}, "spec": spec}
    agent = {"metadata": {"name": "held"}, "spec": {"selector": {"matchLabels": {"a": "b"}}, "template": template}}
    daemonsets = "/apis/apps/v1/namespaces/default/daemonsets"
    cluster.api.request("POST", daemonsets, agent)
    try:
        settings = {"quarantine": True, "smoke_image": "none", "skip": "node.kubelet_api", "ready_timeout": 3}
        run, report = post_scale(cluster, tmp_path, "kubectl", {"held": {}}, **settings)
    finally:
        cluster.api.request("DELETE", f"{daemonsets}/held")
    assert [each["subject"] for each in report.of("node.agents", "fail")] == ["default/held"], run.output
    assert TAINT_KEY in json.dumps(cluster.api.get("/api/v1/nodes/held")["spec"])
    assert "Pods may have been bound to it" in run.stdout


def test_the_wait_shows_progress_and_outlasts_a_restart_of_the_api_server(cluster, tmp_path):
    def wait_for_both(words):
        logs = [tmp_path / transport / "log" for transport in TRANSPORTS]
        wait_until(lambda: all(log.exists() and words in log.read_text() for log in logs), words, timeout=240)

    with ThreadPoolExecutor() as pool:
        runs = [
            pool.submit(post_scale, cluster, tmp_path / each, each, {"late": {}, "good": {}}, skip="node.[ask]*")
            for each in TRANSPORTS
        ]
        wait_for_both("of 5 min: not registered: late; done: good")
        cluster.stop_api_server()
        try:
            wait_for_both("waiting for the API server")
        finally:
            cluster.start_api_server()
        cluster.register_node("late")
        kubelets.lasting_lease(cluster, "late")
    for run, report in (each.result() for each in runs):
        assert (run.exit_code, report.verdict) == (0, "pass"), run.output


def test_it_outwaits_an_api_server_that_is_away_at_the_start(cluster, tmp_path):
    log = tmp_path / "log"
    with ThreadPoolExecutor() as pool:
        cluster.stop_api_server()
        try:
            started = pool.submit(post_scale, cluster, tmp_path, "kubectl", {"good": {}}, skip="node.[ask]*")
            wait_until(lambda: log.exists() and "waiting for the API server" in log.read_text(), "a line", timeout=240)
        finally:
            cluster.start_api_server()
    run, report = started.result()
    assert (run.exit_code, report.verdict) == (0, "pass"), run.output


def test_the_manuals_rights_are_enough(cluster, join, tmp_path):
    manual = (CHECKOUT / "docs/security.md").read_text().partition("### post_scale")[2]
    cluster.kubectl("apply", "--filename=-", stdin=manual.split("```yaml")[1].split("```")[0])
    token = cluster.create_token(usages=("authentication",), groups=())
    user = f"--user=system:bootstrap:{token[:6]}"
    cluster.kubectl("create", "clusterrolebinding", "post-scale", "--clusterrole=scaleguard-post-scale", user)
    cluster.kubectl("create", "rolebinding", "smoke", "--role=scaleguard-smoke", user)
    kubeconfig = yaml.safe_load(cluster.admin_conf.read_text())
    kubeconfig["users"][0]["user"] = {"token": token}
    (tmp_path / "config").write_text(yaml.safe_dump(kubeconfig))

    settings = {"kubeconfig": str(tmp_path / "config"), "smoke_image": "busybox", "ready_timeout": 1, "skip": ""}
    run, report = post_scale(cluster, tmp_path, "kubeconfig", {"good": {}}, **settings)
    assert "unknown" not in {each["status"] for each in report.findings}, run.output
    assert "1 smoke pod, now removed" in run.stdout

    join("freed")
    cluster.kubectl("taint", "node", "freed", f"{TAINT_KEY}:NoSchedule")
    settings = {"kubeconfig": settings["kubeconfig"], "smoke_image": "none", "quarantine": True}
    run, report = post_scale(cluster, tmp_path, "kubeconfig", {"freed": {}}, **settings)
    assert TAINT_KEY not in json.dumps(cluster.api.get("/api/v1/nodes/freed")["spec"]), run.output
