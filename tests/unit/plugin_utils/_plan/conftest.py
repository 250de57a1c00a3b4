"""A planner over the stand-in kubespray and a real inventory, inside this process."""

import shutil

import pytest
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.play import Play
from ansible.vars.manager import VariableManager

from ansible_collections.scaleguard.kube.plugins.plugin_utils._ansible.inventory import Inventory
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubespray.checkout import find_kubespray
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.planner import Planner
from tests.fixtures.action_plugins.dump_plan import whole_plan
from tests.lab.plans import facts_of, write_yaml
from tests.lab.state import STAND_IN


@pytest.fixture
def checkout(tmp_path):
    return shutil.copytree(STAND_IN, tmp_path / "kubespray")


@pytest.fixture
def plans(tmp_path, checkout):
    """Plans `workers`, of which those named `arm...` are arm64. cp1 has an `ip`; cp2 has only a Node."""

    def plan(settings=None, *, workers=None, control_planes=None, limit=None, answered=(), plain=False):
        workers = workers or {"w1": None}
        groups = {
            "all": {"vars": settings or {}},
            "kube_control_plane": {"hosts": control_planes or {"cp1": {"ip": "10.0.0.1"}, "cp2": None}},
            "kube_node": {"hosts": workers},
            "k8s_cluster": {"children": {"kube_control_plane": None, "kube_node": None}},
        }
        loader = DataLoader()
        hosts = InventoryManager(loader, [str(write_yaml(tmp_path / "hosts.yml", groups))])
        manager = VariableManager(loader, hosts)
        play = Play.load({"hosts": "all", "tasks": [{"debug": None}]}, variable_manager=manager, loader=loader)
        limit = limit or list(workers)
        inventory = Inventory(play.get_tasks()[0][0], {"groups": hosts.get_groups_dict(), "ansible_play_batch": limit})
        new = [host for host in workers if host in limit]
        facts = {
            host: facts_of(host, f"10.0.1.{number}", "aarch64" if host.startswith("arm") else "x86_64")
            for number, host in enumerate([*new, *answered], 1)
        }
        planner = Planner(inventory, None if plain else find_kubespray(str(checkout)))
        planned = planner.plan(facts, {"cp2": "10.0.0.2", "old": "10.0.0.9"})
        return {host: whole_plan(planned, inventory, host) for host in new}

    return plan
