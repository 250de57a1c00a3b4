# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Hosts share what was worked out from equal inputs. No host may ever get another one's value."""

import json
import os
import shutil
from random import Random

import pytest

from tests.lab.plans import write_yaml
from tests.lab.playbook import run_playbook
from tests.lab.state import CHECKOUT, STAND_IN
from tests.lab.templates import FILTER_PLUGIN, Generated

SEEDS = range(int(os.environ.get("SCALEGUARD_TEMPLATE_SEEDS", "1")))
FIRST = {"site": "a", "nested": {"sites": ["a"]}, "größe": "a"}
FACTS = {"kernel": "a", "local": {"site": "a"}}
# Each of the others differs from the first in one variable, one fact or one group.
HOSTS = {
    "first": (FIRST, FACTS),
    "by_site": (FIRST | {"site": "b"}, FACTS),
    "by_nested": (FIRST | {"nested": {"sites": ["b"]}}, FACTS),
    "by_name": (FIRST | {"größe": "b"}, FACTS),
    "by_presence": (FIRST | {"only_some": "b"}, FACTS),
    "by_fact": (FIRST, FACTS | {"kernel": "b"}),
    "by_local_fact": (FIRST, FACTS | {"local": {"site": "b"}}),
    "by_group": (FIRST, FACTS),
}


@pytest.mark.parametrize("seed", SEEDS)
def test_each_host_gets_the_value_that_ansible_gives_it(tmp_path, seed):
    checkout = shutil.copytree(STAND_IN, tmp_path / "kubespray")
    generated = Generated(Random(seed), checkout / "playbooks")
    for _number in range(200):
        generated.add()
    groups = {
        "kube_node": {"hosts": {host: variables for host, (variables, _facts) in HOSTS.items()}},
        "other": {"hosts": {"by_group": None}},
        "k8s_cluster": {"children": {"kube_node": None}},
        "all": {"vars": {"ansible_connection": "local", **generated.common(), **generated.variables}},
    }
    facts = {host: facts for host, (_variables, facts) in HOSTS.items()}
    question = tmp_path / "question.json"
    question.write_text(json.dumps({"kubespray": "kubespray", "names": list(generated.variables), "facts": facts}))
    play = {"hosts": "all", "gather_facts": False}
    gathered = {host: {f"ansible_{name}": value for name, value in own.items()} for host, own in facts.items()}
    theirs = [
        {"scaleguard.kube.keep_facts": {"facts": "{{ gathered[inventory_hostname] }}"}, "vars": {"gathered": gathered}},
        {"dump_variables": {"question": str(question), "dest": f"{tmp_path}/{{{{ inventory_hostname }}}}.json"}},
    ]
    ours = {"dump_variables": {"question": str(question), "dest": f"{tmp_path}/ours.json", "ours": True}}
    write_yaml(checkout / "playbooks/scale.yml", [play | {"tasks": theirs}])
    plays = [play | {"tasks": [ours | {"run_once": True}]}, {"import_playbook": "kubespray/scale.yml"}]
    (tmp_path / "filter_plugins").mkdir()
    (tmp_path / "filter_plugins/own.py").write_text(FILTER_PLUGIN)
    env = {"ANSIBLE_ACTION_PLUGINS": str(CHECKOUT / "tests/fixtures/action_plugins"), "SITE_a": "a", "SITE_b": "b"}

    inventory = write_yaml(tmp_path / "hosts.yml", groups)
    run = run_playbook("-i", inventory, write_yaml(tmp_path / "play.yml", plays), cwd=tmp_path, env=env, timeout=600)

    assert run.exit_code == 0, run.output[-3000:]
    found = json.loads((tmp_path / "ours.json").read_bytes())
    right = {host: json.loads((tmp_path / f"{host}.json").read_bytes()) for host in HOSTS}
    wrong = [
        (host, name, written, found[host][name], right[host][name])
        for name, written in generated.variables.items()
        for host in HOSTS
        if found[host][name] != right[host][name]
    ]
    assert wrong == []
    differing = [
        name for name in generated.variables if any(right[host][name] != right["first"][name] for host in HOSTS)
    ]
    assert len(differing) > 0.7 * len(generated.variables)
