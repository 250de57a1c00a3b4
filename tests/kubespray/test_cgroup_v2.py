"""A join under cgroup v2, on User Mode Linux. That kernel has one CPU, and so no cpuset controller."""

import json

from tests.lab.hosts import broken_joins, kubeadm, own_kernel
from tests.lab.reports import Report


def test_the_verdicts_are_those_of_a_real_join(lab, tmp_path):
    def problems(ignored):
        settings = {"scaleguard_report_dir": str(tmp_path), "scaleguard_probe_timeout": "60s"}
        inventory = lab.write_inventory(tmp_path / "inventory", [host], {"kubeadm_ignore_preflight_errors": ignored})
        arguments = ("scaleguard.kube.pre_scale", "--limit", host.name, "-e", json.dumps(settings))
        print(lab.playbook("-i", inventory, "-b", *arguments, home=tmp_path).output)
        return Report.read(tmp_path / "pre_scale.json").problems

    with lab.new_host() as host:
        broken_joins.prepare(lab, host)
        join = kubeadm.join_command(host, lab.token(), patience=120, taints=())
        with own_kernel.booted(lab, host) as guest:
            assert guest.run("stat --file-system --format=%T /sys/fs/cgroup").stdout == "cgroup2fs\n"

            assert problems([]) == {("version.platform", "fail", "no_controller")}
            refusal = guest.run(join.replace("SystemVerification,", ""), check=False)
            assert (refusal.exit_code, "missing required cgroups: cpuset" in refusal.output) == (1, True)

            assert problems(["SystemVerification"]) == {("version.platform", "warn", "no_controller")}
            guest.run(join, timeout=400)
            # Only a pod that has run there can have written the CNI configuration.
            lab.wait_until_ready(host)
