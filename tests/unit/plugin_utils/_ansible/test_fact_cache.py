# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from tests.lab.set_ups import SetUp, cached_facts


def test_of_many_hosts_each_has_its_own_address_facts_and_nothing_else(tmp_path):
    set_up = SetUp(tmp_path, None)
    addresses = {f"node{number}": f"10.1.0.{number}" for number in range(250)}
    for host, address in addresses.items():
        set_up.join(host, address)
        set_up.cache[host]["services"] = {"large": "and never read"}
    del set_up.cache["node249"]

    cache = set_up.start().inventory.fact_cache
    cache.read_ahead(list(addresses)[:150])

    expected = {host: cached_facts(host, address) for host, address in addresses.items()} | {"node249": {}}
    assert {host: cache.addresses(host) for host in addresses} == expected
    assert (cache.own_names("node0") >= {"services"}, cache.own_names("node249")) == (True, set())


def test_a_fact_that_is_set_after_the_reading_outranks_the_cached_one(tmp_path):
    set_up = SetUp(tmp_path, None)
    set_up.join("node1", "10.1.0.1")
    inventory = set_up.start().inventory
    assert inventory.fact_cache.addresses("node1")["ansible_hostname"] == "node1"

    inventory.outside.assume("node1", {"ansible_hostname": "renamed", "rack": "r1"})

    assert inventory.fact_cache.addresses("node1")["ansible_hostname"] == "renamed"
    assert "rack" in inventory.fact_cache.own_names("node1")
