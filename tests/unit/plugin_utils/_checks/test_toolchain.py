import pytest
from ansible.parsing.dataloader import DataLoader

from ansible_collections.scaleguard.kube.plugins.plugin_utils._ansible.variables import Variables
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.kubespray.toolchain import toolchain
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubespray.checkout import Kubespray
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubespray.toolchain import (
    Package,
    Toolchain,
    read_toolchain,
)


@pytest.mark.parametrize(
    ("core", "packages", "collections", "expected"),
    [
        ("2.16.4", [Package("netaddr", "==1.3.0", "1.3.0"), Package("bcrypt", "<6", "5.0")], [], [("pass", "")]),
        ("2.16.3", [], [], [("fail", "ansible_version")]),
        ("2.17.0", [], [], [("fail", "ansible_version")]),
        ("2.16.14", [], ["ansible.utils"], [("fail", "missing_collection")]),
        ("2.16.14", [Package("netaddr", "==1.3.0", "")], [], [("fail", "missing_package")]),
        ("2.16.14", [Package("netaddr", "==1.3.0", "0.8.0"), Package("pbr", "", "")], [], [("warn", "requirements")]),
    ],
)
def test_verdicts(core, packages, collections, expected):
    findings = toolchain(Toolchain(core, "2.16.4", "2.17.0", tuple(packages), tuple(collections)))
    assert [(each.status.value, each.cause) for each in findings] == expected


def test_what_a_checkout_asks_for(tmp_path):
    files = {
        "requirements.txt": "--no-index\nansible==1.0\n# why\n\nabsent-package>=2  # why\nold; python_version < '3'\n",
        "playbooks/ansible_version.yml": "- vars: {minimal_ansible_version: 2.15.5, maximal_ansible_version: '2.17.0'}",
        "roles/download/tasks/main.yml": "- community.absent.module:\n- ansible.builtin.copy:\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    given = Variables(DataLoader(), {"maximal_ansible_version": "2.99.0"})
    tools = read_toolchain(Kubespray(tmp_path, "", ""), given, given)
    assert tools.given_bounds == ("", "2.99.0")
    assert (tools.lowest_core, tools.core_below) == ("2.15.5", "2.17.0")
    assert tools.packages == (Package("absent-package", ">=2", ""),)
    assert tools.missing_collections == ("community.absent",)


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"given_bounds": ("", "2.99.0")}, "warn"),
        ({"given_bounds": ("", "2.18.0")}, "fail"),
        ({"skips_assertion": True}, "warn"),
    ],
)
def test_a_core_that_the_command_line_lets_through(change, status):
    assert [each.status.value for each in toolchain(Toolchain("2.19.1", "2.16.4", "2.17.0", **change))] == [status]
