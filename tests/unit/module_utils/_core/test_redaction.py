import string
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.scaleguard.kube.plugins.module_utils._core.excerpts import quoted
from ansible_collections.scaleguard.kube.plugins.module_utils._core.redaction import redact, redact_all


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("404 from https://ci:kube@mirror/kubelet", "404 from https://ci:***@mirror/kubelet"),
        ("http://ci:p@ss/w0rd@proxy:3128 refused", "http://ci:***@proxy:3128 refused"),
        ("http://me@corp.example:pw@proxy:3128", "http://me@corp.example:***@proxy:3128"),
        ("https://ci:2024/Spring@mirror/k", "https://ci:***@mirror/k"),
        ("https://ghp_token@git.example/file", "https://***@git.example/file"),
        ("(https://s3.example/a?X-Amz-Signature=ab12&v=2).", "(https://s3.example/a?X-Amz-Signature=***&v=***)."),
        ("https://cdn.example/a?c2lnbmVk==", "https://cdn.example/a?***"),
        ("GET /blob?sig=ab12: failed", "GET /blob?sig=***: failed"),
        ("kubeadm join --token abcdef.0123456789abcdef.", "kubeadm join --token abcdef.***."),
        ("https://host:8080/x?next=/a@b&t=SECRET", "https://host:8080/x?next=***&t=***"),
        ("https://host:8080/x?next=/a@b/c&t=SECRET", "https://host:8080/x?next=***&t=***"),
        ("https://host:8080/x?t=SECRET&mail=a@b.example", "https://host:8080/x?t=***&mail=***"),
        ("https://host/?mail=a@b.example", "https://host/?mail=***"),
        ("https://u:p/w@host/x?next=a@b&t=SECRET", "https://u:***@host/x?next=***&t=***"),
        ("https://u:9/a?b=SECRET@host/x", "https://u:***"),
        ("https://u:9?SECRET@host/x", "https://u:***@host/x"),
        ("https://TOKEN:x-oauth-basic@host/", "https://***:***@host/"),
        ("https://TOKEN:@host/", "https://***:***@host/"),
        ("https://TOK/EN@host/x", "https://***@host/x"),
        ("https://u:9/SECRET/@host/x", "https://u:***@host/x"),
        ("https://mirror:8443/npm/@scope/package", "https://mirror:***@scope/package"),
        ("https://TOKEN@mirror:8443/npm/@scope", "https://***@mirror:***@scope"),
        ("https://u:SECRET@mirror/v2/pause@sha256:0123", "https://u:***@mirror/v2/pause@sha256:0123"),
        ("https://host/x#access_token=SECRET", "https://host/x#access_token=***"),
        ("https://host/x;jsessionid=SECRET/y", "https://host/x;jsessionid=***/y"),
        ("https://host/x?ns=https://u:SECRET@other", "https://host/x?ns=***"),
        ("GET https://ci:two words@mirror/k failed", "GET https://ci:***@mirror/k failed"),
        ("proxy ci:SECRET@proxy:3128 refused", "proxy ci:***@proxy:3128 refused"),
        ("no mirror.example:8443/k?sig=SECRET", "no mirror.example:8443/k?sig=***"),
    ],
)
def test_only_the_secret_is_hidden(text, shown):
    assert redact(text) == shown == redact(shown)


@pytest.mark.parametrize(
    "text",
    [
        "https://registry:5000/v2/pause/manifests/pause@sha256:0123",
        "https://[fd00::1]:5000/v2/pause@sha256:0123",
        "https://mirror/v2/pause/manifests/3.10?ns=registry.k8s.io",
        "https://mirror/v2/pause@sha256%3A0123",
        "registry.k8s.io/pause:3.10@sha256:0123",
        'User "oidc:alice@corp.example" cannot list nodes',
        "https://mirror:8443 refused, so ask ops@corp.example",
        "https://mirror: ask ops@corp.example",
        "getty@tty1.service failed; see #2",
        "is it on the mirror? See /var/log",
        "http://mirror.internalexample01/kubelet",
        "worker.internalexample01.example",
    ],
)
def test_what_is_no_secret_stays(text):
    assert redact(text) == text


@given(st.text(string.ascii_letters + string.digits + string.punctuation, max_size=20))
def test_no_password_survives(tail):
    shown = redact(f"via http://user:Zq{tail}@host:3128/path")
    # With `@name?key=` in the password, all that follows may as well be a query's value.
    assert shown == "via http://user:***@host:3128/path" or ({"@", "="} <= set(tail) and "Zq" not in shown)


def test_a_known_name_is_no_token():
    text = "worker.internalcluster1 has abcdef.0123456789abcdef"
    assert redact(text, {"worker.internalcluster1"}) == "worker.internalcluster1 has abcdef.***"


@pytest.mark.parametrize("length", range(90, 125, 5))
@pytest.mark.parametrize("form", ["{pad} {word} {long}", "{long} {word} {pad}{pad}"])
def test_a_shortened_line_holds_no_piece_of_a_token(form, length):
    line = form.format(pad="-" * length, word="abcdef.zzzzzzzzzzzzzzzz", long="-" * 400)
    assert "z" not in redact(quoted(line))


def test_an_excerpt_keeps_what_may_be_a_nodes_name():
    line = 'node "worker.internalcluster1" not found: invalid bearer token'
    assert quoted(line) == line


@pytest.mark.parametrize("piece", ["a@", "a/@", "a://", "=a:", "='/", "?a=b@c/", "a://b:c ", "a"])
def test_a_long_text_is_redacted_in_good_time(piece):
    started = time.process_time()
    assert redact(f"{piece * (2**16 // len(piece))}; https://u:SECRET@h/").endswith("***@h/")
    assert time.process_time() - started < 3


def test_nested_data_is_redacted():
    assert redact_all({"a": [{"url": "http://u:p@h"}, 3]}) == {"a": [{"url": "http://u:***@h"}, 3]}


def lower_case(size):
    return st.text(string.ascii_lowercase + string.digits, min_size=size, max_size=size)


surroundings = st.sampled_from(["{}", "GET {}: failed", "({})", 'url="{}"', "see '{}', then\nretry", "<{}>"])


@given(surroundings, st.lists(st.text(string.ascii_letters + string.digits + "%+/=_-.~"), min_size=1, max_size=3))
def test_no_query_value_survives(around, values):
    query = "&".join(f"p{number}=Zq{value}Zq" for number, value in enumerate(values))
    hidden = "&".join(f"p{number}=***" for number in range(len(values)))
    assert redact(around.format(f"https://cdn/a?{query}")) == around.format(f"https://cdn/a?{hidden}")


@given(surroundings, lower_case(6), lower_case(16))
def test_no_token_secret_survives(around, name, secret):
    assert redact(around.format(f"{name}.{secret}")) == around.format(f"{name}.***")


@given(st.text(st.characters(exclude_characters="@?#;.")))
def test_text_with_no_place_for_a_secret_stays(text):
    assert redact(text) == text
