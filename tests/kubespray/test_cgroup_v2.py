"""A join under cgroup v2, on User Mode Linux. That kernel has one CPU, and so no cpuset controller."""

import json

from tests.lab.hosts import broken_joins, kubeadm, mirror, own_kernel
from tests.lab.matrix import node_trial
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
        join = kubeadm.join_command(host, lab.token(), patience=120)
        with own_kernel.booted(lab, host) as guest:
            assert guest.run("stat --file-system --format=%T /sys/fs/cgroup").stdout == "cgroup2fs\n"
            verified = report("pre_scale", kubeadm_ignore_preflight_errors=[])
            ignored = report("pre_scale", kubeadm_ignore_preflight_errors=["SystemVerification"])
            refusal = guest.run(join.replace("SystemVerification,", ""), check=False)
            guest.run(join, timeout=400)
            defect = node_trial.defect(lab, host.name)
            after = report("post_scale", scaleguard_smoke_image=mirror.BUSYBOX_IMAGE)

    assert "missing required cgroups: cpuset" in refusal.output
    assert ("version.platform", "fail", "no_controller") in verified.problems
    assert defect == ""
    assert ("version.platform", "warn", "no_controller") in ignored.problems
    assert after.problems == set()
