# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.fact_cache import FactCache
from tests.lab.set_ups import SetUp, cached_facts


def test_of_many_hosts_each_has_its_own_address_facts_and_nothing_else(tmp_path):
    set_up = SetUp(tmp_path, None)
    addresses = {f"node{number}": f"10.1.0.{number}" for number in range(250)}
    for host, address in addresses.items():
        set_up.join(host, address)
        set_up.cache[host]["services"] = {"large": "and never read"}
    del set_up.cache["node249"]

    cache = FactCache(set_up.start(), list(addresses))

    expected = {host: cached_facts(host, address) for host, address in addresses.items()} | {"node249": {}}
    assert {host: cache.of(host) for host in addresses} == expected
