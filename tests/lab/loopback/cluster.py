"""A real kubeadm control plane on loopback, without root and without kubelets."""

from __future__ import annotations

import json
import secrets
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path

from tests.lab import conda
from tests.lab.loopback import flags
from tests.lab.loopback.api import Api, Object
from tests.lab.loopback.audit import AuditLog
from tests.lab.loopback.kubeadm import VERSION, Kubeadm
from tests.lab.loopback.process import Server, reserved_port
from tests.lab.loopback.snapshot import snapshot
from tests.lab.process import wait_until
from tests.lab.state import state_dir

_SECRETS = "/api/v1/namespaces/kube-system/secrets"
_CLUSTER_INFO = "/api/v1/namespaces/kube-public/configmaps/cluster-info"
_LEADER_LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-controller-manager"


def programs() -> Path:
    """The directory of etcd, kubeadm, kubectl and the Kubernetes servers."""
    packages = (f"kubernetes-{part}={VERSION}" for part in ("server", "node", "client"))
    return conda.environment("etcd=3.4.16", *packages) / "bin"


class Cluster:
    """A context manager. Each instance has its own CA, ports and data, so several can run at once."""

    version = VERSION

    def __init__(self, *, address: str = "127.0.0.1", audit: bool = False) -> None:
        self.address = address
        self.ipv6 = ":" in address
        self.service_subnet = "fd00:10:96::/112" if self.ipv6 else "10.96.0.0/12"
        self.bin = programs()
        self._audited = audit

    def __enter__(self) -> Cluster:
        with ExitStack() as stack:
            self._start(stack)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _start(self, stack: ExitStack) -> None:
        self.directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="loopback-", dir=state_dir())))
        self.port = stack.enter_context(reserved_port(self.address))
        self.endpoint = f"[{self.address}]:{self.port}" if self.ipv6 else f"{self.address}:{self.port}"
        self.server = f"https://{self.endpoint}"
        self.ca_file = self.directory / "pki/ca.crt"
        self.admin_conf = self.directory / "admin.conf"

        kubeadm = Kubeadm(self.bin, self.directory)
        kubeadm.write_credentials(self.address, self.endpoint, self.service_subnet)
        self.api = Api(self.endpoint, self.ca_file, certificate=self.directory / "super-admin.pem")

        def server(name: str, usual_flags: Mapping[str, object]) -> Server:
            created = Server(self.bin / name, usual_flags, self.directory / f"{name}.log")
            stack.callback(created.stop)
            return created

        etcd_port, peer_port = stack.enter_context(reserved_port()), stack.enter_context(reserved_port())
        self.etcd_url = f"https://127.0.0.1:{etcd_port}"
        api_flags = flags.api_server(self.directory, self.address, self.port, etcd_port, self.service_subnet)
        if self._audited:
            self.audit = AuditLog(self.directory)
            api_flags |= self.audit.flags
        etcd = server("etcd", flags.etcd(self.directory, etcd_port, peer_port))
        self._api_server = server("kube-apiserver", api_flags)
        self._controller_manager = server("kube-controller-manager", flags.controller_manager(self.directory))

        etcd.start()
        etcd.wait_until(lambda: "serving client requests" in etcd.log.read_text())
        self.start_api_server()
        self._controller_manager.start()
        self._bind_admins()
        kubeadm.populate()
        self._controller_manager.wait_until(lambda: "jws-kubeconfig-" in str(self.api.get(_CLUSTER_INFO)["data"]))

    def _bind_admins(self) -> None:
        # kubeadm creates this binding only when admin.conf is under /etc/kubernetes.
        name = "kubeadm:cluster-admins"
        binding = {
            "metadata": {"name": name},
            "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "Group", "name": name}],
        }
        self.api.request("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", binding)

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        """Run kubectl with admin.conf, and return what it printed."""
        result = subprocess.run(
            [self.bin / "kubectl", *arguments],
            env={"KUBECONFIG": str(self.admin_conf), "HOME": str(self.directory)},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        if result.returncode:
            raise RuntimeError(f"kubectl {' '.join(arguments)} failed:\n{result.stderr}")
        return result.stdout

    def apply(self, objects: Sequence[Object]) -> None:
        manifest = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        self.kubectl("apply", "--server-side", "--force-conflicts", "--filename=-", stdin=manifest)

    def client(self, token: str | None = None) -> Api:
        """A client that logs in with `token`, or an anonymous one."""
        return Api(self.endpoint, self.ca_file, token=token)

    def snapshot(self) -> dict[str, str]:
        return snapshot(self.api)

    def create_token(
        self,
        ttl: timedelta | None = timedelta(hours=24),
        usages: Sequence[str] = ("authentication", "signing"),
        groups: Sequence[str] = ("system:bootstrappers:kubeadm:default-node-token",),
    ) -> str:
        """A bootstrap token, "id.secret", ready for use. With `ttl=None` it never expires."""
        token_id, secret = secrets.token_hex(3), secrets.token_hex(8)
        token = f"{token_id}.{secret}"
        data = {"token-id": token_id, "token-secret": secret, **{f"usage-bootstrap-{use}": "true" for use in usages}}
        if groups:
            data["auth-extra-groups"] = ",".join(groups)
        if ttl is not None:
            data["expiration"] = _timestamp(ttl)
        name = f"bootstrap-token-{token_id}"
        body = {"metadata": {"name": name}, "type": "bootstrap.kubernetes.io/token", "stringData": data}
        self.api.request("POST", _SECRETS, body)

        if ttl is not None and ttl <= timedelta(0):
            if self._runs("tokencleaner"):
                wait_until(lambda: not self.api.answers(f"{_SECRETS}/{name}"), f"the deletion of {name}")
        elif "signing" in usages and self._runs("bootstrapsigner"):
            wait_until(lambda: f"jws-kubeconfig-{token_id}" in self.api.get(_CLUSTER_INFO)["data"], "a signature")
        return token

    def expired_token(self) -> str:
        """A token that expired an hour ago. As in any cluster, its Secret stays only while no tokencleaner runs."""
        return self.create_token(ttl=timedelta(hours=-1))

    def register_node(
        self,
        name: str,
        *,
        ready: bool = True,
        labels: Mapping[str, str] | None = None,
        status: Object | None = None,
    ) -> None:
        """Create a Node, or update it, as its kubelet would. Keys of `status` replace the default ones."""
        condition = {
            "type": "Ready",
            "status": str(ready),
            "reason": "KubeletReady" if ready else "KubeletNotReady",
            "lastHeartbeatTime": _timestamp(),
            "lastTransitionTime": _timestamp(),
        }
        info = {"kubeletVersion": f"v{VERSION}", "operatingSystem": "linux", "architecture": "amd64"}
        node = {
            "metadata": {
                "name": name,
                "labels": {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", **(labels or {})},
            },
            "status": {"conditions": [condition], "nodeInfo": info, **(status or {})},
        }
        if self.api.answers(f"/api/v1/nodes/{name}"):
            self.api.request("PATCH", f"/api/v1/nodes/{name}/status", node)
        else:
            self.api.request("POST", "/api/v1/nodes", node)

    def delete_node(self, name: str) -> None:
        self.api.request("DELETE", f"/api/v1/nodes/{name}")

    @contextmanager
    def scheduler(self) -> Iterator[None]:
        """A real kube-scheduler, for the block."""
        config = self.directory / "scheduler.json"
        config.write_text(json.dumps(flags.scheduler_configuration(self.directory)))
        usual = {"config": config, "secure-port": 0, "v": 1}
        server = Server(self.bin / "kube-scheduler", usual, self.directory / "kube-scheduler.log")
        server.log.write_text("")
        server.start()
        try:
            server.wait_until(lambda: "Starting Kubernetes Scheduler" in server.log.read_text())
            yield
        finally:
            server.stop()

    def stop_api_server(self) -> None:
        self._api_server.stop()

    def start_api_server(self, *overrides: str) -> None:
        """Start or restart it, with flags such as "--anonymous-auth=false" over the usual ones."""
        self._api_server.start(*overrides)
        self._api_server.wait_until(lambda: self.api.answers("/readyz"))

    def stop_controller_manager(self) -> None:
        """Kill it. Its lease stays behind, and goes stale after 15 seconds."""
        self._controller_manager.stop()

    def start_controller_manager(self, *overrides: str) -> None:
        """Start or restart it, with flags such as "--controllers=*,tokencleaner" over the usual ones."""
        self._controller_manager.stop()
        # The new process would wait for the old one's lease to run out.
        if self.api.answers(_LEADER_LEASE):
            self.api.request("DELETE", _LEADER_LEASE)
        self._controller_manager.start(*overrides)
        if self._controller_manager.flags["leader-elect"] == "true":
            self._controller_manager.wait_until(lambda: self.api.answers(_LEADER_LEASE))

    @contextmanager
    def api_server_with(self, *overrides: str) -> Iterator[None]:
        with self._restoring(api_server=True):
            self.start_api_server(*overrides)
            self.start_controller_manager()
            yield

    @contextmanager
    def controller_manager_stopped(self) -> Iterator[None]:
        with self._restoring(api_server=False):
            self.stop_controller_manager()
            yield

    @contextmanager
    def controller_manager_with(self, *overrides: str) -> Iterator[None]:
        with self._restoring(api_server=False):
            self.start_controller_manager(*overrides)
            yield

    @contextmanager
    def _restoring(self, *, api_server: bool) -> Iterator[None]:
        try:
            yield
        finally:
            if api_server:
                self.start_api_server()
            # Also after the API server alone: the controller manager exits when it cannot renew its lease for 10 s.
            self.start_controller_manager()

    def _runs(self, controller: str) -> bool:
        manager = self._controller_manager
        return manager.running and controller in str(manager.flags["controllers"]).split(",")


def _timestamp(offset: timedelta = timedelta(0)) -> str:
    return (datetime.now(timezone.utc) + offset).strftime("%Y-%m-%dT%H:%M:%SZ")
