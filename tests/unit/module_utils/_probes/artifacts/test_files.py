import hashlib
import itertools
from dataclasses import replace

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._http.challenges import basic
from ansible_collections.scaleguard.kube.plugins.module_utils._http.model import Environment, Login
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts import files
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.model import File
from tests.lab.artifacts.scripted import Answer, Raw, forward

CONTENT = b"\x7fELF" + bytes(3000)
CHECKSUM = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"
LOGIN = Login("reader", "s3cret")
OK = b"HTTP/1.1 200 OK\r\n\r\n"
SHORT = 0.4


def healthy(request):
    return Answer(200, CONTENT)


def guarded(request):
    allowed = request.headers.get("Authorization") == basic(LOGIN)
    return healthy(request) if allowed else Answer(401, headers={"WWW-Authenticate": 'Basic realm="mirror"'})


def kubelet(base, **fields):
    return (File("kubelet", f"{base}/amd64/kubelet", **{"checksum": CHECKSUM, **fields}),)


def test_a_missing_file_is_named_with_its_fix(serve, examine):
    mirror = serve(lambda request: Answer(404))
    (finding,) = examine(files=kubelet(mirror.url, variable="kubelet_download_url"))
    assert finding.message == f"kubelet: 404 from {mirror.url}/amd64/kubelet"
    assert finding.fix == "put the amd64 build on the mirror, or correct kubelet_download_url"
    assert (finding.check, finding.root, finding.evidence["http_status"]) == ("artifact.file", "", 404)


def test_only_a_range_is_asked_for(serve, verdict):
    mirror = serve(healthy)
    assert verdict(files=kubelet(mirror.url)) == "pass"
    assert [(request.method, request.headers["Range"]) for request in mirror.requests] == [("GET", "bytes=0-1023")]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Answer(403), "fail/auth"),
        (Answer(410), "fail/not_found"),
        (Answer(429), "fail/rate_limited"),
        (Answer(503), "fail/server_error"),
        (Answer(302), "fail/server_error"),
        (Answer(302, headers={"Location": "/again"}), "fail/server_error"),
        (Answer(302, headers={"Location": "ftp://127.0.0.1/kubelet"}), "fail/server_error"),
        (Answer(302, headers={"Location": "http://[oops/"}), "fail/server_error"),
        (Answer(302, headers={"Location": "http://cdn.test/x?signature=s3cret"}), "fail/dns"),
        (Answer(200, b"\n<!-- sso -->\n<!DOCTYPE HTML><form>"), "fail/not_the_file"),
        (Answer(200, CONTENT, {"Content-Type": "text/html"}), "pass"),
        (Answer(200), "fail/not_the_file"),
        (Raw([b"SSH-2.0 s3cret\r\n"], hang_up=True), "fail/server_error"),
        (Raw([b"HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\nshort"], hang_up=True), "fail/server_error"),
        (Raw(), "fail/timeout"),
        (Raw(itertools.chain([b"HTTP/1.1 200 OK\r\nX: "], itertools.repeat(b"x")), 0.02), "fail/timeout"),
        (Raw(itertools.chain([OK], itertools.repeat(b"x")), 0.02), "unknown/timeout"),
        (Raw(itertools.chain([OK], itertools.repeat(CONTENT))), "pass"),
    ],
)
def test_what_a_server_sends(serve, verdict, answer, expected):
    slow = "timeout" in expected
    assert verdict(files=kubelet(serve(lambda request: answer).url), timeout=SHORT if slow else 5) == expected


@pytest.mark.parametrize("first", [Answer(429), Answer(502), Answer(416), Raw(hang_up=True)])
def test_a_passing_objection_is_followed_by_another_request(serve, verdict, first):
    answers = iter([first, Answer(200, CONTENT)])
    assert verdict(files=kubelet(serve(lambda request: next(answers)).url)) == "pass"


def test_servers_that_cannot_be_reached(verdict, refusing, dropping):
    assert verdict(files=kubelet(f"http://{refusing}")) == "fail/refused"
    assert verdict(files=kubelet(f"http://{dropping()}"), timeout=SHORT) == "fail/timeout"
    assert verdict(files=kubelet("http://nowhere.test")) == "fail/dns"


@pytest.mark.parametrize("url", ["mirror/kubelet", "http://u:s3cret#@127.0.0.1/x", "http://127.0.0.1:0", "http:///x"])
def test_a_malformed_url(verdict, url):
    assert verdict(files=(File("kubelet", url),)) == "fail/invalid"


def test_a_file_in_place_needs_no_server(verdict, refusing, tmp_path):
    wanted = kubelet(f"http://{refusing}", dest=str(tmp_path / "kubelet"))
    (tmp_path / "kubelet").write_bytes(CONTENT)
    assert verdict(files=wanted, verify_checksums=True) == "pass"
    assert verdict(files=(replace(wanted[0], checksum=""),)) == "fail/refused"
    (tmp_path / "kubelet").write_bytes(b"older")
    assert verdict(files=wanted) == "fail/refused"


def test_certificates(serve, verdict, authority):
    mirror = serve(healthy, authority.server_context())
    trusting = Environment(ssl_cert_file=str(authority.certificate))
    assert verdict(files=kubelet(mirror.url)) == "fail/tls"
    assert verdict(files=kubelet(mirror.url), file_environment=trusting) == "pass"
    assert verdict(files=kubelet(mirror.url, validate_certs=False)) == "pass"
    assert verdict(files=kubelet(f"https://{serve(healthy).address}")) == "fail/tls"


def test_logins(serve, verdict, tmp_path):
    mirror = serve(guarded)
    assert verdict(files=kubelet(mirror.url, login=LOGIN)) == "pass"
    assert "Authorization" not in mirror.requests[0].headers
    assert verdict(files=kubelet(f"http://reader:s3cret@{mirror.address}")) == "pass"
    assert verdict(files=kubelet(f"http://reader:wrong-s3cret@{mirror.address}")) == "fail/auth"
    assert verdict(files=kubelet(mirror.url)) == "fail/auth"
    (tmp_path / ".netrc").touch(0o600)
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login reader password s3cret\n")
    assert verdict(files=kubelet(mirror.url)) == "pass"


def test_a_server_that_never_asks_needs_force_basic_auth(serve, verdict):
    mirror = serve(lambda request: replace(guarded(request), headers={}))
    assert verdict(files=kubelet(mirror.url, login=LOGIN)) == "fail/auth"
    assert verdict(files=kubelet(mirror.url, login=LOGIN, force_basic_auth=True)) == "pass"


def test_a_digest_login(serve, verdict):
    def md5(text):
        return hashlib.md5(text.encode()).hexdigest()

    def script(request):
        proof = md5(f"{md5('reader:mirror:s3cret')}:n0nce:{md5(f'GET:{request.path}')}")
        challenge = Answer(401, headers={"WWW-Authenticate": 'Digest realm="mirror", nonce="n0nce"'})
        return healthy(request) if proof in request.headers.get("Authorization", "") else challenge

    assert verdict(files=kubelet(serve(script).url, login=LOGIN)) == "pass"


@pytest.mark.parametrize(
    ("script", "forced", "expected"),
    [(healthy, True, "pass"), (guarded, True, "unknown/auth"), (guarded, False, "fail/auth")],
)
def test_a_login_does_not_follow_a_redirect_to_another_server(serve, verdict, script, forced, expected):
    other = serve(script)
    mirror = serve(lambda request: Answer(307, headers={"Location": f"{other.url}/x?signature=s3cret"}))
    assert verdict(files=kubelet(mirror.url, login=LOGIN, force_basic_auth=forced)) == expected
    assert [request.headers.get("Authorization") for request in other.requests] == [None]


def test_cookies_last_through_redirects(serve, verdict):
    admit = Answer(302, headers={"Location": "/file", "Set-Cookie": "seen=1; Path=/"})
    mirror = serve(lambda request: healthy(request) if request.headers.get("Cookie") == "seen=1" else admit)
    assert verdict(files=kubelet(mirror.url)) == "pass"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_through_a_proxy(serve, verdict, authority, refusing, scheme):
    mirror = serve(healthy, authority.server_context() if scheme == "https" else None)
    proxy = serve(lambda it: forward(it) if it.headers.get("Proxy-Authorization") == basic(LOGIN) else Answer(407))

    def through(url, no_proxy=""):
        environment = Environment(
            **{f"{scheme}_proxy": url}, no_proxy=no_proxy, ssl_cert_file=str(authority.certificate)
        )
        return verdict(files=kubelet(mirror.url), file_environment=environment)

    assert through(f"http://reader:s3cret@{proxy.address}") == "pass"
    assert len(proxy.requests) == 1
    assert through(f"http://reader:wrong-s3cret@{proxy.address}") == "fail/proxy"
    assert through(f"http://reader:s3cret@{refusing}") == "fail/proxy"
    assert through("http://proxy.test:3128") == "fail/proxy"
    assert through("http://reader:s3cret@") == "fail/proxy"
    assert through(f"http://{refusing}", no_proxy="example.org, 127.0.0.1") == "pass"


def test_head_first(serve, verdict):
    good = serve(healthy).url
    no_head = serve(lambda request: Answer(405) if request.method == "HEAD" else healthy(request)).url
    no_get = serve(lambda request: Answer(404 if request.method == "GET" else 200)).url
    assert verdict(files=kubelet(no_head)) == "pass"
    assert verdict(files=kubelet(no_head, head_first=True)) == "fail/server_error"
    assert verdict(files=kubelet(no_get, head_first=True, mirrors=(no_head, good)), verify_checksums=True) == "pass"
    assert verdict(files=kubelet(good, head_first=True, mirrors=(good, no_get))) == "warn/not_found"
    assert verdict(files=kubelet(good, head_first=True, mirrors=(no_head, no_get))) == "fail/not_found"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Answer(200, CONTENT), "pass"),
        (Answer(200, CONTENT + b"!"), "fail/mismatch"),
        (Raw([b"HTTP/1.1 200 OK\r\nContent-Length: 9000\r\n\r\n", CONTENT], hang_up=True), "fail/server_error"),
        (Raw(itertools.chain([OK], itertools.repeat(CONTENT))), "unknown/too_large"),
        (Raw(itertools.chain([OK], itertools.repeat(b"x")), 0.02), "unknown/timeout"),
    ],
)
def test_streaming(serve, verdict, monkeypatch, answer, expected):
    monkeypatch.setattr(files, "LARGEST_FILE", 1 << 20)
    mirror = serve(lambda request: healthy(request) if "Range" in request.headers else answer)
    assert verdict(files=kubelet(mirror.url), verify_checksums=True, timeout=1) == expected
