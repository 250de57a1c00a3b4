import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.scaleguard.kube.plugins.module_utils._redaction import redact, redact_all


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
        "https://mirror:8443/npm/@scope/package",
        "is it on the mirror? See /var/log",
        "http://mirror.internalexample01/kubelet",
        "worker.internalexample01.example",
    ],
)
def test_what_is_no_secret_stays(text):
    assert redact(text) == text


@given(st.text(string.ascii_letters + string.digits + string.punctuation, max_size=20))
def test_no_password_survives(tail):
    assert redact(f"via http://user:Zq{tail}@host:3128/path") == "via http://user:***@host:3128/path"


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


@given(st.text(st.characters(exclude_characters="@?.")))
def test_text_with_no_place_for_a_secret_stays(text):
    assert redact(text) == text
