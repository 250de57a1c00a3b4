"""pre_scale with real kubespray on the loopback bed: the lists of what is missing, and scaleguard_as_new."""

import os
import shutil
import subprocess
from urllib.parse import urlsplit

import pytest

from tests.lab import kubespray
from tests.lab.artifacts.scripted import Answer, Scripted
from tests.lab.loopback.cluster import Cluster
from tests.lab.loopback.kubelets import lasting_lease
from tests.lab.loopback.site import ready_site


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as running:
        yield running


@pytest.fixture
def site(cluster, tmp_path):
    """Its mirror has the stand-in's artifacts, and so few of real kubespray's."""
    with ready_site(cluster, tmp_path) as ready:
        ready.workers = {"worker6": {}}
        ready.variables |= {"kube_network_plugin": "cni", "etcd_deployment_type": "kubeadm"}
        ready.variables["bin_dir"] = ready.control_planes["cp1"]["bin_dir"]
        yield ready


def pre_scale(site, checkout, *arguments):
    site.variables["scaleguard_kubespray_dir"] = str(checkout)
    env = {
        "ANSIBLE_CONFIG": str(checkout / "ansible.cfg"),
        "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(site.directory / "facts"),
    }
    return site.pre_scale("--limit=worker6", *arguments, env=env, venv=kubespray.virtualenv(checkout), cwd=checkout)


def test_the_token_is_made_on_the_control_plane_with_the_new_hosts_bin_dir(site):
    site.workers["worker6"]["bin_dir"] = str(site.directory / "own")
    site.variables.pop("kubeadm_token", None)
    run, report = pre_scale(site, kubespray.export("v2.31.0"))
    assert [each["subject"] for each in report.of("cluster.health", "fail")] == [f"{site.directory}/own/kubeadm"], (
        run.output
    )


def test_tags_that_neither_download_nor_join_need_no_image(site):
    site.shelf.content.clear()
    run, report = pre_scale(site, kubespray.export("v2.31.0"), "--tags=node-label")
    assert report.statuses("artifact.image") == report.statuses("artifact.file") == {"skip"}, run.output


def lines(path):
    return set(path.read_text().splitlines())


@pytest.mark.parametrize(("release", "version"), [("v2.27.1", "v1.31.9"), ("v2.31.0", "1.34.3")])
def test_each_line_is_one_of_generate_list(site, release, version):
    checkout = shutil.copytree(kubespray.export(release), site.directory / "kubespray", symlinks=True)
    site.shelf.content.clear()
    site.variables |= {
        "kube_version": version,
        "kube_network_plugin": "calico",
        # As kubespray's offline.yml has it.
        "kubelet_download_url": f"{site.mirror.url}/dl.k8s.io/{{{{ kube_version }}}}/{{{{ image_arch }}}}/kubelet",
    }
    run, report = pre_scale(site, checkout)

    env = {"PATH": f"{kubespray.virtualenv(checkout)}/bin:{os.defpath}", "HOME": site.directory, "LANG": "C.UTF-8"}
    env |= {"ANSIBLE_CACHE_PLUGIN": "memory"}
    command = ["bash", checkout / "contrib/offline/generate_list.sh", "-e", f"kube_version={version}"]
    subprocess.run(command, env=env, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    for kind in ("file", "image"):
        ours = lines(site.directory / f"reports/missing-{kind}s.list")
        assert len(ours) == len({each["message"] for each in report.of(f"artifact.{kind}", "fail")}) >= 4, run.output
        # kube-proxy's image is that of the live DaemonSet, whatever kube_version says.
        live = {f"registry.k8s.io/kube-proxy:v{site.cluster.version}"}
        assert ours - live <= lines(checkout / f"contrib/offline/temp/{kind}s.list")


@pytest.mark.skipif(not shutil.which("wget"), reason="kubespray's script needs wget")
def test_kubesprays_script_fills_the_mirror_from_the_list(site):
    checkout = shutil.copytree(kubespray.export("v2.31.0"), site.directory / "kubespray", symlinks=True)
    with Scripted(lambda _request: Answer(body=b"a program")) as upstream:
        defaults = checkout / "roles/kubespray_defaults/defaults/main/download.yml"
        text = defaults.read_text()
        for name in ("github.com", "dl.k8s.io"):
            text = text.replace(f"_url: https://{name}\n", f"_url: {upstream.url}/{name}\n")
        defaults.write_text(text)
        site.variables |= {
            "github_url": f"{site.mirror.url}/{upstream.address}/github.com",
            "dl_k8s_io_url": f"{site.mirror.url}/{upstream.address}/dl.k8s.io",
        }
        pre_scale(site, checkout)
        listed = site.directory / "reports/missing-files.list"
        assert {urlsplit(line).netloc for line in lines(listed)} == {upstream.address}
        env = {"PATH": os.environ["PATH"], "FILES_LIST": listed, "NO_HTTP_SERVER": "1"}
        offline = checkout / "contrib/offline"
        subprocess.run(["bash", "manage-offline-files.sh"], cwd=offline, env=env, check=True, capture_output=True)
    shutil.copytree(offline / "offline-files", site.mirror.root, dirs_exist_ok=True)

    _run, report = pre_scale(site, checkout)

    assert (report.statuses("artifact.file"), listed.exists()) == ({"pass"}, False)


@pytest.mark.parametrize("release", ["v2.31.0", "master"])
def test_as_new_rehearses_to_the_end_with_an_empty_fact_cache(site, cluster, release):
    checkout = kubespray.export(release)
    site.workers["worker7"] = {}
    site.variables["scaleguard_as_new"] = True
    for name in site.workers:
        cluster.register_node(name)
        lasting_lease(cluster, name)
    try:
        run, report = pre_scale(site, checkout)
        _run, broken = pre_scale(site, checkout, "-e", '{"kubelet_config_extra_args": {"a": "{{ gone }}"}}')
    finally:
        for name in site.workers:
            cluster.delete_node(name)

    # The machine that runs the tests stands for the worker, and need not run systemd.
    blocking = [each for each in report.findings if each["status"] in ("fail", "unknown")]
    assert {each["check"] for each in blocking if "service_mgr" not in each["message"]} <= {
        "artifact.file",
        "artifact.image",
    }, run.output
    assert "incomplete" not in {each["cause"] for each in report.of("kubespray.rehearsal")}
    assert report.statuses("inventory.facts") == {"pass"}
    assert any("gone is not set" in each["root"] for each in broken.of("kubespray.rehearsal", "fail"))
