"""What a kubeconfig sends, and what is said of one that cannot be used. The server only notes the requests."""

import base64
import json
import logging
import string

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ansible_collections.scaleguard.kube.plugins.module_utils._checks.cluster import health
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.api import ApiError
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.client import through_client
from tests.lab.artifacts.certificates import Authority
from tests.lab.artifacts.scripted import Answer, Scripted
from tests.lab.planted import MARK, leaks, secrets

VERSION = "client.authentication.k8s.io/v1"
SECRET = f"{MARK}secret"


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def server(authority, monkeypatch):
    for name in ("https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with Scripted(lambda request: Answer(200, b"{}"), authority.server_context()) as running:
        yield running


@pytest.fixture
def config(server, authority):
    def document(user=(), **cluster):
        usual = {"server": server.url, "certificate-authority": str(authority.certificate)}
        return {
            "current-context": "prod",
            "contexts": [{"name": "prod", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": usual | cluster}],
            "users": [{"name": "u", "user": dict(user)}],
        }

    return document


@pytest.fixture
def ask(tmp_path, caplog, capfd):
    """Sends requests by a kubeconfig. Whatever comes of it, no secret is logged or printed."""
    caplog.set_level(logging.INFO)  # as Ansible does

    def send(document, *, times=1, timeout=10, encoding="utf-8", newline="\n"):
        (tmp_path / "config").write_text(yaml.safe_dump(document), encoding=encoding, newline=newline)
        try:
            with through_client(str(tmp_path / "config"), "", timeout) as api:
                for _turn in range(times):
                    api.get("/api")
        finally:
            assert leaks(caplog.text + "".join(capfd.readouterr())) == []

    return send


@pytest.fixture
def refusal(ask, server, tmp_path):
    def message(document, **options):
        with pytest.raises(ApiError) as raised:
            ask(document, **options)
        assert (raised.value.cause, server.requests) == ("bad_kubeconfig", [])
        return raised.value.message.removeprefix(f"{tmp_path}/config cannot be used: ")

    return message


def logins(server):
    return [{name.lower(): value for name, value in each.headers.items()}["authorization"] for each in server.requests]


def plugin(script, **more):
    return {"exec": {"apiVersion": VERSION, "command": "sh", "args": ["-c", script, SECRET], **more}}


def printing(**status):
    return f"printf %s '{json.dumps({'apiVersion': VERSION, 'kind': 'ExecCredential', 'status': status})}'"


@pytest.mark.parametrize(
    ("user", "login"),
    [
        ({"token": "abc\n"}, "Bearer abc"),
        ({"token": " abc\r\n"}, "Bearer abc"),
        ({"token": 123}, "Bearer 123"),
        ({"tokenFile": "token"}, "Bearer abc"),
        ({"token": "", "tokenFile": "token"}, "Bearer abc"),
        ({"username": "me", "password": "pw"}, "Basic bWU6cHc="),
        (plugin(f"echo $0 >&2; {printing(token='abc ')}"), "Bearer abc"),
        ({"auth-provider": {"name": "gcp", "config": {"access-token": "abc"}}}, "Bearer abc"),
    ],
)
def test_the_login_that_is_sent(ask, config, server, tmp_path, user, login):
    (tmp_path / "token").write_text("abc\r\n", encoding="utf-8-sig")
    ask(config(user))
    assert logins(server) == [login]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_was_saved_on_windows(ask, config, server, encoding):
    ask(config({"token": "abc"}), encoding=encoding, newline="\r\n")
    assert logins(server) == ["Bearer abc"]


def test_a_servers_login_is_sent_as_a_header_and_its_query_is_dropped(ask, config, server):
    ask(config(server=f"https://me:pw@{server.address}/k8s/?t={SECRET}"))
    assert (server.requests[0].path, logins(server)) == ("/k8s/api", ["Basic bWU6cHc="])


def test_a_proxy_gets_its_login(ask, config, server):
    with Scripted(lambda request: Answer(200)) as proxy:
        ask(config({"token": "abc"}, **{"proxy-url": f"http://me:p%77@{proxy.address}"}))
    assert {name.lower(): value for name, value in proxy.requests[0].headers.items()}[
        "proxy-authorization"
    ] == "Basic bWU6cHc="
    assert logins(server) == ["Bearer abc"]


def test_a_plugin_gets_its_variables_and_the_cluster(ask, config, server, tmp_path):
    script = f'printf %s "$KUBERNETES_EXEC_INFO" > "$FILE"; {printing(token="abc")}'
    extension = {"name": "client.authentication.k8s.io/exec", "extension": {"audience": "a"}}
    user = plugin(script, env=[{"name": "FILE", "value": "info"}], provideClusterInfo=True)
    ask(config(user, extensions=[extension]))
    cluster = json.loads((tmp_path / "info").read_text())["spec"]["cluster"]
    assert (cluster["server"], cluster["config"]) == (server.url, {"audience": "a"})


def test_a_plugin_may_give_a_certificate(ask, config, authority):
    certificate, key = (path.read_text() for path in authority.issue("admin"))
    user = plugin(printing(clientCertificateData=certificate, clientKeyData=key))
    with Scripted(lambda request: Answer(200, b"{}"), authority.server_context(wants_client=True)) as strict:
        ask(config(user, server=strict.url))
    assert len(strict.requests) == 1


@pytest.mark.parametrize(("expiry", "runs"), [("2000-01-01T00:00:00Z", 3), ("2999-01-01T00:00:00Z", 1)])
def test_a_plugin_runs_again_only_when_its_login_expires(ask, config, tmp_path, expiry, runs):
    ask(config(plugin(f"echo >> runs; {printing(token='abc', expirationTimestamp=expiry)}")), times=2)
    assert (tmp_path / "runs").read_text() == "\n" * runs


NO_HEADER = "with a line break or another character that no HTTP header may hold"
NO_CREDENTIAL = "printed no ExecCredential of its apiVersion with a token, or a certificate and key"
ONCE = "[ -e ran ] && echo $0 >&2 && exit 3; touch ran; " + printing(
    token=SECRET, expirationTimestamp="2000-01-01T00:00:00Z"
)


@pytest.mark.parametrize(
    ("user", "says"),
    [
        ({"token": f"{SECRET}\n{SECRET}"}, f"a token {NO_HEADER}"),
        ({"token": f"{SECRET}\u2019"}, f"a token {NO_HEADER}"),
        ({"token": [SECRET]}, "a value for token that is not text"),
        ({"tokenFile": "config"}, f"a tokenFile {NO_HEADER}"),
        ({"tokenFile": SECRET}, "a tokenFile that cannot be read: No such file or directory"),
        ({"tokenFile": "/dev/null"}, "a tokenFile that is empty"),
        ({"client-key": SECRET}, "a client-key that cannot be read: No such file or directory"),
        ({"client-key-data": f"{SECRET}!"}, "a client-key-data that is not base64"),
        ({"client-key-data": f"{MARK}A"}, "a client-key, but no client-certificate"),
        ({"client-certificate-data": f"{MARK}A"}, "a client-certificate and client-key that are no pair in plain PEM"),
        (plugin("echo $0; echo $0 >&2; exit 1"), "the exec plugin sh, which ended with exit code 1"),
        (plugin(ONCE), "the exec plugin sh, which ended with exit code 3"),
        (plugin("kill -9 $$"), "the exec plugin sh, which was ended by signal 9"),
        (plugin("echo $0"), f"the exec plugin sh, which {NO_CREDENTIAL}"),
        (plugin(printing(clientKeyData=SECRET)), f"the exec plugin sh, which {NO_CREDENTIAL}"),
        (plugin(printing(token=f"{SECRET}\nx")), f"the exec plugin sh, which printed a token {NO_HEADER}"),
        (plugin("", command="no-such-plugin"), "the exec plugin no-such-plugin, which was not found"),
        (plugin("", command=f"KEY={SECRET} aws {SECRET}"), "the exec plugin aws ..., which was not found"),
        (plugin("", command="./config"), "the exec plugin ./config, which cannot be started: Permission denied"),
        (
            {"auth-provider": {"name": "azure", "config": {"access-token": SECRET}}},
            "an auth-provider that gives no token; only oidc and gcp are known",
        ),
        ({"auth-provider": {"name": "gcp", "config": {"access-token": f"{SECRET}\n"}}}, f"a login {NO_HEADER}"),
    ],
)
def test_a_user_that_cannot_log_in_sends_no_request(refusal, config, user, says):
    assert refusal(config(user)) == f"the user 'u' has {says}"


def test_a_plugin_has_a_deadline(refusal, config):
    assert refusal(config(plugin("exec sleep 60")), timeout=0.5).endswith("sh, which had not ended after 1 s")


def test_an_auth_provider_that_fails_is_not_quoted(refusal, config):
    provider = {"name": "gcp", "config": {"cmd-path": "sh", "cmd-args": SECRET}}
    said = refusal(config({"auth-provider": provider}))
    assert said.startswith("the user 'u' has an auth-provider that failed with ConfigException")
    assert leaks(said) == []


@pytest.mark.parametrize(
    ("cluster", "says"),
    [
        ({"server": None}, "no server"),
        ({"server": f"https://{SECRET}/x@api"}, "a server that is not a URL such as https://api.example:6443"),
        ({"certificate-authority-data": f"{SECRET}!"}, "a certificate-authority-data that is not base64"),
        ({"certificate-authority-data": f"{MARK}A"}, "a certificate-authority that is no PEM certificate"),
        ({"proxy-url": f"me:{SECRET}@127.0.0.1:x"}, "a proxy-url that is not a URL such as http://proxy:3128"),
        ({"insecure-skip-tls-verify": "false"}, "a value for insecure-skip-tls-verify that is not true or false"),
    ],
)
def test_a_cluster_that_cannot_be_used(refusal, config, cluster, says):
    assert refusal(config(**cluster)) == f"the cluster 'c' has {says}"


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"users": [{"user": {"client-key-data": SECRET}}, {"name": "u"}]}, "entry 1 of users has no name"),
        ({"users": [{"name": "u"}, SECRET]}, "entry 2 of users is not a mapping"),
        ({"users": {"u": SECRET}}, "it has a value for users that is not a list"),
        ({"users": None}, "the context 'prod' names a user that is not in the list users"),
        ({"clusters": []}, "the context 'prod' names a cluster that is not in the list clusters"),
        ({"current-context": ""}, "it has no current-context"),
        ({"current-context": "staging"}, "it has no context 'staging'; it has prod"),
    ],
)
def test_a_wrong_list_is_named(refusal, config, changes, says):
    assert refusal(config() | changes) == says


def test_the_fix_for_a_plugin_is_to_install_it_or_run_it(ask, config):
    with pytest.raises(ApiError) as raised:
        ask(config(plugin("exit 1")))
    (finding,) = health("", {"kubeconfig": raised.value.failure})
    assert finding.fix.startswith("install the plugin where the kubeconfig is used, or run it by hand")


def test_a_server_that_repeats_the_login_is_not_quoted_with_it(ask, config, server):
    server.script = lambda request: Answer(401, f"refused {logins(server)[0]}".encode())
    with pytest.raises(ApiError, match=r"^the API server answered 401: refused Bearer \*\*\*$"):
        ask(config({"token": SECRET}))


def paths(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path, *(each for key, child in children for each in paths(child, (*path, key)))]


def users(secret):
    encoded = base64.b64encode(secret.encode()).decode()
    return [
        {"token": secret},
        {"tokenFile": secret},
        {"username": "me", "password": secret},
        {"client-certificate-data": encoded, "client-key-data": secret},
        {"client-certificate": secret, "client-key": secret},
        {"auth-provider": {"name": "oidc", "config": {"id-token": secret, "client-secret": secret}}},
        plugin("", command="./plugin", args=[secret], env=[{"name": "KEY", "value": secret}]),
    ]


@settings(max_examples=400, suppress_health_check=list(HealthCheck))
@given(secret=secrets(string.punctuation + " \n\r\0é\u2019"), data=st.data())
def test_no_damage_to_a_kubeconfig_brings_out_a_secret(ask, config, server, tmp_path, secret, data):
    """Any one part is removed, or replaced by something of another shape that holds the secret."""
    (tmp_path / "plugin").write_text('#!/bin/sh\necho "$1 $KEY"; echo "$1 $KEY" >&2; exit 1\n')
    (tmp_path / "plugin").chmod(0o700)
    document = config(data.draw(st.sampled_from(users(secret))))
    document["users"].insert(0, {"name": "other", "user": {"client-key-data": secret}})
    *way, key = data.draw(st.sampled_from(paths(document)[1:]))
    parent = document
    for step in way:
        parent = parent[step]
    # A name is shown, a command is run, and a server is contacted.
    texts = () if key in ("name", "current-context", "command", "server") else (secret,)
    parent[key] = data.draw(st.sampled_from([None, [secret], {secret: secret}, [{"a": secret}], True, *texts]))
    if parent[key] is None:
        del parent[key]
    server.requests.clear()
    said = ""
    try:
        ask(document)
    except ApiError as error:
        said = error.message
    assert leaks(said) == []
    assert server.requests or "/config cannot be used: " in said or f"{server.url} cannot be reached: " in said
