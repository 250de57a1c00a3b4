import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.scaleguard.kube.plugins.module_utils._core.versions import Version, find_version


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("v1.34.3-eks-113cf36", Version(1, 34, 3)),
        ("containerd github.com/containerd/containerd/v2 v2.2.3 77c84241", Version(2, 2, 3)),
        ("cri-o://1.34.2", Version(1, 34, 2)),
        ("4.18.0-553.el8_10.x86_64", Version(4, 18, 0)),
        ("28.3", Version(28, 3, 0)),
        ("latest", None),
    ],
)
def test_versions_are_found_as_programs_print_them(text, version):
    assert find_version(text) == version


@given(
    st.tuples(*[st.integers(0, 999)] * 3), st.sampled_from(["", "v", "Kubernetes v"]), st.sampled_from(["", "+k3s1"])
)
def test_a_version_survives_its_dressing(parts, before, after):
    assert find_version(f"{before}{Version(*parts)}{after}") == parts


@given(st.text("0123456789.v-", max_size=30) | st.text())
def test_whatever_is_found_in_any_text_is_found_again_in_its_own_spelling(text):
    version = find_version(text)
    assert version is None or find_version(str(version)) == version
