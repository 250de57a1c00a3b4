# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""network.overlay, and which of a node's tunnels carry pods."""

import json

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.daemonsets import DaemonSet
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.tunnels import Tunnel, tunnels_in
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.network.overlay import overlay
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pod_plugin import PodPlugin, pod_plugin
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.overlay import Crossing, Overlay


@pytest.mark.parametrize(
    ("plugin", "crossing", "result"),
    [
        ("flannel", Crossing(1500, 1500, 1500), "pass "),
        ("flannel", Crossing(1500, 1500, 0), "fail dropped"),
        ("flannel", Crossing(1500, 1400, 1500), "fail path_mtu"),
        ("flannel", Crossing(1500, 0, 0, "cp1 could not be asked"), "warn not_decided"),
        ("calico", Crossing(1500, 1500), "pass "),
        ("calico", Crossing(1500, 0), "warn dropped"),
    ],
)
def test_findings(plugin, crossing, result):
    (finding,) = overlay(crossing, Overlay("cp1", "10.0.0.1", PodPlugin({plugin}), Tunnel("t", 8472), 1500))
    assert (f"{finding.status.value} {finding.cause}", finding.subject) == (result, "UDP 8472")


def test_only_the_tunnels_of_pods_count():
    def link(name, kind, address="", **data):
        info = {"info_kind": kind, "info_data": data}
        return {"ifname": name, "mtu": 1450, "linkinfo": info, "addr_info": [{"local": address}] if address else []}

    links = [
        {},
        {"ifname": "lo", "mtu": 65536},
        link("cni0", "bridge", "10.244.1.1"),
        link("evpn100", "vxlan", "192.168.0.1", port=4789),
        link("vxlan_sys_4789", "vxlan", port=4789),
        link("cilium_vxlan", "vxlan", port=8473, external=True),
        link("tunl0", "ipip", "10.244.1.0", local="any"),
    ]
    plugin = pod_plugin([DaemonSet("kube-system", "cilium")], tunnels_in(json.dumps(links)), ["10.244.0.0/16"])
    assert [(str(each), each.local) for each in plugin.tunnels] == [("UDP 8473", ""), ("IP protocol 4", "")]

    links += [link("wg0", "wireguard", "10.244.9.1"), link("cilium_wg0", "wireguard")]
    plugin = pod_plugin([DaemonSet("kube-system", "cilium")], tunnels_in(json.dumps(links)), ["10.244.0.0/16"])
    assert list(map(str, plugin.tunnels)) == ["UDP 51871"]


def test_calico_needs_its_plain_tunnel_beside_wireguard():
    tunnels = Tunnel("vxlan.calico", 4789), Tunnel("wireguard.cali", 51820)
    plugin = pod_plugin([DaemonSet("kube-system", "calico-node")], tunnels, [])
    findings = overlay(Crossing(1500, 0), Overlay("cp1", "10.0.0.1", plugin, plugin.tunnels[0], 1500))
    assert [(each.cause, each.subject) for each in findings] == [("dropped", "UDP 4789"), ("wireguard", "")]
