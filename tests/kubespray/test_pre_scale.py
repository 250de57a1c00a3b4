"""pre_scale as an operator runs it: from an unmodified kubespray checkout, over SSH, with no variable of ours set."""

import json
import re

import pytest
import yaml

from tests.lab.collection import install_from_git, install_tarball
from tests.lab.hosts import SUDO_USER, mirror, network

# Not what logging in changes: the journal, logind's state, and Ansible's temporary directory.
FILES = r"""
find / /var/lib/containerd /var/lib/kubelet -xdev \
  \( -path /var/log -o -path /var/tmp -o -path /tmp -o -name .ansible \) \
  -prune -o -not -type d -printf '%p %s %T@ %m %U\n' | sort; find /tmp -not -type d
"""


@pytest.fixture(scope="module")
def host(lab):
    with lab.new_host() as new:
        yield new


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return {
        "tarball": install_tarball(tmp_path_factory.mktemp("tarball")),
        "git": install_from_git(tmp_path_factory.mktemp("git")),
    }


@pytest.fixture
def pre_scale(lab, host, installed, tmp_path):
    def run(variables=None, *arguments, source="tarball", user="root", edit=lambda inventory: None, env=None):
        inventory = lab.write_inventory(tmp_path / "inventory", [host], variables, user=user)
        edit(inventory)
        command = ("-i", inventory, "-b", "scaleguard.kube.pre_scale", "--limit", host.name, *arguments)
        return lab.playbook(*command, home=tmp_path, collections=installed[source], env=env or {}, timeout=180)

    yield run
    host.unblock()


def entries(run):
    """The console's problems, by status and check."""
    found = re.findall(r"^(FAIL|WARN|UNKNOWN) +(\S+) .*\n((?:      .*\n)+)", run.stdout, re.MULTILINE)
    assert all("      fix: " in text for _status, _check, text in found)
    assert run.exit_code == 2 * any(status != "WARN" for status, _check, _text in found), run.output
    return {(status, check): text for status, check, text in found}


@pytest.mark.parametrize("source", ["tarball", "git"])
class TestInstalled:
    def test_a_healthy_host_passes_and_is_left_as_it_was(self, pre_scale, host, source):
        before = host.run(FILES).stdout
        run = pre_scale(source=source)
        assert entries(run) == {}
        assert "pre_scale: PASS for 1 host (kubespray 2.31.0, cluster 1.34.3)" in run.stdout
        assert host.run(FILES).stdout == before

    def test_a_404_an_expired_token_a_missing_kube_proxy_and_a_dropped_port(self, pre_scale, lab, host, source):
        view = f"http://{mirror.REGISTRY}/v2{lab.mirror.registry_without('kube-proxy').removeprefix(mirror.REGISTRY)}"
        host.block_outgoing(6443)
        variables = {
            "dl_k8s_io_url": f"{lab.mirror.files_without('kubelet')}/k8s",
            "kubeadm_token": lab.expired_token(),
            "containerd_registries_mirrors": [
                {
                    "prefix": mirror.REGISTRY,
                    "server": view,
                    "mirrors": [{"host": view, "override_path": True, "capabilities": ["pull", "resolve"]}],
                }
            ],
        }
        found = entries(pre_scale(variables, source=source))
        assert len(found) == 4
        assert re.search(r"kubelet: 404 from .*\n.*fix: .*kubelet_download_url", found["FAIL", "artifact.file"])
        assert re.search(
            r"expired.*\n.*fix: remove kubeadm_token",
            found.get(("FAIL", "token.secret")) or found["FAIL", "token.lifetime"],
        )
        assert re.search(r"kube-proxy:v1.34.3.*\n.*fix: push", found["FAIL", "artifact.image"])
        assert re.search(r":6443 .*dropped.*\n.*fix: open TCP 6443", found["FAIL", "network.api"])

    def test_a_leading_v(self, pre_scale, source):
        found = entries(pre_scale({"kube_version": "v1.34.3"}, source=source))
        assert list(found) == [("FAIL", "version.pin")]
        assert re.search(r"fix: .*kube_version.*1\.34\.3", found["FAIL", "version.pin"])

    def test_a_version_newer_than_the_cluster(self, pre_scale, source):
        found = entries(pre_scale({"kube_version": "1.35.4"}, source=source))
        assert re.search(
            r"newer than the API server.*\n.*fix: set kube_version to 1.34.3", found["FAIL", "version.skew"]
        )


def test_a_mirror_that_drops_every_packet(pre_scale, lab, host):
    host.block_outgoing(to=lab.host("mirror").address)
    found = entries(pre_scale())
    assert set(found) <= {("FAIL", "artifact.file"), ("FAIL", "artifact.image")}
    assert "likewise: " in found["FAIL", "artifact.file"]


def test_a_host_that_drops_ssh_is_not_tried_a_hundred_times(pre_scale, host):
    host.block_incoming(22)
    found = entries(pre_scale())
    assert list(found) == [("FAIL", "host.access")]
    assert "the host does not answer" in found["FAIL", "host.access"]


def test_a_bastion_and_sudo(pre_scale, lab, host):
    def add_bastion(inventory):
        hosts = yaml.safe_load((inventory / "hosts.yml").read_text())
        hosts["all"]["hosts"]["bastion"] = {"ansible_host": lab.host("mirror").address, "ansible_user": "root"}
        (inventory / "hosts.yml").write_text(json.dumps(hosts))

    host.block_incoming(22, source=network.address(network.CONTROLLER))
    assert entries(pre_scale(user=SUDO_USER, edit=add_bastion)) == {}


def test_what_the_tags_leave_out_is_not_demanded(pre_scale, lab, host):
    variables = {"dl_k8s_io_url": f"{lab.mirror.files_without('kubelet')}/k8s", "minimal_node_memory_mb": 10**7}
    host.run("cp /var/lib/dpkg/status /run/status; sed -i 's/^Package: conntrack$/Package: x/' /var/lib/dpkg/status")
    try:
        stopped = entries(pre_scale(variables))
        left_out = entries(pre_scale(variables, "--skip-tags", "system-packages,download,asserts"))
    finally:
        host.run("cp /run/status /var/lib/dpkg/status")
    assert set(stopped) == {("FAIL", "artifact.file"), ("FAIL", "host.packages"), ("FAIL", "host.system")}
    assert set(left_out) == {("WARN", "host.packages"), ("WARN", "host.system")}


def test_native_types_are_one_failure(pre_scale):
    assert list(entries(pre_scale(env={"ANSIBLE_JINJA2_NATIVE": "true"}))) == [("FAIL", "kubespray.toolchain")]


def test_a_name_that_only_kubesprays_servers_may_know(pre_scale):
    variables = {"dl_k8s_io_url": "http://upstream.lab/k8s", "dns_mode": "manual", "manual_dns_server": "10.233.0.3"}
    later = {"nameservers": [network.address(network.MIRROR)], "resolvconf_mode": "host_resolvconf"}
    assert ("FAIL", "artifact.file") in entries(pre_scale(variables))
    assert list(entries(pre_scale(variables | later))) == [("WARN", "artifact.file")]


def test_a_mirror_in_additional_no_proxy_list_is_asked_directly(pre_scale):
    variables = {"http_proxy": f"http://{mirror.NAME}:81", "additional_no_proxy_list": [mirror.NAME]}
    assert entries(pre_scale(variables)) == {}


def test_a_controller_without_a_runtime(pre_scale, tmp_path):
    variables = {"download_run_once": True, "download_localhost": True, "download_cache_dir": str(tmp_path / "cache")}
    found = entries(pre_scale(variables | {"image_pull_command_on_localhost": "/absent/nerdctl pull"}))
    assert "/absent/nerdctl, which it lacks" in found["FAIL", "artifact.cache"]


def test_dockers_repository_and_key_are_tried(pre_scale):
    base = f"{mirror.FILES_URL}/no-docker"
    variables = {
        "container_manager": "docker",
        "docker_debian_repo_base_url": base,
        "docker_debian_repo_gpgkey": f"{base}/gpg",
    }
    run = pre_scale(variables)
    assert ("FAIL", "host.packages") in entries(run)
    assert f"key at {base}/gpg" in run.stdout
    assert "bookworm in roles/container-engine/docker" in run.stdout


def test_secrets_reach_neither_the_output_nor_the_journals_nor_the_fact_cache(pre_scale, lab, host, tmp_path):
    token = lab.token()
    variables = {
        "kubeadm_token": token,
        "dl_k8s_io_url": f"{mirror.LOGIN_FILES_URL}/k8s",
        "http_proxy": mirror.LOGIN_PROXY_URL,
    }

    run = pre_scale(variables, "-vvv", user=SUDO_USER)

    assert entries(run) == {}
    assert "run_probes" in run.output
    journals = [
        each.run("journalctl --since=-5min --grep='scaleguard|sudo|COMMAND'", check=False).stdout
        for each in (host, lab.control_plane)
    ]
    assert "COMMAND=" in journals[0]
    written = "".join([run.output, *journals, *(path.read_text() for path in (tmp_path / "facts").iterdir())])
    assert [secret for secret in (token.partition(".")[2], mirror.PASSWORD) if secret in written] == []
