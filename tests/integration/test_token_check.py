"""The token checks against a real API server and controller manager."""

import json
import sys
from datetime import timedelta

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.canary import Canary, new_token, set_canary
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.client import through_client
from ansible_collections.scaleguard.kube.plugins.modules.token_check import judge
from tests.lab.playbook import run_playbook

BINDINGS = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"
SECRETS = "/api/v1/namespaces/kube-system/secrets"
LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-controller-manager"


@pytest.fixture
def problems(cluster):
    def run(token, **options):
        usual = {"kubeconfig": None, "kubectl": str(cluster.bin / "kubectl"), "admin_conf": str(cluster.admin_conf)}
        usual |= {"timeout": "30s", "min_lifetime": "30m", "file_discovery": False}
        findings = judge({**usual, "token": token, **options})
        return {(each.check, each.cause) for each in findings if each.status.blocks and each.cause != "blocked"}

    return run


@pytest.mark.parametrize(
    ("made_with", "expected"),
    [
        ({}, set()),
        ({"ttl": None}, set()),
        ({"ttl": timedelta(minutes=29)}, {("token.lifetime", "expires_soon")}),
        ({"ttl": timedelta(hours=-1)}, {("token.secret", "not_found")}),
        ({"usages": ["signing"]}, {("token.secret", "usage")}),
        ({"usages": ["authentication"]}, {("token.secret", "usage")}),
        ({"groups": []}, {("token.secret", "group")}),
        ({"groups": ["system:bootstrappers:kubeadm:default-node-token", "admins"]}, {("token.secret", "group")}),
    ],
)
def test_tokens(cluster, problems, made_with, expected):
    assert problems(cluster.create_token(**made_with)) == expected


def test_it_must_be_this_token_and_not_any(cluster, problems):
    valid = cluster.create_token()
    assert problems(f"{valid[:6]}.0123456789abcdef") == {("token.secret", "mismatch")}
    assert problems(valid.upper()) == {("token.format", "malformed")}
    assert problems(f"{valid}\n") == set()


def test_file_discovery_needs_no_signature(cluster, problems):
    assert problems(cluster.create_token(usages=["authentication"]), file_discovery=True) == set()


def test_with_neither_signer_nor_cleaner(cluster, problems):
    with cluster.controller_manager_with("--controllers=*"):
        unsigned, expired = cluster.create_token(), cluster.expired_token()
        assert ("token.signature", "missing") in problems(unsigned)
        assert ("token.lifetime", "expired") in problems(expired)
        cluster.api.request("PATCH", f"{SECRETS}/bootstrap-token-{expired[:6]}", {"stringData": {"expiration": "soon"}})
        assert ("token.lifetime", "expired") in problems(expired)

        labels = {"metadata": {"labels": {"scaleguard.kube/canary": "true"}}}
        for token in (unsigned, expired):
            cluster.api.request("PATCH", f"{SECRETS}/bootstrap-token-{token[:6]}", labels)
        with through_client(str(cluster.admin_conf), "", 1) as api:
            assert set_canary(api, Canary(new_token(), present=True)).failure is None
        # The next canary removes what a killed run left, but not the canary of a run in progress.
        assert not cluster.api.answers(f"{SECRETS}/bootstrap-token-{expired[:6]}")
        assert cluster.api.answers(f"{SECRETS}/bootstrap-token-{unsigned[:6]}")
        cluster.kubectl("delete", "secrets", "--namespace=kube-system", "--selector=scaleguard.kube/canary")


def test_a_controller_manager_that_is_down(cluster, problems):
    with cluster.controller_manager_stopped():
        cluster.api.request("PATCH", LEASE, {"spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}})
        assert problems(None) == {("token.signer", "down")}


def test_rights_are_asked_for_and_not_looked_up_by_name(cluster, problems):
    name = "kubeadm:node-autoapprove-bootstrap"
    binding = cluster.api.get(f"{BINDINGS}/{name}")
    cluster.api.request("DELETE", f"{BINDINGS}/{name}")
    try:
        assert problems(None) == {("token.rights", "denied")}
    finally:
        cluster.api.request("POST", BINDINGS, {**binding, "metadata": {"name": "renamed"}})
    assert problems(None) == set()
    cluster.api.request("DELETE", f"{BINDINGS}/renamed")
    cluster.api.request("POST", BINDINGS, {**binding, "metadata": {"name": name}})


def test_a_server_that_takes_no_bootstrap_tokens(cluster, problems):
    token = cluster.create_token()
    with cluster.api_server_with("--enable-bootstrap-token-auth=false"):
        assert problems(token) == {("token.login", "refused")}


def test_the_modules_work_alone_in_a_playbook(cluster, tmp_path):
    token = cluster.create_token(ttl=timedelta(minutes=28))
    kubectl = {"kubectl": str(cluster.bin / "kubectl"), "admin_conf": str(cluster.admin_conf)}
    client = {"kubeconfig": str(cluster.admin_conf)}
    calls = {
        "short": ("token_check", {"token": "{{ token }}", **kubectl}),
        "enough": ("token_check", {"token": "{{ token }}", "min_lifetime": 90, **client}),
        "misspelt": ("token_check", {"token": "{{ token }}", "min_lifetme": 90}),
        "newer": ("version_check", {"kube_version": "v1.35.0", "fail_on_findings": False, **kubectl}),
        "offline": ("version_check", {"kube_version": "1.34.3", "api_server_versions": "1.34.3,1.35.0"}),
        "number": ("version_check", {"kube_version": 1.30, **client}),
        "nowhere": ("version_check", {"kube_version": "1.34.3", "kubectl": "/no/kubectl"}),
    }
    tasks = [{f"scaleguard.kube.{module}": options, "register": name} for name, (module, options) in calls.items()]
    content = "{{ {" + ", ".join(f"'{name}': {name}" for name in calls) + "} | to_json }}"
    tasks.append({"copy": {"dest": "results.json", "content": content}, "check_mode": False})
    play = {"hosts": "localhost", "gather_facts": False, "ignore_errors": True, "tasks": tasks}
    (tmp_path / "play.yml").write_text(json.dumps([{**play, "vars": {"ansible_python_interpreter": sys.executable}}]))
    (tmp_path / "token.yml").write_text(f"token: {token}")

    run = run_playbook("play.yml", "-vvv", "--check", "-e@token.yml", cwd=tmp_path)

    results = json.loads((tmp_path / "results.json").read_text())
    assert {name for name, result in results.items() if result["failed"]} == {"short", "misspelt", "number", "nowhere"}
    assert f"token.lifetime: token {token[:6]} expires in" in results["short"]["msg"]
    assert "min_lifetme" in results["misspelt"]["msg"]
    assert "expected a version with three parts" in results["number"]["msg"]
    assert "/no/kubectl was not found" in results["nowhere"]["msg"]
    assert ("version.skew", "newer") in [(each["check"], each["cause"]) for each in results["newer"]["findings"]]
    assert token.partition(".")[2] not in run.output
