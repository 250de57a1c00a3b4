"""The same questions and the same faults, on both transports."""

import json
import ssl
import tempfile
from contextlib import ExitStack

import pytest
import yaml

from ansible_collections.scaleguard.kube.plugins.module_utils._kube import api as api_module
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.api import ApiError
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.client import through_client
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.kubectl import through_kubectl
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.state import ClusterQuestion, read_cluster
from tests.lab.artifacts.scripted import Answer, Raw, Scripted
from tests.lab.loopback.process import reserved_port


@pytest.fixture(params=["kubectl", "client"])
def connect(request, cluster, tmp_path):
    """Opens the transport with admin.conf, with another server or user if one is given."""
    with ExitStack() as stack:

        def opened(server=None, user=None, timeout=30):
            config = yaml.safe_load(cluster.admin_conf.read_text())
            config["clusters"][0]["cluster"]["server"] = server or cluster.server
            config["users"][0]["user"] = user or config["users"][0]["user"]
            path = tmp_path / "kubeconfig"
            path.write_text(yaml.safe_dump(config))
            if request.param == "client":
                return stack.enter_context(through_client(str(path), "", timeout))
            api = stack.enter_context(through_kubectl(str(cluster.bin / "kubectl"), str(path), 30))
            api.timeout = timeout
            return api

        yield opened


@pytest.fixture
def api_certificate(cluster):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cluster.directory / "pki/apiserver.crt", cluster.directory / "pki/apiserver.key")
    return context


def cause_of(work):
    with pytest.raises(ApiError) as raised:
        work()
    return raised.value.cause


def test_lists_are_read_page_by_page(connect, cluster, monkeypatch):
    monkeypatch.setattr(api_module, "_PAGE", 7)
    path = "/apis/rbac.authorization.k8s.io/v1/clusterroles"
    pages = list(connect().pages(path))
    assert len(pages) > 2
    assert [item["metadata"] for page in pages for item in page["items"]] == [
        item["metadata"] for item in cluster.api.get(path)["items"]
    ]


def test_the_digest_describes_the_cluster(connect, cluster):
    digest = read_cluster(connect(), ClusterQuestion())
    assert (digest.unread, digest.api_servers, digest.denied) == ({}, ("1.34.3",), ())
    assert (digest.cluster_info.server, digest.cluster_info.ca) == (cluster.server, cluster.ca_file.read_text())
    assert "kube-system/kube-proxy" in map(str, digest.daemonsets)


def test_what_is_forbidden_is_unread_and_the_rest_is_read(connect, cluster):
    token = cluster.create_token()
    cluster.kubectl(
        "create", "clusterrolebinding", token[:6], "--clusterrole=view", f"--user=system:bootstrap:{token[:6]}"
    )
    digest = read_cluster(connect(user={"token": token}), ClusterQuestion())
    assert {digest.unread[part].cause for part in ("nodes", "denied", "signatures")} == {"forbidden"}
    assert digest.cluster_info.server == cluster.server


def test_wrong_credentials(connect):
    assert cause_of(lambda: connect(user={"token": "wrong"}).get("/api")) == "unauthorized"


def test_a_server_that_is_down(connect):
    with reserved_port() as port:
        assert cause_of(lambda: connect(f"https://127.0.0.1:{port}").get("/api")) == "unreachable"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Raw(), "timeout"),
        (Raw([b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"]), "timeout"),
        (Answer(200, b"<html>Log in</html>"), "not_an_api"),
        (Answer(200, b" " * 2000), "too_large"),
        (Answer(429, b"{}"), "rate_limited"),
        (Answer(500, b'{"message": "etcd is down"}'), "server_error"),
    ],
)
def test_a_server_that_misbehaves(connect, api_certificate, monkeypatch, answer, cause):
    monkeypatch.setattr(api_module, "MAX_REPLY", 1000)
    with Scripted(lambda request: answer, api_certificate) as server:
        api = connect(server.url, timeout=1 if cause == "timeout" else 30)
        assert cause_of(lambda: api.get("/api")) == cause


def test_a_passing_refusal_is_retried(connect, api_certificate):
    answers = iter([Answer(429, b"{}"), Answer(200, b'{"kind": "APIVersions"}')])
    with Scripted(lambda request: next(answers), api_certificate) as server:
        assert connect(server.url).get("/api") == {"kind": "APIVersions"}


def test_the_clock_is_the_servers(connect, api_certificate):
    reply = b"HTTP/1.1 200 OK\r\nDate: Sat, 01 Jan 2000 00:00:00 GMT\r\nContent-Length: 2\r\n\r\n{}"
    with Scripted(lambda request: Raw([reply], hang_up=True), api_certificate) as server:
        assert connect(server.url).now() == pytest.approx(946684800, abs=3600)


def test_no_copy_of_the_key_and_no_socket_stays_behind(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with through_client(str(cluster.admin_conf), "", 30) as api:
        api.get("/api")
        assert list(tmp_path.iterdir())
    with through_kubectl(str(cluster.bin / "kubectl"), str(cluster.admin_conf), 30) as api:
        api.get("/api")
    assert list(tmp_path.iterdir()) == []


def test_a_long_tmpdir_holds_the_socket_for_its_owner_alone(cluster, tmp_path, monkeypatch):
    directory = tmp_path / ("d" * 130)
    directory.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(directory))
    monkeypatch.chdir(cluster.admin_conf.parent)
    with through_kubectl(str(cluster.bin / "kubectl"), cluster.admin_conf.name, 30) as api:
        assert api.get("/api")["kind"] == "APIVersions"
        (socket,) = directory.glob("*/api")
        assert socket.is_socket()
        assert (socket.parent.stat().st_mode & 0o777, socket.stat().st_mode & 0o077) == (0o700, 0)
    assert list(directory.iterdir()) == []


def test_an_exec_plugin_logs_in(cluster, tmp_path):
    version = "client.authentication.k8s.io/v1"
    credential = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": cluster.create_token()}}
    config = yaml.safe_load(cluster.admin_conf.read_text())
    config["users"][0]["user"] = {"exec": {"apiVersion": version, "command": "echo", "args": [json.dumps(credential)]}}
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    with through_client(str(tmp_path / "config"), config["current-context"], 30) as api:
        assert api.get("/api")["kind"] == "APIVersions"


@pytest.mark.parametrize(
    ("text", "context", "says"),
    [
        ("users:\n- token: PLANTED: [", "", "is not a valid kubeconfig (line 2)"),
        ("", "", "cannot be used"),
        ("- PLANTED", "", "kubeconfig"),
        (None, "staging", "staging"),
    ],
)
def test_a_bad_kubeconfig_is_named_and_never_quoted(cluster, tmp_path, text, context, says):
    path = tmp_path / "config"
    path.write_text(cluster.admin_conf.read_text() if text is None else text)
    with pytest.raises(ApiError) as raised, through_client(str(path), context, 30):
        pass
    assert raised.value.cause == "bad_kubeconfig"
    assert says in raised.value.message
    assert "PLANTED" not in raised.value.message
