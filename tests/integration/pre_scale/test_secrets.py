"""Planted secrets appear in no output, and the canary token leaves nothing behind."""

from datetime import timedelta

import pytest
import yaml

SECRETS = "/api/v1/namespaces/kube-system/secrets"


def everything_written(site, run):
    files = [*(site.directory / "reports").iterdir(), *(site.directory / "facts").glob("*"), site.directory / "log"]
    return run.output + "".join(path.read_text() for path in files)


def loud(site):
    return {
        "ANSIBLE_LOG_PATH": str(site.directory / "log"),
        "ANSIBLE_CACHE_PLUGIN": "jsonfile",
        "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(site.directory / "facts"),
    }


@pytest.mark.parametrize("transport", ["kubectl", "client"])
def test_planted_secrets_appear_nowhere(site, cluster, transport):
    token, address = cluster.create_token(ttl=timedelta(minutes=28)), site.mirror.url.removeprefix("http://")
    key = yaml.safe_load(cluster.admin_conf.read_text())["users"][0]["user"]["client-key-data"]
    site.variables |= {
        "kubeadm_token": token,
        "scaleguard_kubeconfig": str(cluster.admin_conf) if transport == "client" else "",
        "github_url": f"http://deploy:PLANTED-url@{address}/gone",
        "scaleguard_files": [f"http://{address}/gone.deb?X-Amz-Signature=PLANTED-query"],
        "containerd_registry_auth": [{"registry": site.registry.address, "username": "u", "password": "PLANTED-pull"}],
    }
    site.workers["worker7"] = {"http_proxy": f"http://proxy:PLANTED-proxy@{address}", "no_proxy": "example"}
    site.workers["worker8"] = {"kubeadm_token": "PLANTED-malformed"}

    run, report = site.pre_scale("-vvv", env=loud(site))

    written = everything_written(site, run)
    assert ("token.format", "fail", "malformed") in report.problems
    assert [secret for secret in ("PLANTED", token.partition(".")[2], key[40:80]) if secret in written] == []
    assert f"http://deploy:***@{address}/gone/runc/" in run.stdout
    assert f"token {token[:6]} expires in" in run.stdout


@pytest.mark.parametrize("transport", ["kubectl", "client"])
def test_the_canary_proves_the_login_and_is_removed(site, cluster, transport):
    site.variables["scaleguard_canary_token"] = True
    site.variables["scaleguard_kubeconfig"] = str(cluster.admin_conf) if transport == "client" else ""
    before = cluster.api.get(SECRETS)
    signatures = cluster.kubectl("get", "configmap", "cluster-info", "-nkube-public", "-ojsonpath={.data}")

    run, report = site.pre_scale("-vvv", "--limit=worker6", env=loud(site))

    assert run.exit_code == 0, run.output
    for check in ("token.secret", "token.signature", "token.login"):
        assert report.statuses(check) == {"pass"}
    assert f"{report.of('token.login')[0]['subject']}." not in everything_written(site, run).replace(".***", "")
    assert cluster.api.get(SECRETS)["items"] == before["items"]
    assert cluster.kubectl("get", "configmap", "cluster-info", "-nkube-public", "-ojsonpath={.data}") == signatures


def test_check_mode_creates_no_canary(site):
    run, report = site.pre_scale("--check", "--limit=worker6", "-e", "scaleguard_canary_token=true")
    assert [(each["status"], each["cause"]) for each in report.of("token.login")] == [("skip", "check_mode")]
    assert "Nothing was changed." in run.stdout
