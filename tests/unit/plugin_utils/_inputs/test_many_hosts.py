"""What hosts of a large play share is what each would have had by itself."""

import pytest

from ansible_collections.scaleguard.kube.plugins.plugin_utils._ansible import alike
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.post_scale.expectation import spec_of
from tests.lab.plans import write_yaml
from tests.lab.set_ups import SetUp
from tests.lab.state import STAND_IN


@pytest.fixture
def set_up(tmp_path):
    made = SetUp(tmp_path, STAND_IN, limit=())
    for number in range(30):
        made.join(f"w{number}.site", f"10.0.1.{number}")
    return made


def about_workers(run):
    return {host: (run.node_name(host), spec_of(run, host), run.settings(host)) for host in run.workers}


@pytest.mark.parametrize(
    "name",
    [
        "{{ inventory_hostname }}",
        "{{ prefix }}-{{ inventory_hostname_short }}",
        "{{ ansible_hostname }}",
        "{{ ansible_host | default('none') }}",
        "{{ hostvars[inventory_hostname].prefix }}",
        "{{ lookup('vars', 'pre' ~ 'fix') }}",
        "ip-{{ main_ip }}",
        "{{ instance_name | default(inventory_hostname) }}",
        "",
    ],
)
def test_each_worker_has_its_own_values(set_up, tmp_path, monkeypatch, name):
    set_up.variables = {"kube_override_hostname": name, "prefix": "all", "kube_version": "{{ pin }}", "pin": "1.34.3"}
    set_up.host_variables = {
        "new": {"pin": "1.34.1"},
        **{f"w{number}.site": {"prefix": f"own{number}", "ansible_host": f"a{number}"} for number in (1, 2)},
        "w5.site": {"prefix": "{{ pin }}", "ansible_host": "a5"},
        **{f"w{number}.site": {"node_labels": {"rack": number}} for number in (6, 7)},
        **{f"w{number}.site": {"scaleguard_quarantine": number == 8} for number in (8, 9)},
    }
    set_up.cache["w10.site"] |= {"instance_name": "i-10", "kube_version": "1.35.0"}
    write_yaml(tmp_path / "host_vars/w3.site.yml", {"kube_override_hostname": "filed", "pin": "1.33.7"})
    set_up.groups["canary"], set_up.group_variables["canary"] = ["w4.site"], {"prefix": "group", "pin": "1.35.1"}

    shared = about_workers(set_up.start())
    monkeypatch.setattr(alike, "_FEW", 100)

    assert shared == about_workers(set_up.start())
    assert len({spec.version for _name, spec, _settings in shared.values()}) == 5


def test_workers_that_are_alike_cost_the_variables_of_one(set_up):
    set_up.host_variables = {host: {"ansible_host": each, "ip": each} for host, each in set_up.addresses.items()}
    assert set_up.problems("inventory.mixed_change") == set()
    assert spec_of(set_up.run, "w29.site").addresses == ("10.0.1.29",)
    worked_out = set_up.run.planner.playbook._inventory_layers  # noqa: SLF001
    assert len([host for host in worked_out if host.startswith("w")]) <= 1
