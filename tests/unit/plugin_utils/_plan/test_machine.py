"""What the rehearsal takes a module to find on a host, after what earlier tasks have done there."""

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.listing import read_listing
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.tree import Tree
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.rehearsal.attempt import Call
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.rehearsal.machine import Machine
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.rehearsal.model import Runs
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.rehearsal.values import HOLE, Unknown


@pytest.fixture
def machine(tmp_path):
    for name in (
        "etc/fstab",
        "etc/a/b/c/deep",
        "lib/systemd/system/ssh.service",
        "run/systemd/units/invocation:ssh.service",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "etc/link").symlink_to("a")
    return Machine(read_listing(Tree(tmp_path)), "")


def call(runs=Runs.CERTAINLY, **arguments):
    return Call(runs, arguments, {})


def exists(machine, path):
    result = machine.result_of("stat", call(path=path))
    return result and result["stat"]["exists"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/etc/fstab", True),
        ("/etc/a/", True),
        ("/etc/fsta", False),
        ("/etc/kubernetes/ssl/ca.crt", False),
        ("/etc/a/b/c/deep", None),
        ("/etc/link/b", None),
        ("relative", None),
    ],
)
def test_only_what_was_listed_is_known(machine, path, expected):
    assert exists(machine, path) is expected


@pytest.mark.parametrize(
    ("module", "earlier", "expected"),
    [
        ("template", call(dest="/etc/new/one.conf"), True),
        ("template", call(Runs.POSSIBLY, dest="/etc/new/one.conf"), None),
        ("template", call(dest="/etc/new/other"), False),
        ("template", call(dest=Unknown(text=f"/etc/new/{HOLE}")), None),
        ("file", call(path="/etc/new", state="directory"), False),
        ("unarchive", call(dest="/etc/new"), None),
        ("command", call(_raw_params="join --config /etc/new/other"), None),
        ("command", call(_raw_params="/etc/new/program"), False),
        ("package", call(name=["one-tools"]), None),
        ("package", call(name=["curl"]), False),
    ],
)
def test_an_earlier_task_changes_what_it_names(machine, module, earlier, expected):
    machine.change(module, earlier, is_said_not_to=False)
    assert exists(machine, "/etc/new/one.conf") is expected


def test_a_file_is_certain_to_change_only_if_it_is_new(machine):
    changes = [
        machine.change("copy", call(dest=path), is_said_not_to=False) for path in ("/etc/x", "/etc/x", "/etc/fstab")
    ]
    assert changes == [True, False, False]


@pytest.mark.parametrize(
    ("paths", "pattern", "expected"),
    [
        (["/lib/systemd", "/etc/systemd"], "crio.service$", 0),
        (["/lib/systemd"], "ssh.service$", None),
        (["/etc"], "x", None),
    ],
)
def test_find_is_answered_only_if_it_finds_nothing(machine, paths, pattern, expected):
    result = machine.result_of("find", call(paths=paths, patterns=[pattern], use_regex=True, recurse=True))
    assert (result and result["matched"]) == expected


def test_a_unit_is_active_until_a_task_touches_it(machine):
    def code(unit):
        result = machine.result_of("command", call(_raw_params=f"systemctl is-active --quiet {unit}"))
        return result and result["rc"]

    assert (code("ssh"), code("NetworkManager.service")) == (0, 3)
    machine.change("service", call(name="ssh", state="stopped"), is_said_not_to=False)
    assert code("ssh") is None


def test_a_file_that_is_absent_has_no_content(machine):
    assert "content" not in machine.result_of("slurp", call(src="/etc/cni/net.d/10-calico.conflist"))
    assert machine.result_of("slurp", call(src="/etc/fstab")) is None
