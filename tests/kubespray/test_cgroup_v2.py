"""A join under cgroup v2, on User Mode Linux. That kernel has one CPU, and so no cpuset controller."""

import json

from tests.lab.hosts import broken_joins, kubeadm, own_kernel
from tests.lab.reports import Report


def test_the_verdicts_are_those_of_a_real_join(lab, tmp_path):
    def report(stage, **variables):
        settings = {"scaleguard_report_dir": str(tmp_path), "scaleguard_probe_timeout": "60s", **variables}
        inventory = lab.write_inventory(tmp_path / "inventory", [host])
        arguments = (f"scaleguard.kube.{stage}", "--limit", host.name, "-e", json.dumps(settings))
        print(lab.playbook("-i", inventory, "-b", *arguments, home=tmp_path).output)
        return Report.read(tmp_path / f"{stage}.json")

    with lab.new_host() as host:
        broken_joins.prepare(lab, host)
        join = kubeadm.join_command(host, lab.token(), patience=40)
        with own_kernel.booted(lab, host) as guest:
            assert guest.run("stat --file-system --format=%T /sys/fs/cgroup").stdout == "cgroup2fs\n"
            before = report("pre_scale", kubeadm_ignore_preflight_errors=["SystemVerification"])
            joined = guest.run(join, check=False, timeout=200)
            journal = guest.run("journalctl --unit=kubelet --output=cat | grep -v ^I | tail -n 30").stdout
            after = report("post_scale", scaleguard_ready_timeout="10s")

    print(journal)
    assert before.problems == {("version.platform", "fail", "no_controller")}
    assert joined.exit_code == 1
    assert "cpuset" in journal
    assert {cause for _check, _status, cause in after.problems} >= {"no_controller"}
