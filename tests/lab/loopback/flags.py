"""The control plane's flags: those of kubeadm's static pods, moved to loopback."""

from __future__ import annotations

from pathlib import Path


def etcd(directory: Path, client_port: int, peer_port: int) -> dict[str, object]:
    pki = directory / "pki/etcd"
    return {
        "data-dir": directory / "etcd",
        "listen-client-urls": f"https://127.0.0.1:{client_port}",
        "advertise-client-urls": f"https://127.0.0.1:{client_port}",
        "listen-peer-urls": f"http://127.0.0.1:{peer_port}",
        "initial-advertise-peer-urls": f"http://127.0.0.1:{peer_port}",
        "initial-cluster": f"default=http://127.0.0.1:{peer_port}",
        "cert-file": pki / "server.crt",
        "key-file": pki / "server.key",
        "trusted-ca-file": pki / "ca.crt",
        "client-cert-auth": "true",
        "unsafe-no-fsync": "true",
        # The only member elects itself after this many milliseconds.
        "election-timeout": 100,
        "heartbeat-interval": 20,
    }


def api_server(directory: Path, address: str, port: int, etcd_port: int, service_subnet: str) -> dict[str, object]:
    pki = directory / "pki"
    return {
        "bind-address": address,
        "advertise-address": address,
        "secure-port": port,
        # Endpoints may not hold a loopback address.
        "endpoint-reconciler-type": "none",
        "allow-privileged": "true",
        "authorization-mode": "Node,RBAC",
        "enable-admission-plugins": "NodeRestriction",
        "enable-bootstrap-token-auth": "true",
        "client-ca-file": pki / "ca.crt",
        "tls-cert-file": pki / "apiserver.crt",
        "tls-private-key-file": pki / "apiserver.key",
        "etcd-servers": f"https://127.0.0.1:{etcd_port}",
        "etcd-cafile": pki / "etcd/ca.crt",
        "etcd-certfile": pki / "apiserver-etcd-client.crt",
        "etcd-keyfile": pki / "apiserver-etcd-client.key",
        "service-account-issuer": "https://kubernetes.default.svc.cluster.local",
        "service-account-key-file": pki / "sa.pub",
        "service-account-signing-key-file": pki / "sa.key",
        "service-cluster-ip-range": service_subnet,
    }


def controller_manager(directory: Path) -> dict[str, object]:
    pki = directory / "pki"
    return {
        "kubeconfig": directory / "controller-manager.conf",
        "secure-port": 0,
        "controllers": "*,bootstrapsigner,tokencleaner",
        "leader-elect": "true",
        "use-service-account-credentials": "true",
        "cluster-signing-cert-file": pki / "ca.crt",
        "cluster-signing-key-file": pki / "ca.key",
        "root-ca-file": pki / "ca.crt",
        "service-account-private-key-file": pki / "sa.key",
        # It creates this directory, by default under /usr.
        "flex-volume-plugin-dir": directory / "volume-plugins",
        # No kubelet sends heartbeats here, and a Node has to keep the status that a test gave it.
        "node-monitor-grace-period": "24h",
        "node-startup-grace-period": "24h",
        # The default of 20 requests a second is most of its start-up time.
        "kube-api-qps": 1000,
        "kube-api-burst": 1000,
    }


def scheduler_configuration(directory: Path) -> dict[str, object]:
    """The default plugins. Only its waits are shorter."""
    return {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": str(directory / "super-admin.conf"), "qps": 1000, "burst": 1000},
        "leaderElection": {"leaderElect": False},
        "podMaxBackoffSeconds": 1,
    }
