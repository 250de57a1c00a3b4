import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.scaleguard.kube.plugins.module_utils._http.challenges import parse_challenges

names = st.text("abz_-", min_size=1, max_size=5)
challenges = st.dictionaries(names, st.dictionaries(names, st.text('a ,="\\:/', max_size=8), max_size=3), max_size=3)


def quoted(value):
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (
            ['Bearer realm="https://a/t",scope="repository:a:pull,push"'],
            {"bearer": {"realm": "https://a/t", "scope": "repository:a:pull,push"}},
        ),
        (["BEARER Realm=https://a/t?x=1, service = hub"], {"bearer": {"realm": "https://a/t?x=1", "service": "hub"}}),
        (["Negotiate", 'Basic realm="a"', 'Basic realm="b"'], {"negotiate": {}, "basic": {"realm": "a"}}),
        (['realm="no scheme"', ""], {}),
    ],
)
def test_what_registries_send(headers, expected):
    assert parse_challenges(headers) == expected


@given(challenges, st.booleans())
def test_challenges_are_read_back_from_one_header_or_several(expected, folded):
    headers = [
        f"{scheme.upper()} " + ", ".join(f"{name}={quoted(value)}" for name, value in parameters.items())
        for scheme, parameters in expected.items()
    ]
    assert parse_challenges([", ".join(headers)] if folded else headers) == expected


@given(st.text())
def test_a_bad_header_does_not_spoil_a_good_one(text):
    assert parse_challenges(['Bearer realm="a"', text])["bearer"] == {"realm": "a"}
