#!/bin/sh
# The agent of the lab's pod network. The host 10.77.0.N has the pods 10.244.N.0/24, and its tunnel has an address and
# a MAC that follow from N too. So every peer is known in advance, and the agent needs no API server.
set -eu

own=${HOST_IP##*.}
mtu=$(($(cat /sys/class/net/eth0/mtu) - 50))
mac() { printf '02:44:00:00:00:%02x' "$1"; }
peers() { seq 8 250 | grep -vx "$own"; }

if [ ! -e /sys/class/net/vxlan.lab ]; then
  /bin/ip link add vxlan.lab address "$(mac "$own")" mtu "$mtu" up \
    type vxlan id 1 local "$HOST_IP" dev eth0 dstport 4789 nolearning
fi
/bin/ip address replace "10.244.$own.0/32" dev vxlan.lab
peers | awk '{ printf "fdb replace 02:44:00:00:00:%02x dev vxlan.lab dst 10.77.0.%d\n", $1, $1 }' | /sbin/bridge -batch -
peers | awk '{
  printf "neighbour replace 10.244.%d.0 lladdr 02:44:00:00:00:%02x dev vxlan.lab\n", $1, $1
  printf "route replace 10.244.%d.0/24 via 10.244.%d.0 dev vxlan.lab onlink\n", $1, $1
}' | /bin/ip -batch -

cat > /etc/cni/net.d/.draft << END
{"cniVersion": "1.0.0", "name": "lab", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true, "mtu": $mtu,
  "ipam": {"type": "host-local", "subnet": "10.244.$own.0/24"}
}]}
END
mv /etc/cni/net.d/.draft /etc/cni/net.d/10-lab.conflist
exec sleep inf
