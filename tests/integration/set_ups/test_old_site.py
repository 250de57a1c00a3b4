# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""An old site: an INI inventory, the old group names, host names with dots, vaults, Python 3.8."""

import base64
import json
import re
import sys
from dataclasses import dataclass

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from tests.lab import conda, cores, pools
from tests.lab.artifacts.scripted import Answer, Scripted
from tests.lab.loopback.site import ABOUT_THIS_MACHINE, Site
from tests.lab.playbook import run_playbook
from tests.lab.reports import Report
from tests.lab.state import CHECKOUT, STAND_IN
from tests.tools.sanity import OLDEST_HOST_PYTHON

CP, WITH_TOKEN, WITHOUT_TOKEN = (f"{name}.dc-1.example" for name in ("cp1", "worker6", "worker7"))
PASSWORD = "PLANTED-mirror"
CORE = cores.in_use()
FIRST_CORE_WITHOUT_THE_OLDEST_PYTHON = (2, 20)
CORES_OWN_WARNING = "Using a mapping for `action` is deprecated"
"""ansible-core 2.16 says this of the task that it generates itself, for any role that has argument_specs."""
# The machine that runs the tests may have no systemd, or a kubelet of its own.
SYSTEMCTL = """#!/bin/sh
shift 2
for unit; do printf 'LoadState=loaded\\nActiveState=inactive\\nSubState=dead\\n\\n'; done
"""

EVERYTHING = """
- import_playbook: scaleguard.kube.scale
- import_playbook: scaleguard.kube.join_watch
- import_playbook: scaleguard.kube.pool_check
- hosts: kube-master
  gather_facts: false
  vars:
    first: "{{ hostvars[groups['kube-node'][0]] }}"
  module_defaults:
    scaleguard.kube.token_check: &access
      kubectl: "{{ bin_dir }}/kubectl"
      admin_conf: "{{ kube_config_dir }}/admin.conf"
    scaleguard.kube.version_check: *access
    scaleguard.kube.node_wait: *access
  tasks:
    - scaleguard.kube.artifact_check:
        files: ["{{ github_url }}/runc/v1.4.1/runc-linux-amd64"]
        images: ["{{ kube_image_repo }}/pause:3.10"]
      register: artifacts
    - scaleguard.kube.token_check: {token: "{{ first.kubeadm_token }}"}
      register: token
    - scaleguard.kube.version_check: {kube_version: "{{ kube_version }}"}
      register: versions
    - scaleguard.kube.node_wait: {names: ["{{ first.inventory_hostname }}"], settle_time: 0}
      register: nodes
    - copy:
        content: "{{ (artifacts.findings + token.findings + versions.findings + nodes.findings) | to_json }}"
        dest: "{{ inventory_dir }}/findings.json"
        mode: "0600"
"""


@dataclass
class OldSite:
    site: Site
    token: str

    def run(self, playbook, *arguments):
        """From the checkout, and with the setting by which kubespray's ansible.cfg allows the old group names."""
        inventory = self.site.directory
        options = ("-i", inventory / "hosts.ini", "--vault-password-file", inventory / "password")
        env = {"ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS": "ignore"}
        run = run_playbook(*options, playbook, *arguments, cwd=STAND_IN, env=env, path=[inventory / "bin"], timeout=600)
        written = run.output + "".join(path.read_text() for path in inventory.glob("reports/*"))
        assert [secret for secret in (PASSWORD, self.token.partition(".")[2]) if secret in written] == []
        return run

    def report(self, stage):
        return Report.read(self.site.directory / f"reports/{stage}.json")

    @property
    def modules_run(self):
        return set(
            re.findall(r"AnsiballZ_(?:scaleguard\.kube\.)?(\w+)\.py", (self.site.directory / "calls").read_text())
        )


def host_pythons():
    """The oldest; where ansible-core has dropped that, the tests go on with the one that runs them."""
    if CORE.release < FIRST_CORE_WITHOUT_THE_OLDEST_PYTHON:
        return [OLDEST_HOST_PYTHON]
    reason = f"ansible-core {CORE} runs no module on Python {OLDEST_HOST_PYTHON}"
    return [pytest.param(OLDEST_HOST_PYTHON, marks=pytest.mark.skip(reason=reason)), "current"]


@pytest.fixture(params=host_pythons())
def python(request):
    return sys.executable if request.param == "current" else conda.python(request.param)


@pytest.fixture
def guarded_mirror(site):
    login = f"Basic {base64.b64encode(f'deploy:{PASSWORD}'.encode()).decode()}"

    def answer(request):
        if request.headers.get("Authorization") != login:
            return Answer(401, headers={"WWW-Authenticate": 'Basic realm="mirror"'})
        return Answer(200, (site.mirror.root / request.path.lstrip("/")).read_bytes())

    with Scripted(answer) as running:
        yield running


@pytest.fixture
def old(python, site, guarded_mirror):
    token, vault = site.cluster.create_token(), VaultLib([("default", VaultSecret(b"open"))])
    interpreter = site.directory / "bin/host-python"
    control_plane = " ".join(f"{name}={value}" for name, value in site.control_planes["cp1"].items())
    variables = {name: value for name, value in site.variables.items() if isinstance(value, str | int)}
    del variables["scaleguard_kubespray_dir"]
    variables |= {
        "ansible_python_interpreter": interpreter,
        "github_url": f"http://deploy:{{{{ mirror_password }}}}@{guarded_mirror.address}",
        "scaleguard_canary_token": "yes",
        "scaleguard_verify_checksums": "true",
        "scaleguard_settle_time": "0s",
        # The host is inspected in full, but for its package repositories, which lie outside the test bed.
        "scaleguard_skip": "host.packages",
        "scaleguard_warn_only": ",".join(ABOUT_THIS_MACHINE),
    }
    files = {
        "hosts.ini": (
            f"[kube-master]\n{CP} {control_plane}\n[kube-node]\nworker[6:7].dc-1.example\n"
            "[k8s_cluster:children]\nkube-master\nkube-node\n[all:vars]\n"
            + "".join(f"{name}={value}\n" for name, value in variables.items())
        ),
        "password": "open",
        "bin/systemctl": SYSTEMCTL,
        "bin/journalctl": "#!/bin/sh\n",
        "bin/host-python": f'#!/bin/sh\necho "$@" >> {site.directory}/calls\nexec {python} "$@"\n',
        # One value in a vault, and one whole file.
        "group_vars/k8s_cluster.yml": f"mirror_password: !vault {json.dumps(vault.encrypt(PASSWORD).decode())}",
        f"host_vars/{WITH_TOKEN}": vault.encrypt(f"kubeadm_token: {token}").decode(),
        # Under the new name, which the hosts get only at run time.
        "group_vars/kube_node.yml": json.dumps(
            {"containerd_registries_mirrors": site.variables["containerd_registries_mirrors"]}
        ),
    }
    for name, content in files.items():
        (site.directory / name).parent.mkdir(exist_ok=True)
        (site.directory / name).write_text(content)
    for program in site.directory.glob("bin/*"):
        program.chmod(0o755)
    return OldSite(site, token)


def test_pre_scale_reads_it_as_it_is(old):
    run = old.run("scaleguard.kube.pre_scale", "-vvv")

    report = old.report("pre_scale")
    assert (run.exit_code, list(report.hosts)) == (0, [WITH_TOKEN, WITHOUT_TOKEN]), run.output
    assert {check for check, _status, _cause in report.problems} <= set(ABOUT_THIS_MACHINE)
    assert [each for each in report.findings if each["evidence"].get("lowered_from") == "unknown"] == []
    assert report.document["cluster"]["via"] == CP
    for check in ("artifact.file", "artifact.checksum", "artifact.image", "token.login"):
        assert {host for each in report.of(check, "pass") for host in each["hosts"]} == set(report.hosts)
    assert old.token[:6] in {each["subject"] for each in report.of("token.login")}


def test_every_playbook_and_module_runs_there_without_a_warning(old, join, metal):
    for name in (CP, WITH_TOKEN, WITHOUT_TOKEN):
        join(name, ready=name != WITHOUT_TOKEN)
    directory = old.site.directory
    (directory / "site.yml").write_text(EVERYTHING)
    (directory / "change.yml").write_text(yaml.safe_dump_all(pools.eksa_cluster(1)))
    settings = {
        "scaleguard_pool_change": str(directory / "change.yml"),
        # The bed runs no pod, so the wait for one is kept short.
        "scaleguard_smoke_image": "busybox",
        "scaleguard_ready_timeout": 1,
        "scaleguard_skip": [*ABOUT_THIS_MACHINE, "node.agents", "node.kubelet_api", "node.spec"],
        "scaleguard_warn_only": ["node.ready", "node.smoke"],
    }

    # With no limit, hosts that have joined would not be checked.
    run = old.run(directory / "site.yml", "--limit=all", "-e", json.dumps(settings))

    assert run.exit_code == 0, run.output
    warnings = re.findall(r"^\[(?:DEPRECATION )?WARNING\].*", run.output, re.MULTILINE)
    assert [each for each in warnings if not (CORE.release < (2, 17) and CORES_OWN_WARNING in each)] == [], run.stderr
    # A module that has an action plugin only holds that plugin's documentation.
    modules, actions = ({path.stem for path in CHECKOUT.glob(f"plugins/{kind}/*.py")} for kind in ("modules", "action"))
    assert modules - actions - old.modules_run == set()
    assert {path.stem for path in directory.glob("*.scaled")} == {WITH_TOKEN, WITHOUT_TOKEN}
    after = old.report("post_scale")
    assert [each["hosts"] for each in after.of("node.ready", "pass")] == [[WITH_TOKEN]]
    assert after.problems == {("node.ready", "warn", "not_ready"), ("node.smoke", "warn", "pod_not_ready")}
    assert "could not be looked at" not in run.stdout
    assert "the inventory's 3 hosts" in old.report("join_watch").of("join.missing", "pass")[0]["message"]
    assert old.report("pool_check").statuses("pool.mixed_change") == {"pass"}
    passed = {
        each["check"] for each in json.loads((directory / "findings.json").read_text()) if each["status"] == "pass"
    }
    assert passed >= {"artifact.file", "artifact.image", "token.login", "version.skew", "node.ready"}
