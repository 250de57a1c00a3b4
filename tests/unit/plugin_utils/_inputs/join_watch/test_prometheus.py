import json
import sys
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO
from urllib.parse import parse_qs, urlsplit

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.join_watch.prometheus import prometheus
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.join_watch.prometheus.prometheus import (
    parse_address,
    read_server,
)


@contextmanager
def answering(status, body=b""):
    """A server that is no Prometheus; yields its address and the logins that it was sent."""
    logins = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Authorization"])
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", logins
        server.shutdown()


@pytest.mark.parametrize(
    ("text", "url", "login"),
    [
        ("http://prom:9090/", "http://prom:9090", ""),
        ("https://ops:s3%2Fcret@[::1]/prometheus", "https://[::1]/prometheus", "ops:s3/cret"),
        ("https://ops:s3 c/r#e@t?@prom", "https://prom", "ops:s3 c/r#e@t?"),
    ],
)
def test_the_login_is_kept_apart(text, url, login):
    address = parse_address(text)
    assert (address.url, address.login) == (url, login)
    assert "s3" not in repr(address)


@pytest.mark.parametrize(
    "text", ["ops:s3cret@prom", "ftp://ops:s3cret@prom", "http://prom?key=s3cret", "http://s3cret@"]
)
def test_a_wrong_url_is_refused_without_being_quoted(text):
    with pytest.raises(InputError) as caught:
        parse_address(text)
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (401, b"", "auth"),
        (302, b"", "not_prometheus"),
        (503, b"", "server_error"),
        (200, b"<html>", "not_prometheus"),
        (200, b'{"data": []}', "not_prometheus"),
        pytest.param(200, b"[" * 10**5, "not_prometheus", id="deep"),
        pytest.param(200, b" " * (10**5 + 1), "too_large", id="large"),
    ],
)
def test_a_wrong_answer_has_a_cause_and_the_login_goes_no_further(status, body, cause, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(prometheus, "MAX_REPLY", 10**5)
    with answering(status, body) as (address, logins):
        failure = read_server(parse_address(f"http://ops:s3cret@{address}"), 60)
    assert failure.cause == cause
    assert "s3cret" not in failure.message
    assert logins == [f"Basic {b64encode(b'ops:s3cret').decode()}"]


def test_a_missing_parser_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "promql_parser", None)
    monkeypatch.delitem(sys.modules, f"{prometheus.__package__}.promql", raising=False)
    with answering(200) as (address, _logins):
        assert read_server(parse_address(f"http://{address}"), 60).cause == "no_parser"


def test_types_are_kept_and_the_jobs_of_alerts_are_left_out(monkeypatch):
    def open_url(url, **_options):
        parts = urlsplit(url)
        narrowed = parse_qs(parts.query).get("match[]") == ['{job!="",__name__!~"ALERTS.*"}']
        answers = {
            "rules": {"groups": []},
            "label/__name__/values": ["up"],
            "label/job/values": ["node"] if narrowed else ["node", "absent"],
            "metadata": {"node_load1": [{"type": "gauge", "help": "", "unit": ""}]},
        }
        return BytesIO(json.dumps({"data": answers[parts.path.removeprefix("/api/v1/")]}).encode())

    monkeypatch.setattr(prometheus, "open_url", open_url)
    server = read_server(parse_address("http://prometheus.test"), 60)
    assert (server.jobs, server.declared) == ({"node"}, {"node_load1": "gauge"})
