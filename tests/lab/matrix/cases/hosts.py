"""Hosts that are not fit to become a node."""

import yaml

from tests.lab.hosts import SUDO_USER, mirror, network
from tests.lab.matrix.case import broken, odd
from tests.lab.matrix.cases.preloading import preload
from tests.lab.matrix.newcomer import Newcomer


@broken("host.access", "login")
def ssh_key_refused(new: Newcomer) -> None:
    """The host does not know the operator's SSH key."""
    new.host.write("/etc/ssh/authorized_keys", "")


@broken("host.access", "become")
def sudo_wants_password(new: Newcomer) -> None:
    """sudo asks for a password."""
    new.host.write("/etc/sudoers.d/lab", f"{SUDO_USER} ALL=(ALL) ALL\n")
    new.set(ansible_user=SUDO_USER)


@broken("host.system", "distribution", only_with_kubespray="the list of distributions is kubespray's")
def distribution_unsupported(new: Newcomer) -> None:
    """The host says that it runs Gentoo."""
    new.host.run("rm /etc/debian_version /etc/os-release")
    new.host.write("/etc/os-release", 'NAME=Gentoo\nID=gentoo\nVERSION_ID="2.17"\n')
    new.host.write("/etc/gentoo-release", "Gentoo Base System release 2.17\n")


@broken("host.system", "memory", only_with_kubespray="the minimum is kubespray's")
def memory_small(new: Newcomer) -> None:
    """The host's `/proc/meminfo` shows 512 MB."""
    new.host.run("sed 's/^MemTotal:.*/MemTotal: 524288 kB/' /proc/meminfo > /run/lab/meminfo")
    new.host.run("mount --bind /run/lab/meminfo /proc/meminfo")


@broken("host.packages", "refused", only_with_kubespray="the list of packages is kubespray's")
def repository_down(new: Newcomer) -> None:
    """conntrack must be installed, and the apt repository refuses connections."""
    new.host.run("dpkg --remove --force-depends conntrack")
    new.host.write("/etc/apt/sources.list", f"deb http://{mirror.NAME}:81/debian bookworm main\n")


@broken("host.dns", "no_server")
def resolver_empty(new: Newcomer) -> None:
    """`/etc/resolv.conf` names no server."""
    new.host.write("/etc/resolv.conf", "search lab\n")
    new.set(dns_mode="coredns")  # kubespray's default, which the stand-in lacks


@broken("host.storage", "no_space")
def disk_full(new: Newcomer) -> None:
    """The download directory has 2 MB free."""
    new.host.run("mount --mkdir -t tmpfs -o size=2m tmpfs /tmp/releases")


@broken("host.ports", "in_use", party="join")
def kubelet_port_taken(new: Newcomer) -> None:
    """Another program listens on the kubelet's port (preloaded)."""
    preload(new)
    new.host.run("systemd-run --unit=squatter --service-type=exec python3 -m http.server 10250")
    new.host.run("until ss -Hltn sport 10250 | grep -q .; do sleep 0.2; done")


@broken("host.leftovers", "other_cluster")
def other_clusters_node(new: Newcomer) -> None:
    """The host keeps a `kubelet.conf` and CA from another cluster (preloaded)."""
    preload(new)
    new.host.run(
        "mkdir -p /etc/kubernetes/ssl; cd /etc/kubernetes/ssl; ln -s ssl ../pki;"
        "new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes';"
        "$new -subj /CN=kubernetes -keyout /run/ca.key -out ca.crt;"
        f"$new -subj /O=system:nodes/CN=system:node:{new.name} -CA ca.crt -CAkey /run/ca.key -keyout k -out c;"
        "mkdir -p /var/lib/kubelet/pki; cat c k > /var/lib/kubelet/pki/kubelet-client-current.pem; rm c k"
    )
    authority = new.host.run("base64 -w0 /etc/kubernetes/ssl/ca.crt").stdout
    pem = "/var/lib/kubelet/pki/kubelet-client-current.pem"
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [
            {"name": "old", "cluster": {"certificate-authority-data": authority, "server": "https://localhost:6443"}}
        ],
        "users": [{"name": "old", "user": {"client-certificate": pem, "client-key": pem}}],
        "contexts": [{"name": "old", "context": {"cluster": "old", "user": "old"}}],
        "current-context": "old",
    }
    new.host.write("/etc/kubernetes/kubelet.conf", yaml.safe_dump(kubeconfig))


@broken("network.forwarding", "closed")
def docker_running(new: Newcomer) -> None:
    """Docker runs on the host. scale.yml removes it but not its policy to drop, and the pod network adds no rule."""
    new.host.write("/etc/apt/sources.list", mirror.APT_SOURCE)
    new.host.write("/etc/docker/daemon.json", '{"oom-score-adjust": 0}')
    new.host.write("/etc/systemd/system/service.d/limits.conf", "[Service]\nLimitNOFILE=16384\nOOMScoreAdjust=0\n")
    new.host.run("apt-get update; apt-get install --yes --no-install-recommends docker.io; docker info")


@odd("host.leftovers", "runtime_removed", host="tuned", party="tuned")
def docker_running_and_open(new: Newcomer) -> None:
    """Docker runs on the host, and its chain `DOCKER-USER` accepts the pod subnet."""
    docker_running.set_up(new)
    new.host.run(f"iptables -I DOCKER-USER -s {network.POD_NETWORK} -j ACCEPT")


@odd(host="used", party="used")
def package_from_repository(new: Newcomer) -> None:
    """conntrack must be installed, and the apt repository has it."""
    new.host.write("/etc/apt/sources.list", mirror.APT_SOURCE)
    new.host.run("dpkg --purge --force-depends conntrack; apt-get update")


@odd(host="used", party="used")
def resolver_rewritten(new: Newcomer) -> None:
    """`resolvconf_mode` is `host_resolvconf`, so that scale.yml puts the cluster's DNS first on the host."""
    new.set(resolvconf_mode="host_resolvconf", upstream_dns_servers=[new.lab.host("mirror").address])
