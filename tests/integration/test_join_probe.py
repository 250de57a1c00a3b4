"""network.api, network.discovery and token.login, against a real API server and what can stand in its way."""

import ssl
import subprocess

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._checks import network
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.tokens import ClusterInfo, parse_token
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.join.api_probes import plan_api_probes
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.join.model import Endpoint, Join
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.join.probe import (
    ApiProbe,
    ApiResult,
    JoinQuestion,
    probe_join,
)
from tests.lab.artifacts.scripted import Answer, Scripted, black_hole
from tests.lab.loopback.process import reserved_port

ROLE_BINDING = "/apis/rbac.authorization.k8s.io/v1/namespaces/kube-public/rolebindings"
NAME = "kubeadm:bootstrap-signer-clusterinfo"


def at(address):
    host, _colon, port = address.rpartition(":")
    return Endpoint(host, int(port), "the test")


@pytest.fixture
def walk(cluster):
    def run(join, server=None, token="", timeout=30):
        info = ClusterInfo(server or cluster.server, cluster.ca_file.read_text())
        api_probes = plan_api_probes(join, info, parse_token(token))
        seen = probe_join(JoinQuestion(info.ca, api_probes), timeout)
        findings = [
            *network.api(join, api_probes, seen),
            *network.discovery(join, api_probes, seen),
            *network.login(api_probes, seen),
        ]
        return {(each.check, each.status.value, each.cause) for each in findings if each.status.value != "pass"}

    return run


def failed_by(cause):
    return {("network.api", "fail", cause), ("network.discovery", "unknown", "blocked")}


def test_refused_dropped_and_wrong_name_are_told_apart(cluster, walk):
    assert walk(Join(discovery=at(cluster.endpoint)), token=cluster.create_token()) == set()
    with reserved_port() as port:
        assert walk(Join(discovery=at(f"127.0.0.1:{port}"))) == failed_by("refused")
    with black_hole() as hole:
        assert walk(Join(discovery=at(hole)), server=f"https://{hole}", timeout=1) == failed_by("timeout")
    other_name = Endpoint("lb.example", cluster.port, "the test", address=cluster.address)
    assert walk(Join(discovery=other_name)) == failed_by("wrong_name")


def test_the_token_never_goes_to_a_server_of_another_ca(cluster, walk):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cluster.directory / "pki/etcd/server.crt", cluster.directory / "pki/etcd/server.key")
    with Scripted(lambda request: Answer(), context) as stranger:
        found = walk(Join(discovery=at(cluster.endpoint)), stranger.url, cluster.create_token())
    assert found == {("network.api", "fail", "wrong_ca"), ("token.login", "unknown", "blocked")}
    assert stranger.requests == []


def test_behind_the_local_proxy_one_control_plane_is_enough(cluster, walk):
    with reserved_port() as port:
        down = at(f"127.0.0.1:{port}")
        assert walk(Join(proxied=(at(cluster.endpoint), down))) == {("network.api", "warn", "refused")}
        assert walk(Join(proxied=(down,))) == {("network.api", "fail", "refused")}
        assert walk(Join(discovery=down, proxied=(down, at(cluster.endpoint)))) == failed_by("refused")


def test_a_port_that_is_closed_at_every_control_plane_is_one_fault(cluster):
    def roots(*addresses):
        join = Join(discovery=at(addresses[0]), proxied=tuple(map(at, addresses)))
        info = ClusterInfo(f"https://{addresses[0]}", cluster.ca_file.read_text())
        api_probes = plan_api_probes(join, info, None)
        seen = probe_join(JoinQuestion(info.ca, api_probes), 30)
        findings = (*network.api(join, api_probes, seen), *network.discovery(join, api_probes, seen))
        return {each.root for each in findings if each.root}

    with reserved_port() as port, reserved_port() as other:
        closed = f"127.0.0.1:{port}", f"localhost:{port}"
        assert roots(*closed) == {f"no verified connection to port {port} of any API address (refused)"}
        assert len(roots(*closed, cluster.endpoint)) == 2
        assert len(roots(closed[0], f"localhost:{other}")) == 2


def test_a_closed_cluster_info_matters_only_to_token_discovery(cluster, walk):
    binding = cluster.api.get(f"{ROLE_BINDING}/{NAME}")
    cluster.api.request("DELETE", f"{ROLE_BINDING}/{NAME}")
    try:
        assert walk(Join()) == {("network.discovery", "fail", "forbidden")}
        assert walk(Join(file_discovery=True)) == {("network.discovery", "skip", "file_discovery")}
    finally:
        cluster.api.request("POST", ROLE_BINDING, {**binding, "metadata": {"name": NAME}})


@pytest.mark.parametrize(
    ("join", "status", "expected"),
    [
        (Join(file_discovery=True, has_file_discovery=True), 401, "kube_api_anonymous_auth: true"),
        (Join(has_file_discovery=True), 403, "set remove_anonymous_access: true"),
        (Join(), 403, "restore its RoleBinding"),
    ],
)
def test_what_is_offered_for_a_refused_discovery(join, status, expected):
    probes = plan_api_probes(join, ClusterInfo("https://10.0.0.1:6443", "ca"), None)
    (finding,) = network.discovery(join, probes, [ApiResult(discovery_status=status)])
    assert finding.status.blocks
    assert expected in finding.fix.partition(";")[0]


def test_an_intermediate_ca_is_trusted_as_kubeadm_trusts_it(cluster, tmp_path):
    def issue(name, issuer, *extensions):
        files = ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.crt"]
        signer = ["-CA", issuer.with_suffix(".crt"), "-CAkey", issuer.with_suffix(".key")]
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
        subprocess.run([*command, *files, *signer, *extensions], check=True, capture_output=True)
        return tmp_path / name

    intermediate = issue("intermediate", cluster.ca_file)
    leaf = issue("leaf", intermediate, "-addext", "subjectAltName=IP:127.0.0.1")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(leaf.with_suffix(".crt"), leaf.with_suffix(".key"))
    with Scripted(lambda request: Answer(), context) as server:
        question = JoinQuestion(intermediate.with_suffix(".crt").read_text(), (ApiProbe(at(server.address)),))
        assert [each.cause for each in probe_join(question, 30)] == [""]
