"""The planner sees the variables that a real play in kubespray's place sees."""

import json
import shutil

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from tests.lab.plans import facts_of, run_planner, write_yaml
from tests.lab.state import STAND_IN

# From the lowest to the highest. Each layer sets its own variable and those of all the layers above it.
LAYERS = ["default", "all", "playbook_all", "group", "playbook_group", "host", "playbook_host", "role", "fact", "extra"]
TEMPLATES = {
    "text": "/{{ word }}/{{word}}",
    "looks_like_a_number": "{{ major }}.10",
    "looks_like_a_list": "[{{ major }}]",
    "looks_like_true": "{{ truth }}",
    "with_a_number": "a{{ number }}",
    "with_nothing": "a{{ nothing }}",
    "with_a_newline": "a{{ word }}\n",
    "braces": "a{{ escaped }}",
    "braces_in_jinja": "{{ escaped | lower }}",
    "with_a_vault": "a{{ vaulted }}",
    "with_a_fallback": "{{ dangling | default('fallback') }}",
    "of_another_host": "{{ hostvars.cp1.ip }}",
}
INPUTS = {
    "word": "a",
    "major": "1",
    "truth": "True",
    "number": 3,
    "nothing": None,
    "escaped": "{{ '{{' }} word }}",
    "dangling": "{{ nope }}",
}
NAMES = [*(f"from_{layer}" for layer in LAYERS), "merged", "at_the_top", *TEMPLATES]


def layer(name):
    return {f"from_{above}": name for above in LAYERS[LAYERS.index(name) :]} | {"merged": {name: True}}


def write_vaulted(path, name):
    secret = VaultLib().encrypt("hunter2", VaultSecret(b"open")).decode()
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"{name}: !vault {json.dumps(secret)}\n")


@pytest.mark.parametrize("hash_behaviour", ["replace", "merge"])
def test_variables_equal_those_of_a_real_play(tmp_path, hash_behaviour):
    checkout = shutil.copytree(STAND_IN, tmp_path / "kubespray")
    role = checkout / "roles/kubespray_defaults"
    files = {
        role / "defaults/main/test.yml": layer("default") | TEMPLATES | INPUTS | {"at_the_top": "unread"},
        tmp_path / "inventory/group_vars/all/test.yml": layer("all"),
        checkout / "playbooks/group_vars/all.yml": layer("playbook_all"),
        tmp_path / "inventory/group_vars/kube_node.yml": layer("group"),
        checkout / "playbooks/group_vars/kube_node.yml": layer("playbook_group"),
        tmp_path / "inventory/host_vars/w1.yml": layer("host"),
        checkout / "playbooks/host_vars/w1.yml": layer("playbook_host"),
        role / "vars/main/test.yml": layer("role"),
        checkout / "group_vars/all.yml": {"at_the_top": "read"},
        tmp_path / "inventory/hosts.yml": {
            "kube_control_plane": {"hosts": {"cp1": {"ip": "10.0.0.1"}}},
            "kube_node": {"hosts": {"w1": {"ansible_connection": "local"}}},
        },
    }
    for path, content in files.items():
        write_yaml(path, content)
    write_vaulted(tmp_path / "inventory/group_vars/all/vault.yml", "vaulted")
    (tmp_path / "password").write_text("open")
    report = {"copy": {"content": "{{ seen | to_json }}", "dest": str(tmp_path / "seen.json")}}
    report["vars"] = {"seen": {name: f"{{{{ {name} }}}}" for name in NAMES}}
    play = {"hosts": "w1", "gather_facts": False}
    write_yaml(checkout / "playbooks/scale.yml", [{**play, "roles": [str(role)], "tasks": [report]}])

    answer = run_planner(
        tmp_path,
        ["w1"],
        {"w1": facts_of("w1", "10.0.1.1")},
        f"--extra-vars={json.dumps(layer('extra'))}",
        "--vault-password-file=password",
        kubespray="kubespray",
        read=NAMES,
        first=[{**play, "tasks": [{"set_fact": layer("fact")}]}],
        then=[{"import_playbook": str(checkout / "scale.yml")}],
        env={"ANSIBLE_HASH_BEHAVIOUR": hash_behaviour},
    )

    assert answer["read"]["w1"] == json.loads((tmp_path / "seen.json").read_bytes())
    assert [answer["read"]["w1"][f"from_{name}"] for name in LAYERS] == LAYERS
    assert set(answer["read"]["w1"]["merged"]) == set(LAYERS if hash_behaviour == "merge" else ["extra"])


def test_facts_stay_text_and_errors_quote_no_secret(tmp_path):
    workers = {
        "w1": {"dl_k8s_io_url": "http://{{ ansible_hostname }}{{ hostvars.w1.ansible_facts.hostname }}"},
        "w2": {"kube_version": "v1.34.3", "github_url": "http://me:hunter2@{{ nope }}"},
        "w3": {"kube_version": 1.30, "github_url": "http://{{ 'hunter2' | nope }}"},
        "w4": {"http_proxy": "http://proxy"},
    }
    groups = {
        "kube_control_plane": {"hosts": {"cp1": {"ip": "10.0.0.1"}}},
        "k8s_cluster": {"children": {"kube_node": {"hosts": workers}}},
    }
    write_yaml(tmp_path / "inventory/hosts.yml", groups)
    write_vaulted(tmp_path / "inventory/host_vars/w4.yml", "github_url")
    facts = {host: facts_of("{{7*7}}", "10.0.1.1") for host in workers}

    answer = run_planner(tmp_path, list(workers), facts, "-vvv", kubespray=str(STAND_IN))

    plans = answer["plans"]
    assert plans["w1"]["fetches"][0]["artifacts"]["files"][0]["url"].startswith("http://{{7*7}}-os{{7*7}}-os/")
    assert plans["w1"]["join"]["discovery"]["host"] == "10.0.0.1"
    causes = {host: [one["cause"] for one in plans[host]["findings"] if one["status"] == "fail"] for host in workers}
    assert causes == {"w1": [], "w2": ["leading_v", "unresolved"], "w3": ["float", "unresolved"], "w4": ["unresolved"]}
    assert "no vault password" in plans["w4"]["findings"][0]["message"]
    assert "{{7*7}}-os" in plans["w4"]["fetches"][0]["artifacts"]["file_environment"]["no_proxy"]
    assert "hunter2" not in json.dumps(answer)
