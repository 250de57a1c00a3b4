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
    def run(variables=None, *arguments, source="tarball", user="root", edit=lambda inventory: None):
        inventory = lab.write_inventory(tmp_path / "inventory", [host], variables, user=user)
        edit(inventory)
        command = ("-i", inventory, "-b", "scaleguard.kube.pre_scale", "--limit", host.name, *arguments)
        return lab.playbook(*command, home=tmp_path, collections=installed[source], timeout=180)

    yield run
    host.unblock()


def entries(run):
    """The console's problems, by status and check."""
    found = re.findall(r"^(FAIL|WARN|UNKNOWN) +(\S+) .*\n((?:      .*\n)+)", run.stdout, re.MULTILINE)
    assert all("      fix: " in text for _status, _check, text in found)
    assert run.exit_code == (2 if found else 0), run.output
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
