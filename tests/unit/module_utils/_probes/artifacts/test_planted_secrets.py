"""A secret in any place of a URL is in no finding, and the rest of the URL stays readable."""

import string

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError
from ansible_collections.scaleguard.kube.plugins.module_utils._core.excerpts import quoted
from ansible_collections.scaleguard.kube.plugins.module_utils._core.redaction import redact
from ansible_collections.scaleguard.kube.plugins.module_utils._http.urls import shown_url
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.entries import file_from, image_from
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.model import File
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.join_watch.prometheus.prometheus import (
    parse_address,
)
from tests.lab.artifacts.scripted import Answer
from tests.lab.planted import URL_PLACES, leaks, url_secrets

servers = st.sampled_from(["mirror", "mirror.example:8443", "10.0.0.1:80", "[fd00::1]:5000"])
surroundings = st.sampled_from(["{}", "GET {}: failed", "({})", 'url="{}"', r"err=\"Get \\\"{}\\\": EOF\"", "<{}>"])
places = pytest.mark.parametrize("form", URL_PLACES.values(), ids=URL_PLACES)


def reads_two_ways(form, parts):
    """Then the server and the file may be part of a query's value, and are hidden."""
    return "{secret}" in form and "=" in parts["secret"] and bool(set("?#;") & set(parts["secret"]))


@places
@given(url_secrets(string.punctuation + " \né"), servers, st.sampled_from(["https", "http", "ftp"]))
def test_a_url_that_we_hold(form, parts, server, scheme):
    shown = shown_url(form.format(scheme=scheme, server=server, file="bin/kubelet", **parts))
    assert leaks(shown) == []
    assert shown.startswith(f"{scheme}://")
    assert f"{server}/bin/kubelet" in shown or reads_two_ways(form, parts)
    assert redact(shown) == shown


@places
@given(url_secrets(), servers, surroundings)
def test_a_url_in_foreign_text(form, parts, server, around):
    text = around.format(form.format(scheme="https", server=server, file="bin/kubelet", **parts))
    for shown in (redact(text), quoted(text)):
        assert leaks(shown) == []
        assert shown.startswith(around.partition("{}")[0] + "https://")
        assert f"{server}/bin/kubelet" in shown or reads_two_ways(form, parts)


@places
@pytest.mark.parametrize("read", [lambda url: file_from(url).name, image_from, parse_address])
@settings(max_examples=30)
@given(url_secrets(), servers)
def test_a_url_in_a_setting(form, read, parts, server):
    try:
        said = str(read(form.format(scheme="https", server=server, file="kubelet", **parts)))
    except InputError as error:
        said = str(error)
    assert leaks(redact(said) if ";" in form else said) == []


@places
def test_a_url_that_is_probed(form, examine, serve):
    server = serve(lambda request: Answer(404))

    @settings(max_examples=15, suppress_health_check=list(HealthCheck))
    @given(url_secrets())
    def probe(parts):
        url = form.format(scheme="http", server=server.address, file="kubelet", **parts)
        (finding,) = examine(files=(File("kubelet", url),))
        assert leaks(str(finding)) == []
        assert f"{server.address}/kubelet" in finding.message or reads_two_ways(form, parts)

    probe()


def test_a_login_that_was_taken_for_a_server_is_explained(examine):
    (finding,) = examine(files=(file_from("https://TOK/EN@mirror/kubelet"),))
    assert finding.message == "kubelet: *** does not resolve (for https://***@mirror/kubelet)"
    assert finding.fix.startswith("if the URL has a login, write each / ? # @ in it as %2F %3F %23 %40")
