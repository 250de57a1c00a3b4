"""The loopback cluster behaves as a kubeadm cluster does, in the ways that other tests rely on."""

import base64
import signal
import socket
import subprocess
import sys

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.lab.loopback.api import ApiError
from tests.lab.loopback.cluster import Cluster
from tests.lab.process import wait_until
from tests.lab.state import CHECKOUT

CLUSTER_INFO = "/api/v1/namespaces/kube-public/configmaps/cluster-info"
CSRS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"


def secret_of(token):
    return f"/api/v1/namespaces/kube-system/secrets/bootstrap-token-{token[:6]}"


def test_has_kubeadms_objects(cluster):
    names = cluster.kubectl("get", "configmaps,daemonsets", "-n", "kube-system", "-o", "name").split()
    assert {"configmap/kubeadm-config", "configmap/kubelet-config", "daemonset.apps/kube-proxy"} <= set(names)


def test_cluster_info_is_public_and_signed(cluster):
    token = cluster.create_token()
    data = cluster.client().get(CLUSTER_INFO)["data"]
    assert f"jws-kubeconfig-{token[:6]}" in data
    assert f"server: {cluster.server}" in data["kubeconfig"]


def test_a_token_gets_a_node_certificate(cluster):
    subject = x509.Name.from_rfc4514_string("CN=system:node:joining,O=system:nodes")
    key = ec.generate_private_key(ec.SECP256R1())
    request = x509.CertificateSigningRequestBuilder().subject_name(subject).sign(key, hashes.SHA256())
    spec = {
        "request": base64.b64encode(request.public_bytes(serialization.Encoding.PEM)).decode(),
        "signerName": "kubernetes.io/kube-apiserver-client-kubelet",
        "usages": ["digital signature", "client auth"],
    }
    node = cluster.client(cluster.create_token())

    node.request("POST", CSRS, {"metadata": {"name": "joining"}, "spec": spec})
    wait_until(lambda: "certificate" in node.get(f"{CSRS}/joining")["status"], "a certificate")

    issued = cluster.api.request("GET", f"{CSRS}/joining")["status"]["certificate"]
    cluster.api.request("DELETE", f"{CSRS}/joining")
    assert x509.load_pem_x509_certificate(base64.b64decode(issued)).subject == subject


def test_an_expired_token_is_refused_and_cleaned_up(cluster):
    token = cluster.expired_token()
    with pytest.raises(ApiError, match="401"):
        cluster.client(token).get(CSRS)
    assert not cluster.api.answers(secret_of(token))


def test_a_snapshot_shows_changes_only(cluster):
    cluster.register_node("snapshot", ready=False)
    before = cluster.snapshot()
    assert cluster.snapshot() == before

    cluster.register_node("snapshot", ready=True)
    after = cluster.snapshot()
    conditions = cluster.api.get("/api/v1/nodes/snapshot")["status"]["conditions"]
    cluster.delete_node("snapshot")
    assert after["nodes//snapshot"] != before["nodes//snapshot"]
    assert [(condition["type"], condition["status"]) for condition in conditions] == [("Ready", "True")]


def test_servers_restart_with_other_flags_and_come_back(cluster):
    with cluster.controller_manager_with("--controllers=*,bootstrapsigner"):
        assert cluster.api.answers(secret_of(cluster.expired_token()))
    with cluster.api_server_with("--anonymous-auth=false"), pytest.raises(ApiError, match="401"):
        cluster.client().get(CLUSTER_INFO)

    token = cluster.create_token()
    assert f"jws-kubeconfig-{token[:6]}" in cluster.client().get(CLUSTER_INFO)["data"]


def test_a_second_cluster_on_ipv6_with_an_audit_log(cluster):
    with Cluster(address="::1", audit=True) as second:
        before = second.audit.requests_by_agent()
        second.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "second"}}])

        assert second.server.startswith("https://[::1]:")
        assert (second.audit.requests_by_agent() - before)["kubectl"] > 0
        assert second.api.answers("/api/v1/namespaces/second")
        assert not cluster.api.answers("/api/v1/namespaces/second")

        second.stop_api_server()
        with pytest.raises(ConnectionRefusedError):
            second.api.get("/version")
    assert not second.directory.exists()


def test_a_server_dies_with_its_parent(tmp_path):
    program = tmp_path / "server"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        program.write_text(
            f"#!{sys.executable}\nimport socket\nsocket.create_connection({listener.getsockname()}).recv(1)\n"
        )
        program.chmod(0o755)
        script = (
            "import pathlib, sys; from tests.lab.loopback.process import Server;"
            "program = pathlib.Path(sys.argv[1]); Server(program, {}, program.with_suffix('.log')).start(); input()"
        )
        with subprocess.Popen([sys.executable, "-c", script, program], cwd=CHECKOUT, stdin=subprocess.PIPE) as parent:
            connection = listener.accept()[0]
            parent.send_signal(signal.SIGKILL)
    with connection:
        connection.settimeout(10)
        assert connection.recv(1) == b""
