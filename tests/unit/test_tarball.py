"""What users get, from a checkout that has been worked in: as a tarball, and from git."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.lab.collection import COLLECTION, copy_sources
from tests.tools.markdown_links import broken_links

AT_RUN_TIME = ("meta", "playbooks", "plugins", "roles")
TO_READ = ("CHANGELOG.md", "CODE_OF_CONDUCT.md", "COPYING", "README.md", "changelogs/changelog.yaml", "docs")
STRAYS = (
    *(".venv/bin/python", "venv/bin/python", ".ansible/tmp/x", ".mypy_cache/x", "plugins/.ruff_cache/x", "uv.lock"),
    *("plugins/modules/__pycache__/node_wait.cpython-311.pyc", "changelogs/.plugin-cache.yaml", "tests/output/x"),
    *("dist/reference/index.html", "dist/scaleguard-kube-0.9.0.tar.gz", "scaleguard-kube-0.9.0.tar.gz", "build/x"),
    *("plugins/modules/node_wait.py.orig", "docs/plan.md~", "docs/.plan.md.swp", "fix.patch", "ansible.log"),
    *("ansible.cfg", "inventory/prod/hosts.yml", "inventory.ini", "reports/pre_scale.json", "collections/x"),
)


def run(*command, cwd, **environment):
    # Under a git hook, GIT_DIR and its like would lead to the real repository.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    subprocess.run(command, cwd=cwd, env=inherited | environment, stdin=subprocess.DEVNULL, check=True)


def galaxy(*arguments, cwd, **environment):
    run(Path(sys.prefix, "bin/ansible-galaxy"), "collection", *arguments, cwd=cwd, **environment)


def files(directory):
    return {path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    return copy_sources(tmp_path_factory.mktemp("sources"))


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    checkout, output = copy_sources(tmp_path_factory.mktemp("checkout")), tmp_path_factory.mktemp("output")
    for name in STRAYS:
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).touch()
    galaxy("build", f"--output-path={output}", cwd=checkout)
    (path,) = output.iterdir()
    shutil.unpack_archive(path, output / "unpacked")
    return output / "unpacked"


def test_the_tarball_holds_what_users_need_and_no_more(sources, unpacked):
    needed = {name for name in files(sources) if {name, name.partition("/")[0]} & {*AT_RUN_TIME, *TO_READ}}
    assert files(unpacked) == needed | {"FILES.json", "MANIFEST.json"}


def test_an_install_from_git_gives_the_same_files(unpacked, tmp_path):
    clone, target = copy_sources(tmp_path / "clone"), tmp_path / "installed"
    alone = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm all"):
        run("git", *command.split(), cwd=clone, **alone)
    galaxy("install", f"git+file://{clone}", cwd=tmp_path, ANSIBLE_COLLECTIONS_PATH=str(target))
    assert files(target / COLLECTION) == files(unpacked)


def test_no_link_leads_out_of_the_tarball(unpacked):
    pages = [unpacked / "README.md", *unpacked.glob("docs/*.md")]
    assert {page.name: broken for page in pages if (broken := broken_links(page))} == {}


def test_the_metadata_is_what_galaxy_and_the_community_package_ask_for(unpacked):
    about = json.loads((unpacked / "MANIFEST.json").read_text())["collection_info"]
    assert about["tags"]
    assert [tag for tag in about["tags"] if not re.fullmatch(r"[a-z][a-z0-9]*", tag)] == []
    assert (about["license"], about["dependencies"]) == (["GPL-3.0-or-later"], {})
    assert about["version"] in yaml.safe_load((unpacked / "changelogs/changelog.yaml").read_text())["releases"]
    assert yaml.safe_load((unpacked / "meta/runtime.yml").read_text())["requires_ansible"]


def test_shared_code_is_marked_private(unpacked):
    shared = [path.name for kind in ("module_utils", "plugin_utils") for path in unpacked.glob(f"plugins/{kind}/*")]
    assert shared
    assert [name for name in shared if not name.startswith("_")] == []
