import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.reference import (
    Reference,
    parse_reference,
)

DIGEST = "sha256:" + "ab" * 32

components = st.from_regex(r"[a-z0-9]{1,4}((\.|_|__|-{1,3})[a-z0-9]{1,4})?", fullmatch=True)
references = st.builds(
    Reference,
    st.sampled_from(["quay.io", "localhost", "mirror:5000", "10.0.0.1:443", "[fd00::1]:5000"]),
    st.lists(components, min_size=1, max_size=3).map("/".join),
    st.from_regex(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,8}", fullmatch=True),
    st.sampled_from(["", DIGEST]),
)


@pytest.mark.parametrize(
    ("text", "pinned"),
    [
        ("nginx", "docker.io/library/nginx:latest"),
        ("calico/node:v3", "docker.io/calico/node:v3"),
        ("index.docker.io/nginx:1", "docker.io/library/nginx:1"),
        ("mirror:5000", "docker.io/library/mirror:5000"),
        (f"quay.io/a:1@{DIGEST}", f"quay.io/a@{DIGEST}"),
    ],
)
def test_short_forms(text, pinned):
    assert parse_reference(text).pinned == pinned


@pytest.mark.parametrize(
    "text", ["", "Nginx", "a:", "a//b", "https://quay.io/a", "a@sha256:12", "a:1+b", "a:1\n", "a" * 256, "a" * 60 + "!"]
)
def test_what_runtimes_reject(text):
    assert parse_reference(text) is None


@given(references)
def test_every_part_is_read_back(reference):
    text = f"{reference.name}:{reference.tag}@{reference.digest}".rstrip("@")
    assert parse_reference(text) == reference


@given(st.text("aZ0.:/@_-[] ", max_size=12) | st.text())
def test_any_text_is_rejected_or_has_a_stable_full_form(text):
    reference = parse_reference(text)
    assert reference is None or parse_reference(reference.pinned).pinned == reference.pinned
