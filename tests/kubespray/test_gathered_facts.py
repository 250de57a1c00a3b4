"""The facts and groups that the playbook scale sets equal those of the real facts.yml."""

import json

import pytest
import yaml

from tests.lab.kubespray import export
from tests.lab.plans import write_yaml
from tests.lab.state import CHECKOUT

GATHERED = ["ansible_default_ipv4", "ansible_default_ipv6", "ansible_hostname"]
GATHERED += ["ansible_all_ipv4_addresses", "ansible_all_ipv6_addresses"]
MAIN = ["main_ip", "main_access_ip", "main_ips", "main_access_ips"]
# Names for one lab host, which only has its facts read.
HOSTS = {"bare": {}, "given": {"ip": "10.1.0.1", "access_ip": "192.0.2.1", "ip6": "fd00::1"}, "new": {}}


def dump(path):
    """A play that writes every host's facts, and the new host's groups."""
    names = json.dumps([*GATHERED, *MAIN, "fallback_ip"])
    content = (
        "{% set found = {} %}{% for host in groups.all %}"
        f"{{% for name in {names} if name in hostvars[host] %}}"
        "{% set kept = found.setdefault(host, {}).update({name: hostvars[host][name]}) %}"
        "{% endfor %}{% endfor %}{{ {'facts': found, 'groups': group_names} | to_json }}"
    )
    task = {"copy": {"content": content, "dest": str(path)}, "delegate_to": "localhost", "become": False}
    return {"hosts": "new", "gather_facts": False, "tasks": [task]}


@pytest.mark.parametrize(
    ("release", "computed"), [("v2.24.3", []), ("v2.27.1", ["fallback_ip"]), ("v2.28.1", MAIN), ("v2.31.0", MAIN)]
)
def test_facts_and_groups_equal_those_of_facts_yml(lab, tmp_path, release, computed):
    checkout, inventory = export(release), tmp_path / "inventory"
    (gate, *_rest) = yaml.safe_load((CHECKOUT / "playbooks/scale.yml").read_text())
    (tmp_path / "roles").symlink_to(CHECKOUT / "roles")  # the play imports tasks from there
    groups = {"kube_control_plane": ["bare", "given"], "etcd": ["bare"], "kube_node": ["new"]}
    document = {group: {"hosts": {name: dict(HOSTS[name]) for name in names}} for group, names in groups.items()}
    if not computed:
        document["k8s_cluster"] = {"children": {"kube_control_plane": None, "kube_node": None}}
    write_yaml(inventory / "hosts.yml", document)
    write_yaml(inventory / "group_vars/k8s_cluster.yml", {"ipv6_stack": True})

    def outcome(name, first, *arguments):
        playbook = write_yaml(tmp_path / f"playbooks/{name}.yml", [*first, dump(tmp_path / f"{name}.json")])
        run = lab.playbook(
            "-i", inventory, playbook, *arguments, home=tmp_path / name, kubespray=checkout, cached_facts=False
        )
        assert run.exit_code == 0, run.output[-4000:]
        return json.loads((tmp_path / f"{name}.json").read_text())

    with lab.new_host() as host:
        access = {
            "ansible_host": host.address,
            "ansible_ssh_private_key_file": str(lab.ssh_key),
            "ansible_user": "root",
        }
        write_yaml(inventory / "group_vars/all.yml", access)
        ours = outcome("ours", [gate], "--limit=new", "-e", "scaleguard_skip=*", "-e", "scaleguard_probe_timeout=60")
        # Before 2.29 facts.yml leaves making the groups to the playbook that imports it.
        alone = "boilerplate.yml" in (checkout / "playbooks/facts.yml").read_text()
        files = ["facts.yml"] if alone else ["boilerplate.yml", "facts.yml"]
        facts_yml = [{"import_playbook": str(checkout / "playbooks" / name)} for name in files]
        theirs = outcome("theirs", facts_yml, "--skip-tags=bootstrap-os,bootstrap_os")

    names = {*GATHERED, *computed}
    assert ours["facts"] == {host: {name: theirs["facts"][host][name] for name in names} for host in HOSTS}
    # Some releases put every host into a group `_all`, for want of a way to leave group_by out.
    assert ours["groups"] == [group for group in theirs["groups"] if group != "_all"]
