# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Variables that rest on a host's facts, of which none are cached."""

import os
import pwd
import socket

import pytest

from tests.lab.loopback.process import reserved_port
from tests.lab.reports import Report

SAME_NAME = ("host.identity", "fail", "duplicate_name")


def with_identity(site):
    """All hosts are this machine, so only what the check says of their names counts."""
    site.variables["scaleguard_skip"].remove("host.identity")
    run = site.run("scaleguard.kube.pre_scale", "--limit=kube_node")
    return run, Report.read(site.directory / "reports/pre_scale.json")


@pytest.mark.parametrize("name", ["", "{{ ansible_hostname }}", "{{ ansible_facts.nodename }}"])
@pytest.mark.parametrize("renames", [True, False])
def test_kubespray_gives_each_host_its_inventory_name(site, name, renames):
    site.variables |= {"kube_override_hostname": name, "override_system_hostname": renames}
    run, report = with_identity(site)
    assert (SAME_NAME not in report.problems) == renames, run.output
    assert report.statuses("artifact.file") == {"pass"}


def test_the_environment_and_the_memory_are_facts_that_no_output_shows(site):
    site.variables |= {
        "local_release_dir": "{{ ansible_env.HOME }}/releases",
        "download_cache_dir": "{{ ansible_user_dir }}/cache",
        "dl_k8s_io_url": "{{ ansible_env.MIRROR }}",
        "scaleguard_files": [f"{site.mirror.url}/{{{{ ansible_user_id }}}}/{{{{ ansible_memtotal_mb > 0 }}}}"],
    }
    site.mirror.put(f"{pwd.getpwuid(os.getuid()).pw_name}/True")
    site.control_planes["cp1"]["kube_config_dir"] = "{{ ansible_env.CONFIG }}"
    log = site.directory / "ansible.log"
    env = {
        "MIRROR": site.mirror.url,
        "CONFIG": str(site.cluster.directory),
        "KEY": "PLANTED",
        "ANSIBLE_LOG_PATH": str(log),
    }

    run, report = site.pre_scale("--limit=worker6", "-vvv", env=env)

    assert (run.exit_code, report.problems) == (0, set()), run.output
    assert "True" in {each["subject"] for each in report.of("artifact.file", "pass")}
    assert "PLANTED" not in run.output + log.read_text() + str(report.document)


def test_a_token_that_rests_on_facts_is_checked(site):
    site.variables |= {"kubeadm_token": "{{ tokens[ansible_system] }}", "tokens": {"Linux": "abcdef.0123456789abcdef"}}
    report = site.pre_scale("--limit=worker6")[1]
    assert report.statuses("token.secret") == {"fail"}


@pytest.fixture(params=["ansible_hostname", "ansible_hostname | default('none')"])
def named_by_facts(site, join, request):
    """worker6 has joined under a name that only its facts give, and worker7 does not answer."""
    name = f"{socket.gethostname().partition('.')[0]}-a".lower()
    join(name)
    site.variables |= {
        "kube_override_hostname": f"{{{{ {request.param} }}}}-{{{{ zone }}}}",
        "override_system_hostname": False,
    }
    with reserved_port() as port:
        dead = {"ansible_connection": "ssh", "ansible_host": "127.0.0.1", "ansible_port": port}
        site.workers = {"worker6": {"zone": "a"}, "worker7": {"zone": "b", **dead}}
        yield site


def test_without_a_limit_a_joined_host_is_told_by_its_facts(named_by_facts):
    report = named_by_facts.pre_scale()[1]
    assert report.hosts == {"worker7": "fail"}


def test_post_scale_asks_for_the_facts_and_judges_the_hosts_that_answer(named_by_facts):
    site = named_by_facts
    skipped = ["node.registered", "node.kubelet_api", "node.agents", "node.spec"]
    site.variables |= {"scaleguard_skip": skipped, "scaleguard_settle_time": 0, "scaleguard_ready_timeout": 3}
    run = site.run("scaleguard.kube.post_scale")
    report = Report.read(site.directory / "reports/post_scale.json")
    assert report.hosts == {"worker6": "pass", "worker7": "fail"}, run.output


@pytest.mark.parametrize("renames", [True, False])
def test_join_watch_contacts_no_worker_and_does_not_guess(site, join, renames):
    for node in ("cp1", "w6-a"):
        join(node)
    site.workers = {"w6": {"kube_override_hostname": "{{ ansible_hostname }}-a", "override_system_hostname": renames}}
    run = site.run("scaleguard.kube.join_watch")
    report = Report.read(site.directory / "reports/join_watch.json")
    assert report.problems == (set() if renames else {("join.missing", "unknown", "no_node_name")}), run.output


def test_join_watch_goes_on_where_the_variables_of_one_host_cannot_be_read(site, join):
    for node in ("cp1", "worker6"):
        join(node)
    (site.directory / "host_vars").mkdir()
    (site.directory / "host_vars/worker7.yml").write_text("$ANSIBLE_VAULT;1.1;AES256\n3030\n")
    run = site.run("scaleguard.kube.join_watch", "--limit=cp1")
    report = Report.read(site.directory / "reports/join_watch.json")
    assert (report.hosts, report.statuses("join.stuck")) == ({"worker7": "fail"}, {"pass"}), run.output
