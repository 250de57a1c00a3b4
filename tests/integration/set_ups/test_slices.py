# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The playbooks in a slice of an AWX job, whose inventory lacks the hosts of the other slices altogether."""

import json

import pytest

from tests.lab.loopback.site import ABOUT_THIS_MACHINE
from tests.lab.playbook import run_playbook
from tests.lab.reports import Report
from tests.lab.set_ups import stand_in_with_facts

ACROSS_HOSTS = ("host.identity", "inventory.groups", "inventory.facts", "inventory.operation", "kubespray.defect")


@pytest.fixture
def in_slice(site):
    """Runs in one of two slices. AWX sorts the hosts by name, and deals them out in turn."""
    checkout = stand_in_with_facts(site.directory / "kubespray")
    del site.variables["scaleguard_kubespray_dir"]
    site.variables["etcd_deployment_type"] = "kubeadm"
    site.variables["scaleguard_skip"] = [check for check in ABOUT_THIS_MACHINE if check != "host.identity"]

    def run(number, stage, playbook=None):
        hosts = site.control_planes | site.workers
        own = sorted(hosts)[number - 1 :: 2]
        groups = {"kube_control_plane": site.control_planes, "kube_node": site.workers}
        inventory = {
            "all": {"vars": site.variables, "children": list(groups)},
            **{name: {"hosts": kept} for name, group in groups.items() if (kept := [h for h in own if h in group])},
            "_meta": {"hostvars": {host: hosts[host] for host in own}},
        }
        script = site.directory / "hosts"
        script.write_text(f"#!/bin/sh\ncat <<'END'\n{json.dumps(inventory)}\nEND\n")
        script.chmod(0o755)
        job = json.dumps(dict.fromkeys(("awx_job_template_name", "awx_workflow_job_name"), "add nodes"))
        result = run_playbook("-i", script, f"scaleguard.kube.{playbook or stage}", "-e", job, cwd=checkout)
        path = site.directory / f"reports/{stage}.json"
        assert path.exists(), result.output
        return result, Report.read(path)

    return run


def test_a_slice_judges_its_own_hosts_and_passes_no_check_across_hosts(site, in_slice):
    # Both would be the same Node, and neither slice can see that.
    site.workers = {host: {"kube_override_hostname": "twin"} for host in site.workers}
    site.variables["scaleguard_kubeconfig"] = str(site.cluster.admin_conf)

    run, report = in_slice(2, "pre_scale")

    assert (run.exit_code, report.hosts) == (0, {"worker6": "warn"}), run.output
    assert report.problems == {("inventory.scope", "warn", "sliced")}
    for check in ACROSS_HOSTS:
        assert {(each["status"], each["cause"]) for each in report.of(check)} == {("skip", "sliced")}, check
    assert report.statuses("network.api") == {"pass", "skip"}
    assert report.statuses("artifact.file") == report.statuses("version.skew") == {"pass"}


def test_post_scale_fails_in_a_slice_that_has_no_way_to_the_cluster(in_slice):
    run, report = in_slice(2, "post_scale")
    assert (run.exit_code, report.problems) == (2, {("cluster.health", "fail", "no_control_plane")})
    assert report.statuses("node.ready") == {"unknown"}


def test_scale_does_not_hand_kubespray_a_part_of_the_cluster(site, in_slice, join):
    site.control_planes["cp2"] = site.control_planes["cp1"]
    site.variables["scaleguard_skip"] += ["artifact.*", "host.identity"]
    # The stand-in's scale.yml gathers no facts, and so would fail without a limit.
    site.variables["scaleguard_skip"] += ["kubespray.rehearsal", "inventory.settings"]
    join("cp2")

    run, report = in_slice(1, "pre_scale", playbook="scale")

    assert (run.exit_code, report.problems) == (2, {("inventory.scope", "fail", "sliced")}), run.output
    assert "scale.yml would set up the new hosts without cp2" in run.stdout
    assert list(site.directory.glob("*.scaled")) == []
