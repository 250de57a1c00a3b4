from dataclasses import replace

import pytest

from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.peers import MOST_ASKED
from tests.lab.set_ups import cached_facts

CHECK = "inventory.facts"
NOT_CACHED, DEAD = {("fail", "not_cached")}, {("fail", "dead_host")}
PROXY = {"https_proxy": "http://proxy.example"}
BALANCER = {"loadbalancer_apiserver": {"address": "10.0.0.100"}}
NO_GUARD = {"ignore_assert_errors": True}


def test_a_full_cache_is_believed_without_contacting_a_worker(set_up):
    set_up.variables = PROXY
    assert set_up.problems() == set()
    assert set(set_up.contacted) == {"cp1", "cp2"}


@pytest.mark.parametrize(
    ("uncached", "variables", "declares_cluster", "expected"),
    [
        ("cp1", {}, False, NOT_CACHED),
        ("cp2", {}, False, NOT_CACHED),
        ("cp2", {"loadbalancer_apiserver_localhost": False}, False, set()),
        ("cp1", {"loadbalancer_apiserver_localhost": False}, False, NOT_CACHED),
        ("cp1", BALANCER, False, set()),
        ("cp1", BALANCER | {"kube_network_plugin": "calico", "calico_datastore": "etcd"}, False, NOT_CACHED),
        ("old", {}, False, set()),
        ("old", {}, True, NOT_CACHED),
        ("old", NO_GUARD, True, set()),
        ("old", PROXY, False, NOT_CACHED),
        ("old", PROXY | {"no_proxy": "localhost"}, False, set()),
        ("old", PROXY | {"no_proxy_exclude_workers": True}, False, set()),
    ],
)
def test_only_facts_that_scale_yml_reads_are_missed(set_up, uncached, variables, declares_cluster, expected):
    set_up.variables, set_up.declares_cluster = variables, declares_cluster
    del set_up.cache[uncached]
    assert set_up.problems(CHECK) == expected
    assert set_up.problems(CHECK, gathers=True) == set()
    assert not expected or set_up.gathered[uncached]["main_access_ip"] == set_up.addresses[uncached]


def test_gathered_facts_without_the_computed_address_do_not_suffice(set_up):
    del set_up.cache["cp1"]["main_access_ip"]
    assert set_up.problems(CHECK) == NOT_CACHED


@pytest.mark.parametrize("gathers", [False, True])
@pytest.mark.parametrize(("cached", "expected"), [(True, set()), (False, DEAD)])
def test_a_dead_host_matters_only_without_cached_facts(set_up, gathers, cached, expected):
    del set_up.addresses["old"]
    if not cached:
        del set_up.cache["old"]
    assert set_up.problems(CHECK, gathers=gathers) == expected
    assert [each.subject for each in set_up.findings if each.cause == "dead_host"] == ["old"] * len(expected)


def test_the_inventory_can_stand_in_for_a_dead_host(set_up):
    del set_up.addresses["old"], set_up.cache["old"]
    set_up.variables, set_up.host_variables["old"] = PROXY | NO_GUARD, {"ip": "10.0.0.3"}
    assert set_up.problems(CHECK, gathers=True) == set()
    assert set_up.gathered["old"]["main_access_ip"] == "10.0.0.3"
    assert "ansible_default_ipv4" not in set_up.gathered["old"]


def test_without_a_limit_any_dead_host_stops_scale_yml(set_up):
    set_up.limit, set_up.cache = (), {}
    assert set_up.problems(CHECK) == set()
    del set_up.addresses["old"]
    set_up.nodes["old"] = replace(set_up.nodes["old"], ready=False)
    assert set_up.problems(CHECK) == DEAD


@pytest.mark.parametrize(
    ("host", "variables", "status", "hosts"),
    [("cp1", {}, "fail", ()), ("cp2", {}, "warn", ()), ("old", PROXY, "warn", ()), ("new", {}, "fail", ("new",))],
)
def test_a_rebuilt_host_is_cached_at_its_old_address(set_up, host, variables, status, hosts):
    set_up.variables, set_up.cache[host] = variables, cached_facts(host, "10.9.9.9")
    assert set_up.problems(CHECK) == {(status, "stale")}
    (finding,) = set_up.findings
    assert (finding.hosts, finding.evidence) == (hosts, {"cached": "10.9.9.9", "live": set_up.addresses[host]})
    assert set_up.problems(CHECK, gathers=True) == set()
    assert set_up.gathered[host]["ansible_default_ipv4"] == {"address": set_up.addresses[host]}


def test_an_old_address_that_nothing_reads_is_no_finding(set_up):
    set_up.cache |= {host: cached_facts(host, "10.9.9.9") for host in ("old", "new")}
    set_up.host_variables["new"] = {"ip": "10.0.0.9"}
    assert set_up.problems(CHECK) == set()


def test_a_node_whose_address_is_the_cloud_s_is_asked_and_believed(set_up):
    set_up.variables, set_up.nodes["old"] = PROXY, replace(set_up.nodes["old"], addresses=("172.16.0.3",))
    assert set_up.problems(CHECK) == set()
    assert "old" in set_up.contacted


def test_facts_follow_the_variables_of_the_group_that_facts_yml_would_join(set_up):
    set_up.declares_cluster, set_up.group_variables["k8s_cluster"] = False, {"ipv6_stack": True}
    set_up.host_variables["cp2"] = {"access_ip": "192.0.2.2", "ip6": "fd00::2"}
    set_up.problems(CHECK, gathers=True)
    assert set_up.gathered["cp2"]["main_ips"] == ["10.0.0.2", "fd00::2"]
    assert set_up.gathered["cp2"]["main_access_ips"] == ["192.0.2.2", "fd00::2"]


@pytest.mark.parametrize(("variables", "expected"), [({}, DEAD), ({"ip": "10.0.0.8"}, set())])
def test_a_dead_host_can_be_dropped_only_if_no_proxy_can_do_without_its_answer(set_up, variables, expected):
    set_up.groups["kube_node"].append("lost")
    set_up.variables, set_up.limit = PROXY | {"scaleguard_on_failure": "drop_hosts"}, ("new", "lost")
    set_up.host_variables["lost"] = variables
    assert set_up.problems(CHECK, gathers=True) == expected


def test_a_large_empty_cache_costs_few_contacts_and_still_names_the_dead_host(set_up):
    for number in range(300):
        set_up.join(f"w{number}", f"10.1.{number // 200}.{number % 200 + 1}")
    set_up.cache = {}
    del set_up.addresses["w299"]
    set_up.nodes["w299"] = replace(set_up.nodes["w299"], ready=False)
    assert set_up.problems(CHECK) == NOT_CACHED | DEAD
    assert len(set_up.contacted) == MOST_ASKED + 2
    assert [len(each.evidence["hosts"]) for each in set_up.findings if each.cause == "not_cached"] == [302]
