"""The playbook scale, around a stand-in for kubespray that reads the facts of other hosts."""

import json
import re
import shutil

import pytest

from tests.lab.collection import collections_path
from tests.lab.loopback.kubelets import readiness
from tests.lab.loopback.process import reserved_port
from tests.lab.loopback.site import ABOUT_THIS_MACHINE
from tests.lab.process import wait_until
from tests.lab.reports import Report
from tests.lab.set_ups import stand_in_with_facts
from tests.lab.state import STAND_IN

# The loopback cluster has no kubelet and no pods, and the artifacts have tests of their own.
LEFT_OUT = [*ABOUT_THIS_MACHINE, "node.kubelet_api", "node.agents", "node.spec", "artifact.*", "cluster.settings"]
BROKEN = [{"check": "site.rack", "status": "fail", "message": "the rack has one power feed", "stage": "pre_scale"}]


class Operator:
    """At a checkout, with an empty fact cache and the report of an earlier post_scale."""

    def __init__(self, site):
        self.site, self.reports, self.cache = site, site.directory / "reports", site.directory / "facts"
        self.checkout = stand_in_with_facts(site.directory / "kubespray")
        del site.variables["scaleguard_kubespray_dir"]
        site.variables |= {"scaleguard_skip": LEFT_OUT, "scaleguard_settle_time": 0, "etcd_deployment_type": "kubeadm"}
        self.reports.mkdir()
        (self.reports / "post_scale.md").write_text("PASS")

    def run(self, *arguments, playbook="scaleguard.kube.scale", cwd=None, env=None):
        cache = {"ANSIBLE_CACHE_PLUGIN": "jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(self.cache)}
        return self.site.run(playbook, *arguments, cwd=cwd or self.checkout, env=cache | (env or {}), timeout=600)

    def report(self, stage):
        return Report.read(self.reports / f"{stage}.json")

    @property
    def results(self):
        hosts = json.loads((self.reports / "scale.json").read_text())["hosts"]
        return {host: (each["verdict"], each["result"]) for host, each in hosts.items()}

    @property
    def scaled(self):
        """For each host that scale.yml ran on, the addresses of other hosts that it was told."""
        return {path.stem: json.loads(path.read_text()) for path in self.site.directory.glob("*.scaled")}

    @property
    def stages(self):
        return {path.stem for path in self.reports.iterdir()}


@pytest.fixture
def operator(site):
    return Operator(site)


@pytest.fixture
def will_join(join):
    """The stand-in joins nothing, so the Node that post_scale waits for is there from the start."""
    join("worker6")


@pytest.fixture
def dead():
    with reserved_port() as port:
        yield {"ansible_connection": "ssh", "ansible_host": "127.0.0.1", "ansible_port": port}


def test_a_checkout_scales_with_a_stale_cache_and_a_site_s_findings(operator, will_join, cluster):
    operator.cache.mkdir()
    play = {"hosts": "cp1", "gather_facts": False, "tasks": [{"set_fact": "main_access_ip=127.0.0.9 cacheable=true"}]}
    (operator.site.directory / "stale.yml").write_text(json.dumps([play]))
    assert operator.run(playbook=operator.site.directory / "stale.yml").exit_code == 0
    operator.site.variables["scaleguard_extra_findings"] = [BROKEN[0] | {"stage": "post_scale"}]

    run = operator.run("--limit", "worker6", "-e", "scaleguard_warn_only=site.*", "-e", "ansible_become_pass=hunter2")

    assert run.exit_code == 0, run.output
    assert operator.scaled == {"worker6": {"cp1": cluster.address}}
    assert operator.report("pre_scale").statuses("inventory.facts") == {"pass"}
    assert operator.report("post_scale").statuses("cluster.undisturbed") == {"pass"}
    assert [operator.report(stage).statuses("site.rack") for stage in ("pre_scale", "post_scale")] == [set(), {"warn"}]
    advice = run.stdout.index("ansible-playbook scaleguard.kube.post_scale -i ")
    assert advice < run.stdout.index("Write the marker")
    assert "hunter2" not in run.output
    assert operator.results == {"worker6": ("warn", "present")}
    assert "Nothing was changed" not in run.stdout
    # The bed's nodes have no image, and a test that cannot be made only warns.
    assert ("node.smoke", "warn", "no_known_image") in operator.report("scale").problems


@pytest.mark.parametrize(
    ("was", "result", "smoke"),
    [("True", "had joined before, and is Ready; no pod was tried", "skip"), ("Unknown", "added", "warn")],
)
def test_without_a_limit_pods_are_tried_on_a_reinstalled_host_alone(operator, will_join, cluster, was, result, smoke):
    operator.site.workers = {"worker6": {}}
    operator.site.variables["scaleguard_skip"] = [*LEFT_OUT, "inventory.mixed_change"]
    cluster.api.request("PATCH", "/api/v1/nodes/worker6/status", {"status": readiness(was)})
    patch = ["patch", "node", "worker6", "--subresource=status", f"--patch={json.dumps({'status': readiness('True')})}"]
    joining = {"command": {"argv": [f"{cluster.bin}/kubectl", f"--kubeconfig={cluster.admin_conf}", *patch]}}
    (operator.checkout / "scale.yml").write_text(
        json.dumps([{"hosts": "worker6", "gather_facts": False, "tasks": [joining]}])
    )

    run = operator.run()

    assert (run.exit_code, f"worker6  {result}" in run.stdout) == (0, True), run.output
    assert operator.report("scale").statuses("node.smoke") == {smoke}
    assert ("--limit worker6 -e scaleguard_smoke_image=auto" in run.stdout) is (result == "added")


def test_stop_holds_back_every_host_whatever_the_tags(operator):
    operator.site.workers["worker7"]["scaleguard_extra_findings"] = BROKEN
    run = operator.run("--limit", "worker6,worker7", "--tags", "untagged")
    assert (run.exit_code, operator.scaled, operator.stages) == (2, {}, {"pre_scale", "scale"}), run.output
    assert operator.report("pre_scale").problems == {("site.rack", "fail", "")}
    assert operator.results == {"worker6": ("fail", "held_back"), "worker7": ("fail", "blocked")}
    assert re.findall(r"(?m)^(\w+) +: ok=.*failed=1", run.stdout) == ["worker7"]


def test_drop_hosts_with_the_installed_collection(operator, will_join, dead, cluster):
    site, collections = operator.site, operator.site.directory / "collections"
    shutil.copytree(operator.checkout, collections / "ansible_collections/kubernetes_sigs/kubespray")
    site.workers = {"worker7": dead | {"ip": "10.0.0.7"}, "worker6": {"ip": "10.0.0.6"}, "old": {"ip": "10.0.0.5"}}
    site.variables |= {"https_proxy": site.mirror.url, "scaleguard_on_failure": "drop_hosts"}
    site.variables["scaleguard_smoke_image"] = "none"
    # By its early Node worker6 counts as joined, and a joined node's runtime would be restarted for the new no_proxy.
    site.variables["scaleguard_skip"] = [*LEFT_OUT, "inventory.mixed_change"]

    path = {"ANSIBLE_COLLECTIONS_PATH": f"{collections_path()}:{collections}"}
    run = operator.run("--limit", "worker6,worker7", cwd=site.directory, env=path)

    told = {"cp1": cluster.address, "old": "10.0.0.5", "worker6": "10.0.0.6", "worker7": "10.0.0.7"}
    assert (run.exit_code, operator.scaled) == (2, {"worker6": told}), run.output
    assert operator.report("post_scale").hosts == {"worker6": "pass"}
    *_recap, verdict, first, second = run.stdout.strip().splitlines()
    assert verdict.startswith("scale: FAIL for 1 of 2 hosts")
    assert (first.split()[:5], second.split()[0]) == (["worker7", "blocked", "before", "any", "change:"], "worker6")


def test_check_mode_stops_after_pre_scale_from_anywhere(operator):
    config = {"ANSIBLE_CONFIG": str(operator.checkout / "ansible.cfg")}
    arguments = ("--limit", "worker6", "--check", "-e", "scaleguard_kubespray_dir=kubespray")
    run = operator.run(*arguments, cwd=operator.site.directory, env=config)
    assert (run.exit_code, operator.stages) == (0, {"pre_scale", "scale"}), run.output
    assert "Write the marker" not in run.stdout
    assert not any("main_access_ip" in path.read_text() for path in operator.cache.glob("*"))


def test_pre_scale_alone_names_uncached_and_dead_hosts(operator, dead):
    operator.site.workers["worker7"] = dead
    operator.site.variables["https_proxy"] = operator.site.mirror.url
    run = operator.run("--limit", "worker6", playbook="scaleguard.kube.pre_scale")
    findings = operator.report("pre_scale").of("inventory.facts")
    assert run.exit_code == 2
    assert {(each["cause"], each["subject"]) for each in findings} == {("dead_host", "worker7"), ("not_cached", "")}


def test_it_does_not_check_one_kubespray_and_run_another(operator):
    operator.site.workers["worker7"]["scaleguard_kubespray_dir"] = str(STAND_IN)
    run = operator.run("--limit", "worker6,worker7")
    assert (run.exit_code, operator.scaled, operator.stages) == (2, {}, {"pre_scale", "scale"})
    assert f"add -e scaleguard_kubespray_dir={STAND_IN}" in run.output


def test_without_kubespray_it_says_where_it_looked(operator):
    run = operator.run("--limit", "worker6", cwd=operator.site.directory)
    assert run.exit_code == 2
    assert "there is no kubespray to run: start from a checkout" in run.output


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        (("-e", f"scaleguard_kubespray_dir={STAND_IN}"), "would take its roles from"),
        (("--skip-tags", "always"), "--skip-tags always would leave out the checks"),
        (("--start-at-task", "Write the marker"), "--start-at-task would leave out the checks"),
    ],
)
def test_what_is_refused_before_any_play(operator, arguments, refusal):
    reports = f"scaleguard_report_dir={operator.site.variables['scaleguard_report_dir']}"
    run = operator.run("--limit", "worker6", "-e", reports, *arguments)
    assert run.exit_code != 0
    assert refusal in " ".join(run.output.split())
    assert "PLAY [" not in run.stdout
    if "would leave out" in refusal:
        assert operator.report("scale").verdict == "fail"


def test_a_worker_that_scale_yml_loses_is_still_judged(operator, will_join):
    loss = {"fail": {"msg": "lost"}, "when": "inventory_hostname == 'worker7'"}
    (operator.checkout / "scale.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": [loss]}]))
    # The rehearsal would foresee the loss.
    operator.site.variables |= {"scaleguard_ready_timeout": 1, "scaleguard_skip": [*LEFT_OUT, "kubespray.rehearsal"]}
    run = operator.run("--limit", "worker6,worker7")
    assert operator.report("post_scale").hosts == {"worker6": "warn", "worker7": "fail"}, run.output
    assert operator.results["worker7"] == ("fail", "kubespray_failed")


def test_a_failure_that_kubespray_rescues_is_not_blamed(operator):
    rescued = {"block": [{"fail": None}], "rescue": [{"debug": None}]}
    (operator.checkout / "scale.yml").write_text(
        json.dumps([{"hosts": "all", "gather_facts": False, "tasks": [rescued]}])
    )
    operator.site.variables["scaleguard_ready_timeout"] = 1
    run = operator.run("--limit", "worker6")
    assert operator.results == {"worker6": ("fail", "not_joined")}, run.output


def test_a_run_that_kubespray_ends_names_the_task_and_does_not_pass(operator):
    rescued = {"block": [{"name": "Try", "fail": None}], "rescue": [{"debug": None}]}
    loss = {"name": "Join", "fail": {"msg": "lost"}, "when": "inventory_hostname == 'worker7'"}
    play = {"hosts": "all", "gather_facts": False, "any_errors_fatal": True, "tasks": [rescued, loss]}
    (operator.checkout / "scale.yml").write_text(json.dumps([play]))
    operator.site.variables["scaleguard_skip"] = [*LEFT_OUT, "kubespray.rehearsal"]

    run = operator.run("--limit", "worker6,worker7", env={"ANSIBLE_FORCE_COLOR": "1", "ANSIBLE_COLOR_ERROR": "blue"})

    assert operator.results == {"worker6": ("fail", "unfinished"), "worker7": ("fail", "kubespray_failed")}, run.output
    end = run.stdout.rpartition("PLAY RECAP")[2]
    assert '\x1b[0;34m      worker7  failed in kubespray at "Join"' in end
    assert "scaleguard.kube.post_scale -i " in end
    assert "<failure" in (operator.reports / "scale.xml").read_text()


def test_a_run_that_is_interrupted_in_kubespray_leaves_no_pass(operator):
    play = {"hosts": "all", "gather_facts": False, "tasks": [{"command": "sleep 60"}]}
    (operator.checkout / "scale.yml").write_text(json.dumps([play]))
    (operator.reports / "scale.md").write_text("PASS")

    def in_kubespray():
        wait_until((operator.reports / "scale.json").exists, "the gate", timeout=240)

    operator.site.run("scaleguard.kube.scale", "--limit=worker6", cwd=operator.checkout, ctrl_c_after=in_kubespray)
    assert (operator.report("scale").verdict, operator.results) == ("fail", {"worker6": ("fail", "unfinished")})


def test_the_quarantine_reaches_kubesprays_plays_and_not_the_fact_cache(operator):
    dump = {
        "content": "{{ kubelet_config_extra_args | to_json }}",
        "dest": "{{ inventory_dir }}/{{ inventory_hostname }}.scaled",
    }
    play = {"hosts": "all", "gather_facts": False, "tasks": [{"copy": dump}]}
    (operator.checkout / "scale.yml").write_text(json.dumps([play]))
    template = operator.checkout / "roles/kubernetes/node/templates/kubelet-config.yaml.j2"
    template.parent.mkdir(parents=True, exist_ok=True)
    template.write_text("{{ kubelet_config_extra_args | to_nice_yaml }}")
    operator.site.variables |= {"kubelet_config_extra_args": {"maxPods": "{{ 50 }}"}, "scaleguard_ready_timeout": 1}
    operator.site.workers["worker7"]["scaleguard_quarantine"] = True

    run = operator.run("--limit", "worker6,worker7")

    taints = {
        host: each.get("registerWithTaints") for host, each in operator.scaled.items() if int(each["maxPods"]) == 50
    }
    assert taints == {"worker6": None, "worker7": [{"key": "scaleguard.kube/unproven", "effect": "NoSchedule"}]}, (
        run.output
    )
    assert not any("unproven" in path.read_text() for path in operator.cache.glob("*"))
    assert set(operator.results.values()) == {("fail", "not_joined")}
