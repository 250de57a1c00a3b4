import json
import shutil

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubespray.checkout import Kubespray, find_kubespray
from tests.lab.state import STAND_IN


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(STAND_IN, tmp_path / "ks")


def test_a_relative_path_starts_at_the_working_directory(checkout):
    assert find_kubespray("ks") == Kubespray(checkout, "0.1.0", "scaleguard_kubespray_dir")


def test_the_working_directory_counts_only_if_it_is_a_checkout(checkout, monkeypatch):
    assert find_kubespray("") is None
    monkeypatch.chdir(checkout)
    assert find_kubespray("").source == "working directory"


def test_an_installed_collection_has_its_version_in_the_manifest(checkout):
    (checkout / "galaxy.yml").unlink()
    assert find_kubespray("ks").version == ""
    (checkout / "MANIFEST.json").write_text(json.dumps({"collection_info": {"version": "2.31.0"}}))
    assert find_kubespray("ks").version == "2.31.0"


@pytest.mark.parametrize(
    ("given", "message"), [("nowhere", "is not a directory"), ("ks/roles", "has no roles/kubespray_defaults/defaults")]
)
def test_a_wrong_directory_says_what_was_looked_for(checkout, given, message):
    with pytest.raises(InputError, match=message):
        find_kubespray(given)


def test_an_old_release_is_refused(checkout):
    (checkout / "roles/kubespray_defaults/defaults/main/download.yml").unlink()
    (checkout / "galaxy.yml").write_text("version: 2.23.3")
    with pytest.raises(InputError, match=r"is release 2\.23\.3.*download\.yml; expected release 2\.24"):
        find_kubespray("ks")


def test_a_roles_downloads_include_its_dependencies(checkout):
    assert find_kubespray("ks").features.downloads_of("container-engine/containerd") == ("runc", "crictl", "containerd")
