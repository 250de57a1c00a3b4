# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Where people keep kubespray, and how their own playbooks give it variables."""

import json
import shutil

import pytest

from tests.lab.collection import copy_sources
from tests.lab.plans import write_yaml
from tests.lab.reports import Report
from tests.lab.state import STAND_IN

ROLE = "scaleguard.kube.pre_scale"
PLAY = {"hosts": "all", "gather_facts": False}


@pytest.fixture
def unnamed(site):
    """No variable says where kubespray is, and its mirror lacks a file."""
    del site.variables["scaleguard_kubespray_dir"]
    site.lose_file("kubelet")
    return site


@pytest.mark.parametrize(
    ("checkout", "roles_path"),
    [
        ("project/submodules/kubespray", "./roles:./absent:./submodules/kubespray/roles"),
        ("beside", "../beside/roles"),
        ("linked", "./roles"),
    ],
)
def test_the_kubespray_whose_roles_ansible_finds_is_used(unnamed, checkout, roles_path):
    project, path = unnamed.directory / "project", shutil.copytree(STAND_IN, unnamed.directory / checkout)
    (project / "roles").mkdir(parents=True)
    if checkout == "linked":
        (project / "roles/kubespray_defaults").symlink_to(path / "roles/kubespray_defaults")
    (project / "ansible.cfg").write_text(f"[defaults]\nroles_path = {roles_path}\n")

    run, report = unnamed.pre_scale("--limit=worker6", cwd=project)

    assert report.document["kubespray"] == {"version": "0.1.0", "path": str(path), "source": "roles_path"}
    assert (run.exit_code, report.problems) == (2, {("artifact.file", "fail", "not_found")})


def test_an_old_kubespray_is_refused_by_pre_scale_alone(unnamed, join):
    path = shutil.copytree(STAND_IN, unnamed.directory / "kubespray")
    (path / "roles/kubespray_defaults/defaults/main/download.yml").unlink()
    (path / "galaxy.yml").write_text("version: 2.23.3")
    env = {"ANSIBLE_ROLES_PATH": str(path / "roles")}
    for node in ("cp1", *unnamed.workers):
        join(node)

    (finding,) = unnamed.pre_scale("--limit=worker6", env=env)[1].findings

    assert "is release 2.23.3" in finding["message"]
    assert "expected release 2.24 or later" in finding["message"]
    assert unnamed.run("scaleguard.kube.join_watch", env=env).exit_code == 0


def test_an_inventory_of_kubespray_s_does_not_pass_as_plain_kubeadm(unnamed):
    path = shutil.copytree(STAND_IN, unnamed.directory / "vendor/kubespray")

    run, report = unnamed.pre_scale("--limit=worker6", skip=["version.installed"])

    assert (run.exit_code, report.problems) == (2, {("kubespray.checkout", "fail", "not_found")})
    assert f"scaleguard_kubespray_dir={path}" in report.of("kubespray.checkout")[0]["fix"]
    assert unnamed.pre_scale("--limit=worker6", skip=["version.installed", "kubespray.checkout"])[0].exit_code == 0


WRAPPERS = {
    "import_playbook": lambda given: {"import_playbook": ROLE, "vars": given},
    "play": lambda given: PLAY | {"vars": given, "roles": [ROLE]},
    "vars_files": lambda _given: (
        PLAY | {"vars_files": [["absent.yml", "{{ inventory_hostname }}.yml"]], "roles": [ROLE]}
    ),
    "role": lambda given: PLAY | {"roles": [{"role": ROLE, "vars": given}]},
    "block": lambda given: PLAY | {"tasks": [{"block": [{"import_role": {"name": ROLE}}], "vars": given}]},
    "include_role": lambda given: PLAY | {"tasks": [{"include_role": {"name": ROLE}, "vars": given}]},
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapper_s_variables_have_the_rank_that_ansible_gives_them(site, wrapper):
    def at(name):
        return f"{site.mirror.url}/{name}"

    given = {"kubelet_download_url": at("wrapper"), "by_fact": "wrapper", "by_option": "wrapper"}
    site.workers["worker6"] = {
        "kubelet_download_url": at("inventory"),
        "kubeadm_download_url": at(
            "{{ by_fact }}/{{ by_option }}/{{ hostvars.worker6.kubelet_download_url | basename }}"
        ),
    }
    write_yaml(site.directory / "worker6.yml", given)
    plays = [PLAY | {"tasks": [{"set_fact": {"by_fact": "fact"}}]}, WRAPPERS[wrapper](given)]

    run = site.run(write_yaml(site.directory / "site.yml", plays), "--limit=worker6", "-e", "by_option=option")

    missing = json.dumps(Report.read(site.directory / "reports/pre_scale.json").of("artifact.file", "fail"))
    winner = "wrapper" if wrapper == "include_role" else "fact"
    assert at("wrapper") in missing, run.output
    assert at(f"{winner}/option/inventory") in missing


def test_a_wrapper_s_paths_start_at_its_own_playbook(site):
    (site.directory / "mirror.txt").write_text(site.mirror.url)
    given = {
        "dl_k8s_io_url": "{{ lookup('file', playbook_dir ~ '/mirror.txt') }}",
        "github_url": "{{ lookup('file', 'mirror.txt') }}",
    }
    run = site.run(write_yaml(site.directory / "site.yml", [WRAPPERS["play"](given)]), "--limit=worker6")
    assert run.exit_code == 0, run.output


def test_a_copy_of_the_collection_without_its_version_runs(site):
    (copy_sources(site.directory / "copy") / "galaxy.yml").unlink()
    run, report = site.pre_scale("--limit=worker6", collections=site.directory / "copy")
    assert (run.exit_code, report.document["collection_version"]) == (0, "unknown")


@pytest.mark.parametrize("setting", ["ANSIBLE_INJECT_FACT_VARS=false", "ANSIBLE_PRIVATE_ROLE_VARS=true"])
def test_a_setting_under_which_kubespray_misses_variables_does_not_pass(site, setting):
    report = site.pre_scale("--limit=worker6", env=dict([setting.split("=")]))[1]
    assert report.problems == {("kubespray.toolchain", "fail", "ansible_setting")}
