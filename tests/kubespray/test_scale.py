"""The playbook scale around the real scale.yml, from an empty fact cache. It runs scale.yml four times."""

import json

import pytest

from tests.lab.collection import install_tarball
from tests.lab.hosts import mirror
from tests.lab.matrix import node_trial
from tests.lab.reports import Report

# Where bootstrap_os, preinstall and the downloads leave files.
TRACES = "find /etc /usr/local /tmp -not -type d | sort"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install_tarball(tmp_path_factory.mktemp("collections"))


@pytest.fixture
def scale(lab, installed, tmp_path):
    def run(hosts, *arguments, **variables):
        # All hosts of the lab share this machine's processors, so a module may be slow to start.
        variables |= {"scaleguard_report_dir": str(tmp_path / "reports"), "scaleguard_probe_timeout": "60s"}
        inventory = lab.write_inventory(tmp_path / "inventory", hosts, variables)
        command = ("-i", inventory, "-b", "scaleguard.kube.scale", "--limit", ",".join(host.name for host in hosts))
        result = lab.playbook(
            *command, *arguments, home=tmp_path, collections=installed, cached_facts=False, timeout=2400
        )
        with (tmp_path / "ansible.log").open("a") as log:
            log.write(result.output)
        return result, {path.stem: Report.read(path) for path in (tmp_path / "reports").glob("*.json")}

    return run


def nodes(lab):
    return lab.kubectl("get", "nodes", "--output=jsonpath={.items[*].metadata.name}").stdout.split()


def test_adds_a_working_worker_and_can_be_run_again(lab, scale):
    started = "systemctl show --property=InvocationID kubelet containerd"
    with lab.new_host() as host:
        run, reports = scale([host])
        assert run.exit_code == 0, run.output[-6000:]
        assert reports["scale"].statuses("network.overlay") == reports["scale"].statuses("node.network") == {"pass"}
        assert reports["pre_scale"].statuses("inventory.facts") == {"pass"}
        assert reports["post_scale"].statuses("node.ready") == {"pass"}
        assert node_trial.defect(lab, host.name) == ""
        assert reports["post_scale"].statuses("cluster.undisturbed") <= {"pass", "warn"}
        before = host.run(started).stdout

        run, reports = scale([host])
        assert run.exit_code == 0, run.output[-6000:]
        assert ("inventory.scope", "warn", "all_joined") in reports["pre_scale"].problems
        assert node_trial.defect(lab, host.name) == ""
        assert host.run(started).stdout == before


def test_with_one_broken_host_stop_changes_neither_and_drop_hosts_adds_the_other(lab, scale):
    with lab.new_host() as good, lab.new_host() as broken:
        broken.block_outgoing(6443, verdict="reject")
        untouched = [host.run(TRACES).stdout for host in (good, broken)]
        # The generated no_proxy reads the facts of every host, the dropped one too.
        proxy = {"https_proxy": mirror.PROXY_URL, "additional_no_proxy": mirror.NAME}

        run, reports = scale([good, broken], **proxy)
        assert (run.exit_code, sorted(reports)) == (2, ["pre_scale", "scale"]), run.output[-6000:]
        assert [host for host, verdict in reports["pre_scale"].hosts.items() if verdict == "fail"] == [broken.name]
        assert [host.run(TRACES).stdout for host in (good, broken)] == untouched

        run, reports = scale([good, broken], "-e", "scaleguard_on_failure=drop_hosts", **proxy)
        assert (run.exit_code, sorted(reports)) == (2, ["post_scale", "pre_scale", "scale"]), run.output[-6000:]
        assert list(reports["post_scale"].hosts) == [good.name]
        assert reports["post_scale"].verdict != "fail"
        assert node_trial.defect(lab, good.name) == ""
        assert {good.name, broken.name} & set(nodes(lab)) == {good.name}
        assert good.run(TRACES).stdout != untouched[0]
        assert broken.run(TRACES).stdout == untouched[1]


def test_in_quarantine_a_waiting_workload_reaches_the_healthy_node_alone(lab, scale):
    def on(host, query):
        return lab.kubectl("get", "node", host.name, f"--output=jsonpath={query}").stdout.split()

    with lab.new_host() as good, lab.new_host() as broken:
        # Only a pod can tell: the tunnel's port is open.
        broken.filter("iifname vxlan.lab ct state new drop", "forward")
        for host in (good, broken):
            placement = {"spec": {"template": {"spec": {"nodeSelector": {"kubernetes.io/hostname": host.name}}}}}
            lab.kubectl(
                "create",
                "deployment",
                host.name,
                f"--image={mirror.BUSYBOX_IMAGE}",
                "--replicas=0",
                "--",
                "sleep",
                "inf",
            )
            placement["spec"]["replicas"] = 1
            lab.kubectl("patch", "deployment", host.name, f"--patch={json.dumps(placement)}")
        own = {"key": "slow", "effect": "PreferNoSchedule"}
        settings = {"oomScoreAdj": 0, "maxPods": 77, "registerWithTaints": [own]}
        try:
            run, reports = scale([good, broken], scaleguard_quarantine=True, kubelet_config_extra_args=settings)
            print(run.output[-6000:])
            assert (run.exit_code, reports["scale"].hosts[broken.name]) == (2, "fail")
            assert "joined but broken: node.network one_way; it stays in quarantine" in run.stdout
            assert on(good, "{.spec.taints[*].key} {.status.capacity.pods}") == ["slow", "77"]
            assert sorted(on(broken, "{.spec.taints[*].key}")) == ["scaleguard.kube/unproven", "slow"]
            lab.kubectl("wait", f"deployment/{good.name}", "--for=condition=Available", "--timeout=60s")
            assert (
                lab.kubectl("get", "pods", f"--selector=app={broken.name}", "--output=jsonpath={..nodeName}").stdout
                == ""
            )

            good.run("systemctl restart kubelet; sleep 15")
            assert on(good, "{.spec.taints[*].key}") == ["slow"]
        finally:
            lab.kubectl("delete", "deployment", good.name, broken.name)
