"""Causes from public reports that were looked for after the checks were written.

A model that had not seen the checks looked for them. Each reproduction is our own, from the cause that the thread
gives.

    proxy_health_port_taken: https://github.com/kubernetes-sigs/kubespray/issues/6716
    opt_noexec: https://github.com/projectcalico/cni-plugin/issues/891
    sysctl_file_stale: https://github.com/kubernetes-sigs/kubespray/pull/12514
    default_route_on_nat: https://github.com/kubernetes/kubernetes/issues/63702
    no_default_route: https://github.com/kubernetes-sigs/kubespray/issues/5217
    kubelet_label_reserved: https://github.com/kubernetes-retired/cluster-api-bootstrap-provider-kubeadm/issues/284
    kubeadm_drop_in_left: https://github.com/kubernetes-sigs/kubespray/issues/10293
    become_user_not_root: https://github.com/kubernetes-sigs/kubespray/issues/12055
    forwarding_rejected: https://github.com/kubernetes/kubeadm/issues/139
    cri_disabled: https://github.com/jmutai/k8s-pre-bootstrap/issues/8
    kmsg_missing: https://github.com/justmeandopensource/kubernetes/issues/54
"""

from tests.lab.hosts import SUDO_USER
from tests.lab.matrix.case import broken
from tests.lab.matrix.cases.preloading import preload
from tests.lab.matrix.newcomer import Newcomer


@broken("host.ports", "in_use", party="reported_silent", only_with_kubespray="the local API proxy is kubespray's")
def proxy_health_port_taken(new: Newcomer) -> None:
    """Another program listens on the health port of the local API proxy (preloaded)."""
    preload(new)
    new.set(loadbalancer_apiserver_healthcheck_port=8081)
    new.host.run("systemd-run --service-type=exec python3 -m http.server 8081")
    new.host.run("until ss -Hltn sport 8081 | grep -q .; do sleep 0.2; done")


@broken("host.storage", "noexec", party="reported_silent")
def opt_noexec(new: Newcomer) -> None:
    """`/opt` is mounted `noexec` (preloaded)."""
    preload(new)
    new.host.run("mount --rbind /opt /opt; mount -o remount,bind,noexec /opt")


@broken("host.sysctl", "absent", only_with_kubespray="the file that is reloaded is kubespray's")
def sysctl_file_stale(new: Newcomer) -> None:
    """The host's own sysctl file has a key that the kernel lacks."""
    new.host.run("echo 'net.ipv4.tcp_tw_recycle = 0' >> /etc/sysctl.d/99-sysctl.conf")


@broken("network.kubelet", "dropped", party="reported_silent")
def default_route_on_nat(new: Newcomer) -> None:
    """The default route leaves by an interface that the cluster cannot reach, and `ip` is not set (preloaded)."""
    preload(new)
    new.host.run(
        "ip link add nat0 type veth peer name nat1; ip link set nat0 up; ip link set nat1 up;"
        "ip address add 192.0.2.15/24 dev nat0; ip route replace default via 192.0.2.2 dev nat0"
    )


@broken("inventory.address", "no_address")
def no_default_route(new: Newcomer) -> None:
    """The host has no default route, and `ip` is not set (preloaded)."""
    preload(new)
    new.host.run("ip route delete default")


@broken("host.kubelet", "reserved_label", party="reported_join", only_with_kubespray="kubespray renders the flags")
def kubelet_label_reserved(new: Newcomer) -> None:
    """`kubelet_custom_flags` sets a `node-role.kubernetes.io` label (preloaded)."""
    preload(new)
    new.set(kubelet_custom_flags=["--node-labels=node-role.kubernetes.io/worker="])


@broken("host.leftovers", "unit_override", party="reported_join")
def kubeadm_drop_in_left(new: Newcomer) -> None:
    """The drop-in of kubeadm's package still points the kubelet's unit at `/usr/bin/kubelet` (preloaded)."""
    preload(new)
    unit = "[Service]\nExecStart=\nExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS\n"
    new.host.write("/etc/systemd/system/kubelet.service.d/10-kubeadm.conf", unit)


@broken("host.access", "become")
def become_user_not_root(new: Newcomer) -> None:
    """`ansible_become_user` is the ordinary login."""
    new.set(ansible_user=SUDO_USER, ansible_become_user=SUDO_USER)


@broken("network.forwarding", "closed", party="reported_silent")
def forwarding_rejected(new: Newcomer) -> None:
    """The host's firewall rejects all forwarded packets (preloaded)."""
    preload(new)
    new.host.run("iptables -A FORWARD -j REJECT --reject-with icmp-host-prohibited")


@broken("host.runtime", "no_cri", party="reported_join")
def cri_disabled(new: Newcomer) -> None:
    """The host's own containerd has its CRI plugin disabled (preloaded)."""
    preload(new)
    new.host.write("/etc/containerd/config.toml", 'disabled_plugins = ["cri"]\n')
    new.host.run("systemctl restart containerd")


@broken("host.system", "no_kmsg", party="reported_join")
def kmsg_missing(new: Newcomer) -> None:
    """The host has no `/dev/kmsg`, as in an LXC container (preloaded)."""
    preload(new)
    new.host.run("rm /dev/kmsg")
