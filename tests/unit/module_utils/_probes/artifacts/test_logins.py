import json
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._http.challenges import basic
from ansible_collections.scaleguard.kube.plugins.module_utils._http.model import Login
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.logins import Logins
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.model import Endpoint, Engine, Puller
from tests.lab.artifacts.pause import PAUSE
from tests.lab.artifacts.scripted import Answer

LOGIN = Login("puller", "s3cret")
GRANT = Answer(200, b'{"access_token": "s3cret-token"}')


@pytest.fixture
def kubelet_has(tmp_path):
    def write(logins):
        auths = {key: {"auth": basic(login)[6:]} for key, login in logins.items()}
        (tmp_path / "kubelet.json").write_text(json.dumps({"auths": auths}))

    return write


def behind_login(script, challenge='Basic realm="registry"', expected=None):
    refusal = Answer(401, headers={"WWW-Authenticate": challenge})
    return lambda it: script(it) if it.headers.get("Authorization") == (expected or basic(LOGIN)) else refusal


def test_who_has_which_login(serve, shelf, route, verdict, tmp_path):
    mirror = serve(behind_login(shelf))
    nerdctl, ctr = (replace(PAUSE, puller=puller) for puller in (Puller.CLIENT, Puller.CTR))
    logins = {mirror.address: LOGIN}
    assert verdict(**route(mirror.url)) == "fail/auth"
    assert verdict(**route(mirror.url, logins=logins)) == "pass"
    assert verdict(**route(mirror.url, logins=logins, image=nerdctl)) == "fail/auth"
    assert verdict(**route(Endpoint(mirror.url, headers={"authorization": basic(LOGIN)}), image=ctr)) == "pass"
    (tmp_path / ".docker").mkdir()
    (tmp_path / ".docker/config.json").write_text(json.dumps({"auths": {mirror.url: {"auth": basic(LOGIN)[6:]}}}))
    assert verdict(**route(mirror.url, image=nerdctl)) == "pass"
    assert verdict(**route(mirror.url, image=ctr)) == "fail/auth"


@pytest.mark.parametrize(
    ("grant", "expected"),
    [
        (Answer(200, b'{"token": "s3cret-token"}'), "pass"),
        (Answer(200, b'{"access_token": "s3cret-token"}'), "pass"),
        (Answer(200, b'{"token": "s3cret-of-no-use"}'), "fail/auth"),
        (Answer(200, b'{"token": "s3cret\\r\\n"}'), "fail/auth"),
        (Answer(200, b"<html>s3cret"), "fail/not_the_file"),
        (Answer(403), "fail/auth"),
    ],
)
def test_a_bearer_login(serve, shelf, route, verdict, grant, expected):
    issuer = serve(behind_login(lambda request: grant))
    mirror = serve(behind_login(shelf, f'Bearer realm="{issuer.url}/token",service="hub"', "Bearer s3cret-token"))
    assert verdict(**route(mirror.url, logins={mirror.address: LOGIN})) == expected
    posted, asked = issuer.requests
    assert posted.method == "POST"
    assert parse_qs(urlsplit(asked.path).query) == {"service": ["hub"], "scope": ["repository:pause:pull"]}


def test_no_credential_follows_a_blob_to_its_storage(serve, shelf, route, verdict):
    storage = serve(shelf)

    def script(request):
        elsewhere = Answer(307, headers={"Location": f"{storage.url}{request.path}&signature=s3cret"})
        return elsewhere if "/blobs/" in request.path else shelf(request)

    mirror = serve(behind_login(script))
    endpoint = Endpoint(mirror.url, headers={"X-Key": "s3cret"})
    assert verdict(**route(endpoint, logins={mirror.address: LOGIN})) == "pass"
    assert [{"Authorization", "X-Key"} & request.headers.keys() for request in storage.requests] == [set()]


def test_a_redirect_to_another_registry_gets_an_anonymous_token(serve, shelf, route, verdict):
    issuer = serve(lambda request: Answer(200, b'{"token": "anyone"}'))
    other = serve(behind_login(shelf, f'Bearer realm="{issuer.url}"', "Bearer anyone"))
    mirror = serve(lambda request: Answer(307, headers={"Location": other.url + request.path}))
    assert verdict(**route(mirror.url, logins={mirror.address: LOGIN})) == "pass"
    assert {request.headers.get("Authorization") for request in issuer.requests} == {None}


def behind_tokens(shelf, issuer):
    return behind_login(shelf, f'Bearer realm="{issuer.url}/token",service="hub"', "Bearer s3cret-token")


@pytest.mark.parametrize(
    ("posted", "got", "expected"),
    [
        (GRANT, Answer(405), "pass"),
        (Answer(403), GRANT, "fail/auth"),
        (Answer(200, b'{"token": "s3cret-token"}'), GRANT, "fail/auth"),
        *((Answer(status), GRANT, "pass") for status in (400, 401, 404, 405)),
    ],
)
def test_with_a_login_containerd_posts_first(serve, shelf, route, verdict, posted, got, expected):
    issuer = serve(lambda request: posted if request.method == "POST" else got)
    mirror = serve(behind_tokens(shelf, issuer))
    assert verdict(**route(mirror.url, logins={mirror.address: LOGIN})) == expected
    assert parse_qs(issuer.requests[0].body.decode()) == {
        "grant_type": ["password"],
        "username": ["puller"],
        "password": ["s3cret"],
        "service": ["hub"],
        "scope": ["repository:pause:pull"],
        "client_id": ["containerd-client"],
    }


def test_the_posted_login_follows_no_redirect(serve, shelf, route, verdict):
    other = serve(lambda request: Answer(403))
    mirror = serve(behind_tokens(shelf, serve(lambda request: Answer(307, headers={"Location": other.url}))))
    assert verdict(**route(mirror.url, logins={mirror.address: LOGIN})) == "fail/auth"
    assert [request.body for request in other.requests] == [b""]


@pytest.mark.parametrize(
    ("puller", "versions", "expected"),
    [
        (Puller.DAEMON, {"version": "2.0.5"}, "auth"),
        (Puller.DAEMON, {"version": "2.1.0", "client_version": "2.0.5"}, ""),
        (Puller.CLIENT, {"version": "2.1.0", "client_version": "2.0.5"}, "auth"),
        (Puller.CTR, {"version": "1.7.24"}, "auth"),
    ],
)
def test_a_header_reaches_the_token_server_from_2_1(serve, shelf, route, examine, puller, versions, expected):
    mirror = serve(behind_tokens(shelf, serve(behind_login(lambda request: GRANT))))
    endpoint = Endpoint(mirror.url, headers={"Authorization": basic(LOGIN)})
    (finding,) = examine(**route(endpoint, image=replace(PAUSE, puller=puller), **versions))
    assert (finding.cause, "2.1)" in finding.fix) == (expected, bool(expected))


def test_containerd_takes_a_login_only_under_the_server_s_own_name(serve, shelf, route, examine):
    mirror = serve(behind_login(shelf))
    (finding,) = examine(**route(mirror.url, logins={f"{mirror.address}/pause": LOGIN}))
    assert finding.cause == "auth"
    assert f"containerd_registry_auth with registry: {mirror.address};" in finding.fix
    assert Logins({"docker.io": LOGIN}, is_exact=True).for_source("registry-1.docker.io", "library/a") is None


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("registry.test", "pass"),
        ("*.test/pau", "pass"),
        ("*", "fail/auth"),
        ("registry.test:5", "fail/auth"),
        ("{}", "fail/auth"),
    ],
)
def test_the_kubelet_chooses_by_the_image_s_name(serve, shelf, route, verdict, kubelet_has, key, expected):
    mirror = serve(behind_login(shelf))
    kubelet_has({key.format(mirror.address): LOGIN})
    assert verdict(**route(mirror.url)) == expected


def test_who_gets_the_kubelet_s_logins(serve, shelf, route, verdict, kubelet_has):
    mirror, wrong = serve(behind_login(shelf)), Login("other", "s3cret")
    kubelet_has({"registry.test/pause": wrong, "registry.test": LOGIN})
    assert verdict(**route(mirror.url)) == "pass"
    assert verdict(**route(mirror.url, image=replace(PAUSE, by_kubelet=False))) == "fail/auth"
    assert verdict(**route(Endpoint(mirror.address, skip_verify=True), engine=Engine.CRIO)) == "fail/auth"
    kubelet_has({"registry.test": wrong})
    assert verdict(**route(mirror.url, logins={mirror.address: LOGIN})) == "fail/auth"


def test_the_kubelet_reads_only_its_first_usable_file(serve, shelf, route, verdict, kubelet_has, tmp_path):
    mirror = serve(behind_login(shelf))
    kubelet_has({"registry.test": LOGIN})
    (tmp_path / "kubelet.json").rename(tmp_path / "docker.json")
    assert verdict(**route(mirror.url)) == "pass"
    (tmp_path / "kubelet.json").write_text("{")
    assert verdict(**route(mirror.url)) == "pass"
    kubelet_has({})
    assert verdict(**route(mirror.url)) == "fail/auth"


def test_a_redirect_gets_only_its_own_login(serve, shelf, route, verdict, kubelet_has):
    other = serve(behind_login(shelf))
    mirror = serve(lambda request: Answer(307, headers={"Location": other.url + request.path}))
    assert verdict(**route(mirror.url, logins={mirror.address: LOGIN})) == "fail/auth"
    kubelet_has({"registry.test": LOGIN})
    assert verdict(**route(mirror.url)) == "unknown/auth"
    assert {request.headers.get("Authorization") for request in other.requests} == {None}
    assert verdict(**route(mirror.url, logins={other.address: LOGIN})) == "pass"
