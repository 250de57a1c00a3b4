"""The module in a real playbook, against a real nginx, beside the real get_url."""

import hashlib
import json
import os
from base64 import b64encode

import pytest

from tests.lab.artifacts.distribution import running_registry
from tests.lab.artifacts.nginx import CONTENT, PASSWORD, USER, running_nginx
from tests.lab.artifacts.registry import Shelf
from tests.lab.artifacts.scripted import Answer, Scripted, forward
from tests.lab.loopback.process import reserved_port
from tests.lab.playbook import run_playbook

CHECKSUM = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"
CHECK = "scaleguard.kube.artifact_check"
CASES = {
    "plain": ("http://{plain}/kubelet", ""),
    "redirect": ("http://{plain}/moved/kubelet", ""),
    "missing": ("http://{plain}/absent", "not_found"),
    "loop": ("http://{plain}/loop", "server_error"),
    "forbidden": ("http://{plain}/forbidden", "auth"),
    "broken": ("http://{plain}/broken", "server_error"),
    "portal": ("http://{plain}/portal", "not_the_file"),
    "refused": ("http://{closed}/kubelet", "refused"),
    "tls": ("https://{tls}/kubelet", ""),
    "wrong_scheme": ("https://{plain}/kubelet", "tls"),
    "login": (f"https://{USER}:{PASSWORD}@{{tls}}/private/kubelet", ""),
    "escaped_login": (f"http://{USER}:{PASSWORD.replace('-', '%2D')}@{{plain}}/private/kubelet", None),
    "wrong_login": (f"http://{USER}:not-{PASSWORD}@{{plain}}/private/kubelet", "auth"),
}


@pytest.fixture(scope="module")
def nginx(tmp_path_factory):
    with running_nginx(tmp_path_factory.mktemp("nginx")) as running:
        yield running


def play(directory, tasks, *options):
    (directory / "play.json").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    return run_playbook("play.json", *options, cwd=directory, env={"ANSIBLE_PIPELINING": "true"})


def save(directory, expression):
    return {"copy": {"content": f"{{{{ {expression} | to_json }}}}", "dest": f"{directory}/saved"}, "check_mode": False}


@pytest.fixture(scope="module")
def compared(nginx, tmp_path_factory):
    """For each case, our finding and the result of get_url."""
    directory = tmp_path_factory.mktemp("compared")
    with reserved_port() as closed:
        places = {"plain": nginx.address, "tls": nginx.tls_address, "closed": f"127.0.0.1:{closed}"}
        files = [{"url": url.format(**places), "checksum": CHECKSUM} for url, _cause in CASES.values()]
        download = {"url": "{{ item.url }}", "checksum": CHECKSUM, "dest": f"{directory}/{{{{ item.url | hash }}}}"}
        tasks = [
            {CHECK: {"files": files, "ssl_cert_file": str(nginx.ca), "fail_on_findings": False}, "register": "ours"},
            {
                "get_url": download,
                "loop": files,
                "environment": {"SSL_CERT_FILE": str(nginx.ca)},
                "ignore_errors": True,
                "register": "real",
            },
            save(directory, "[ours.findings, real.results]"),
        ]
        run = play(directory, tasks)
    assert run.exit_code == 0, run.output
    return dict(zip(CASES, zip(*json.loads((directory / "saved").read_text()), strict=False), strict=True))


@pytest.mark.parametrize("case", CASES)
def test_the_verdict_is_that_of_get_url(compared, case):
    finding, real = compared[case]
    assert finding["status"] == ("fail" if real["failed"] else "pass"), (finding["message"], real["msg"])
    # Whether a password is unescaped depends on the release of ansible-core.
    assert CASES[case][1] in (finding["cause"], None)


def test_it_fails_with_the_fix_and_shows_no_secret(nginx, tmp_path):
    shelf = Shelf()
    shelf.push("pause:3", "arm64")
    signed = Answer(302, headers={"Location": f"http://{nginx.address}/absent?signature=planted-redirect"})
    with Scripted(shelf) as registry, Scripted(forward) as proxy, Scripted(lambda request: signed) as cdn:
        arguments = {
            "files": [
                {"url": f"http://{USER}:{PASSWORD}@{nginx.address}/private/kubelet", "checksum": CHECKSUM},
                f"http://{USER}:planted-wrong@{nginx.address}/private/kubelet?signature=planted-query",
                f"{cdn.url}/runc",
            ],
            "images": [f"{registry.address}/pause:3"],
            "architecture": "amd64",
            "verify_checksums": True,
            "http_proxy": f"http://me:planted-proxy@{proxy.address}",
        }
        tasks = [
            {CHECK: arguments, "register": "dry", "ignore_errors": True},
            {CHECK: arguments, "register": "wet", "ignore_errors": True, "check_mode": False},
            {CHECK: {"files": ["ftp://me:planted-invalid@mirror/runc"]}, "register": "bad", "ignore_errors": True},
            save(tmp_path, "[dry, wet, bad]"),
        ]
        run = play(tmp_path, tasks, "-vvv", "--check")
    dry, wet, bad = json.loads((tmp_path / "saved").read_text())
    assert "planted" not in run.output
    assert [finding["cause"] for finding in wet["findings"]] == ["", "auth", "not_found", "", "architecture"]
    assert dry["findings"] == wet["findings"]
    assert (wet["failed"], wet["changed"]) == (True, False)
    assert "fix: push the amd64 build too" in wet["msg"]
    assert bad["msg"].startswith("the option files has 'ftp://***@mirror/runc'; expected")
    assert proxy.requests


@pytest.mark.skipif(os.geteuid() != 0, reason="docker-registry comes from Debian's packages, and unpacking needs root")
def test_its_options_lead_to_a_mirror_and_to_plain_http_and_its_fixes_name_them(tmp_path):
    shelf = Shelf()
    shelf.push("pause:3", "amd64")

    def with_login(request):
        if request.headers.get("Authorization") == f"Basic {b64encode(b'me:planted').decode()}":
            return shelf(request)
        return Answer(401, headers={"WWW-Authenticate": 'Basic realm="test"'})

    with running_registry(tmp_path, shelf) as port, Scripted(forward) as proxy, Scripted(with_login) as private:
        # A runtime takes plain HTTP at a loopback address unasked. To this proxy, every name is that address.
        own, locked = f"registry.test:{port}", f"private.test:{private.server_port}"
        mirrors = [
            {"prefix": "upstream.test:1", "mirrors": [{"host": f"http://{own}", "capabilities": "pull,resolve"}]}
        ]
        login = {"registry": locked, "username": "me", "password": "planted"}
        cases = {
            "no_option": {"images": [f"{own}/pause:3"]},
            "plain": {"images": [f"{own}/pause:3", f"{own}/pause:4"], "plain_http": [own]},
            "mirrored": {"images": ["upstream.test:1/pause:3"], "registry_mirrors": mirrors},
            "plain_mirror": {
                "images": ["upstream.test:1/pause:3"],
                "registry_mirrors": [{"prefix": "upstream.test:1", "mirrors": [{"host": own}]}],
                "plain_http": [own],
            },
            "no_login": {"images": [f"{locked}/pause:3"], "plain_http": [locked]},
            "login": {"images": [f"{locked}/pause:3"], "plain_http": [f"http://{locked}/"], "registry_auth": [login]},
            "bad": {"plain_http": [f"http://me:planted@{own}/v2"]},
        }
        usual = {"architecture": "amd64", "http_proxy": proxy.url, "https_proxy": proxy.url, "no_proxy": ""}
        tasks = [{CHECK: usual | case, "register": name, "ignore_errors": True} for name, case in cases.items()]
        run = play(tmp_path, [*tasks, save(tmp_path, f"[{', '.join(cases)}]")], "-vvv")
    results = dict(zip(cases, json.loads((tmp_path / "saved").read_text()), strict=True))
    assert "the option plain_http has" in results.pop("bad")["msg"]
    images = {
        name: [each for each in results[name]["findings"] if each["check"] == "artifact.image"] for name in results
    }
    assert {name: [each["cause"] for each in found] for name, found in images.items()} == {
        "no_option": ["tls"],
        "plain": ["", "not_found"],
        "mirrored": [""],
        "plain_mirror": [""],
        "no_login": ["auth"],
        "login": [""],
    }
    assert f"add {own} to the option plain_http" in images["no_option"][0]["fix"]
    assert "the option registry_auth" in images["no_login"][0]["fix"]
    assert "scaleguard_" not in json.dumps(results)
    assert "planted" not in run.output


def test_module_defaults_reach_the_modules_of_each_group(cluster, tmp_path):
    defaults = {
        "group/scaleguard.kube.checks": {"fail_on_findings": False, "timeout": "30s"},
        "group/scaleguard.kube.cluster": {"kubeconfig": str(cluster.admin_conf)},
    }
    with reserved_port() as closed:
        tasks = [
            {CHECK: {"files": [f"http://127.0.0.1:{closed}/kubelet"]}, "register": "a"},
            {"scaleguard.kube.token_check": {"token": "abcdef.0123456789abcdef"}, "register": "b"},
            {"scaleguard.kube.version_check": {"kube_version": "1.99.0"}, "register": "c"},
            {"scaleguard.kube.node_wait": {"names": ["absent"], "ready_timeout": "1s"}, "register": "d"},
        ]
        run = play(tmp_path, [{"block": tasks, "module_defaults": defaults}, save(tmp_path, "[a, b, c, d]")])
    assert run.exit_code == 0, run.output
    results = json.loads((tmp_path / "saved").read_text())
    failed = {each["check"] for result in results for each in result["findings"] if each["status"] == "fail"}
    assert {"artifact.file", "token.secret", "version.skew", "node.registered"} <= failed
