import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._http.model import KeyPair
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.certs_d import (
    find_directory,
    read_directory,
)
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.model import Endpoint

HOSTS_TOML = """
server = "https://registry.example"
ca = "own.pem"

[host."https://second.example"]
  capabilities = ["Pull"]
  skip_verify = false
  ca = ["/etc/a.pem"]
  client = [["c.pem", ""], ["/d.pem", "d.key"], "e.pem"]
  [host."https://second.example".header]
    Authorization = ["Basic eDp5"]

[host.'http://first.example/v2/project']
  override_path = true
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_mirrors_keep_their_order_and_inherit_nothing(tmp_path, newline):
    (tmp_path / "hosts.toml").write_text(HOSTS_TOML, newline=newline)
    registry, ignored = read_directory(tmp_path)
    pairs = (KeyPair(f"{tmp_path}/c.pem"), KeyPair("/d.pem", f"{tmp_path}/d.key"), KeyPair(f"{tmp_path}/e.pem"))
    assert ignored is None
    assert registry.server == Endpoint("https://registry.example", ca=(f"{tmp_path}/own.pem",))
    assert registry.mirrors == (
        Endpoint(
            "https://second.example", ("pull",), False, False, ("/etc/a.pem",), pairs, {"Authorization": "Basic eDp5"}
        ),
        Endpoint("http://first.example/v2/project", override_path=True),
    )


@pytest.mark.parametrize(
    "text",
    [
        "server = ",
        "server = 1",
        "host = 'm'",
        "[host.m.example]\n[host.m]\nskip_verify = 'true'",
        "capabilities = ['fetch']",
        "ca = [1]",
    ],
)
def test_an_invalid_file_gives_way_to_certificate_files(tmp_path, text):
    for name in ("ca.crt", "me.cert", "me.key"):
        (tmp_path / name).touch()
    (tmp_path / "hosts.toml").write_text(text)
    registry, ignored = read_directory(tmp_path)
    pair = KeyPair(f"{tmp_path}/me.cert", f"{tmp_path}/me.key")
    assert (registry.mirrors, registry.server) == ((), Endpoint("", ca=(f"{tmp_path}/ca.crt",), client=(pair,)))
    assert ignored.seen.endswith("so containerd ignores it")


def test_the_spelling_with_underscores_comes_first(tmp_path):
    for name in ("mirror:5000", "mirror_5000_"):
        (tmp_path / name).mkdir()
        assert find_directory([str(tmp_path)], "mirror:5000") == tmp_path / name
