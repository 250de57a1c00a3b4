import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.entries import file_from, image_from
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.model import File, Image


def test_entries():
    url = "https://mirror/a/runc.amd64?signature=x"
    assert file_from(url) == File("runc.amd64", url, variable="scaleguard_files")
    assert file_from({"url": url, "checksum": "SHA256:" + "AB" * 32}).checksum == "sha256:" + "ab" * 32
    assert image_from("quay.io/calico/node:v3") == Image("node", "quay.io/calico/node:v3", variable="scaleguard_images")


@pytest.mark.parametrize(
    ("read", "entry", "named"),
    [
        (file_from, "me:s3cret@mirror/runc", "mirror/runc"),
        (file_from, "ftp://me:s3cret@mirror/runc", "mirror/runc"),
        (file_from, "https://me:s3cret and more@mirror/runc", "mirror/runc"),
        (file_from, {"url": "https://mirror/runc", "sha256": "0"}, "sha256"),
        (file_from, {"url": "https://mirror/runc", "checksum": "0" * 64}, "runc"),
        (file_from, {"checksum": "sha256:" + "0" * 64}, "URL"),
        (file_from, None, "URL"),
        (image_from, "me:s3cret@quay.io/a", "quay.io/a"),
        (image_from, "https://me:s3cret/x@quay.io/a", "quay.io/a"),
        (image_from, 3, "'3'"),
    ],
)
def test_a_bad_entry_is_named_without_its_password(read, entry, named):
    with pytest.raises(InputError, match="scaleguard_") as raised:
        read(entry)
    assert named in str(raised.value)
    assert "s3cret" not in str(raised.value)
