"""Secrets in each place of a URL and of a kubeconfig, many to a run, reach no output of ansible-playbook -vvv."""

import base64
import json
import string

import pytest
import yaml

from tests.lab.artifacts.scripted import Answer, Scripted
from tests.lab.loopback.process import reserved_port
from tests.lab.planted import URL_PLACES, examples, leaks, secrets, url_secrets
from tests.lab.reports import Report


def outputs(site, run):
    """The console, the log, the fact cache and the reports, by name."""
    files = [*site.directory.glob("reports/**/*.*"), *site.directory.glob("facts/*"), site.directory / "ansible.log"]
    return {"console": run.output} | {str(path.relative_to(site.directory)): path.read_text() for path in files}


@pytest.fixture
def loud(site):
    return {
        "ANSIBLE_LOG_PATH": str(site.directory / "ansible.log"),
        "ANSIBLE_CACHE_PLUGIN": "jsonfile",
        "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(site.directory / "facts"),
    }


def test_urls(site, loud):
    """The proxy gets each request whose server is really part of a login, so that no such name is looked up."""
    address, drawn = site.mirror.url.removeprefix("http://"), examples(url_secrets("/@!$%&*+-."), 4)
    urls = {
        f"{place}-{number}": form.format(scheme="http", server=address, file=f"{place}-{number}", **parts)
        for place, form in URL_PLACES.items()
        for number, parts in enumerate(drawn)
    }
    # scaleguard_files refuses a URL whose port is no number, which kubespray's variables may hold.
    malformed = {name: url for name, url in urls.items() if "/" in url.partition("deploy:")[2].partition("@")[0]}
    malformed = {name: url for name, url in malformed.items() if "deploy:9/" not in url}
    site.variables["scaleguard_files"] = [url for name, url in urls.items() if name not in malformed]
    site.workers["worker7"] = {"github_url": f"http://deploy:{drawn[0]['secret']}/{drawn[0]['word']}@{address}/gone"}
    with Scripted(lambda request: Answer(404)) as proxy:
        proxies = {"http_proxy": f"http://me:{drawn[1]['secret']}@{proxy.address}", "no_proxy": "127.0.0.1"}
        site.variables |= proxies
        run, report = site.pre_scale("-vvv", env=loud | proxies)

    written = outputs(site, run)
    assert {name: leaks(text) for name, text in written.items() if leaks(text)} == {}
    assert proxy.requests
    failed = {each["subject"].partition(";")[0] for each in report.of("artifact.file", "fail")}
    assert failed >= set(urls) - set(malformed)
    for name in ("reports/pre_scale.json", "reports/pre_scale.xml", "reports/pre_scale.md"):
        text = written[name].replace("\\", "").replace("&amp;", "&")
        assert f"http://deploy:***@{address}/password_after_digits-0" in text
        assert f"404 from http://{address}/query_after_an_at-0?next=***&sig=***" in text
        assert f"http://***:***@{address}/oauth_user-0" in text
        assert f"***@{address}/gone/runc/" in text
    for name in ("console", "ansible.log"):
        assert f"***@{address}/" in written[name]


def kubeconfigs(usual, directory, closed):
    """By name: what replaces parts of the user and the cluster, the cause, and what must be said."""
    secret = iter(examples(secrets(string.punctuation + " "), 20)).__next__
    (directory / "token").write_text(f"{secret()}\n")
    version, noisy = "client.authentication.k8s.io/v1", 'echo "$0 $KEY" >&2; '
    status = {"token": "Zq7token", "expirationTimestamp": "2000-01-01T00:00:00Z"}
    credential = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})

    def plugin(script, command="sh"):
        given = {"args": ["-c", noisy + script, secret()], "env": [{"name": "KEY", "value": secret()}]}
        return {"exec": {"apiVersion": version, "command": command, **given}}

    bad, oidc = "bad_kubeconfig", {"name": "oidc", "config": {"id-token": secret(), "client-secret": secret()}}
    return {
        "token": ({"token": f"{secret()}\n"}, {}, "unauthorized", "answered 401"),
        "token_file": ({"tokenFile": "token"}, {}, "unauthorized", "answered 401"),
        "two_lines": ({"token": f"{secret()}\n{secret()}"}, {}, bad, "has a token with a line break"),
        "nameless": ({}, {}, bad, "entry 1 of users has no name"),
        "key": ({**usual, "client-key-data": f"{secret()}!"}, {}, bad, "client-key-data that is not base64"),
        "failing": (plugin("exit 1"), {}, bad, "plugin sh, which ended with exit code 1"),
        "missing": (plugin("", "no-such-plugin"), {}, bad, "plugin no-such-plugin, which was not found"),
        "renewal": (plugin(f"[ -e ran ] && exit 3; touch ran; echo '{credential}'"), {}, bad, "exit code 3"),
        "provider": ({"auth-provider": oidc}, {}, bad, "has an auth-provider that"),
        "server": (
            {"username": "me", "password": secret()},
            {
                "server": f"https://me:Zq7a@127.0.0.1:{closed}/?t=Zq7b",
                "proxy-url": f"http://me:Zq7c@127.0.0.1:{closed}",
            },
            "unreachable",
            f"https://127.0.0.1:{closed} cannot be reached through its proxy",
        ),
    }


def test_kubeconfigs(site, cluster, loud):
    admin = yaml.safe_load(cluster.admin_conf.read_text())
    (user,), (place,) = admin["users"], admin["clusters"]
    key = user["user"]["client-key-data"]
    with reserved_port() as closed:
        cases = kubeconfigs(user["user"], site.directory, closed)
        for name, (login, changes, _cause, _says) in cases.items():
            users = [{"user": user["user"]}, user] if name == "nameless" else [user | {"user": login}]
            document = admin | {"users": users, "clusters": [place | {"cluster": place["cluster"] | changes}]}
            (site.directory / name).with_suffix(".conf").write_text(yaml.safe_dump(document))
        del site.variables["scaleguard_report_dir"]
        own = {"scaleguard_kubeconfig": "{{ item }}.conf", "scaleguard_report_dir": "reports/{{ item }}"}
        tasks = [
            {"include_role": {"name": "scaleguard.kube.pre_scale"}, "vars": own, "loop": list(cases)},
            {"scaleguard.kube.token_check": {"kubeconfig": str(site.directory / "failing.conf")}},
        ]
        play = {"hosts": "worker6", "gather_facts": False, "vars": {"scaleguard_warn_only": ["*"]}, "tasks": tasks}
        (site.directory / "play.yml").write_text(yaml.safe_dump([play]))
        run = site.run("play.yml", "-vvv", env=loud, timeout=600)

    written = outputs(site, run)
    assert {name: leaks(text) for name, text in written.items() if leaks(text)} == {}
    pieces = (key[40:80], base64.b64decode(key).decode().splitlines()[1])
    assert [name for name, text in written.items() if any(piece in text for piece in pieces)] == []
    for name, (_login, _changes, cause, says) in cases.items():
        (finding,) = Report.read(site.directory / f"reports/{name}/pre_scale.json").of("cluster.health")
        assert (name, finding["cause"]) == (name, cause)
        for output in ("console", "ansible.log", *(f"reports/{name}/pre_scale.{end}" for end in ("json", "xml", "md"))):
            assert says in written[output]
    assert "cluster.health: kubeconfig: " in run.output
