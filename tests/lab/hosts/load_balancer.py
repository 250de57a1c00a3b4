"""Two hosts with haproxy in front of the API servers, of which keepalived gives one the virtual address."""

from __future__ import annotations

from collections.abc import Sequence

from tests.lab.hosts import network
from tests.lab.hosts.host import Host

ADDRESS, NAME, PORT = network.address(network.VIRTUAL_ADDRESS), "api.lab", 8443
KUBESPRAY_VARIABLES = {
    "loadbalancer_apiserver": {"address": ADDRESS, "port": PORT},
    "apiserver_loadbalancer_domain_name": NAME,
}

_HAPROXY = f"""\
global
  maxconn 1000
defaults
  mode tcp
  timeout connect 3s
  timeout client 1h
  timeout server 1h
listen api
  bind :{PORT}
  balance roundrobin
  default-server check inter 2s fall 2 rise 1
"""
_KEEPALIVED = f"""\
vrrp_instance api {{
  interface eth0
  virtual_router_id 77
  priority %d
  virtual_ipaddress {{
    {ADDRESS}
  }}
}}
"""


def start(host: Host, control_planes: Sequence[Host]) -> None:
    servers = "".join(f"  server {each.name} {each.address}:6443\n" for each in control_planes)
    host.write("/etc/haproxy/haproxy.cfg", _HAPROXY + servers)
    host.write("/etc/keepalived/keepalived.conf", _KEEPALIVED % (100 - host.number))
    host.run("systemctl unmask haproxy keepalived; systemctl start haproxy keepalived")
