import json

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._http.failures import FetchError
from ansible_collections.scaleguard.kube.plugins.module_utils._http.model import Environment, Login
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.configured import configured_runtime
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.daemon import Daemon
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.model import Endpoint, Engine, Registry

CRI = 'plugins."io.containerd.grpc.v1.cri".registry'


@pytest.fixture
def configured(tmp_path):
    def read(engine, files, *arguments, version="1.7.27", **variables):
        for name, text in {**files, "program": f"#!/bin/sh\necho containerd v{version}\n"}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        (tmp_path / "program").chmod(0o755)
        return configured_runtime(Daemon(engine, str(tmp_path / "program"), arguments, variables), 30, tmp_path)

    return read


def test_containerd_with_imports(configured):
    files = {
        "containerd/config.toml": f'imports = ["conf.d/*.toml"]\n[{CRI}.configs."m:5000".auth]\nauth = "bWU6cDp3"\n',
        "containerd/conf.d/a.toml": f"[{CRI}]\nconfig_path = '/a:/b'\n",
    }
    runtime = configured(Engine.CONTAINERD, files, version="2.1.9", HTTPS_PROXY="http://proxy")
    assert (runtime.certs_dirs, runtime.logins) == (("/a", "/b"), {"m:5000": Login("me", "p:w")})
    assert runtime.environment == Environment(https_proxy="http://proxy")


@pytest.mark.parametrize(("version", "directories"), [("1.7.27", 0), ("2.1.4", 0), ("2.2.0", 2)])
def test_certs_d_is_the_default_only_since_containerd_2_2(configured, version, directories):
    assert len(configured(Engine.CONTAINERD, {}, version=version).certs_dirs) == directories


def test_containerd_with_inline_mirrors(configured, tmp_path):
    text = f'[{CRI}.mirrors."*"]\nendpoint = ["https://m/v2/p"]\n[{CRI}.configs.m.tls]\ninsecure_skip_verify = true\n'
    runtime = configured(Engine.CONTAINERD, {"other.toml": text}, "containerd", "-c", f"{tmp_path}/other.toml")
    mirrors = (Endpoint("https://m/v2/p", skip_verify=True, override_path=True),)
    assert runtime.registries == (
        Registry("_default", mirrors, Endpoint("")),
        Registry("m", mirrors, Endpoint("", skip_verify=True)),
    )


def test_crio(configured, tmp_path):
    files = {
        "crio/crio.conf.d/10.conf": f"[crio.image]\nglobal_auth_file = '{tmp_path}/auth'\ninsecure_registries = ['m']",
        "auth": json.dumps({"auths": {"https://index.docker.io/v1/": {"auth": "bWU6cHc="}, "empty": {}}}),
        "containers/registries.conf": "unqualified-search-registries = ['quay.io']\n[[registry]]\nlocation = 'a.io'",
        "containers/registries.conf.d/a.conf": "[[registry]]\nprefix = 'a.io'\nlocation = 'b.io'\n"
        "mirror-by-digest-only = true\n[[registry.mirror]]\nlocation = 'm'\ninsecure = true",
    }
    runtime = configured(Engine.CRIO, files)
    assert (runtime.logins, runtime.insecure) == ({"index.docker.io": Login("me", "pw")}, ("m",))
    assert runtime.registries == (
        Registry("quay.io", unqualified=True),
        Registry("a.io", (Endpoint("m", ("pull",), skip_verify=True),), Endpoint("b.io", skip_verify=False)),
    )


def test_docker(configured):
    settings = json.dumps({"registry-mirrors": ["https://m"], "proxies": {"https-proxy": "http://file"}})
    arguments = ("dockerd", "--insecure-registry=a:5000", "--insecure-registry", "10.0.0.0/8")
    runtime = configured(Engine.DOCKER, {"docker/daemon.json": settings}, *arguments, HTTPS_PROXY="x", NO_PROXY="a")
    assert runtime.registries == (Registry("docker.io", (Endpoint("https://m"),)),)
    assert runtime.insecure == ("a:5000", "10.0.0.0/8")
    assert runtime.environment == Environment(https_proxy="http://file", no_proxy="a")


def test_settings_that_cannot_be_read_prove_nothing(configured):
    with pytest.raises(FetchError, match=r"config\.toml is not valid TOML \(line 1") as invalid:
        configured(Engine.CONTAINERD, {"containerd/config.toml": "version ="})
    with pytest.raises(FetchError, match="runs as another user") as forbidden:
        configured_runtime(Daemon(Engine.CONTAINERD), 1)
    assert (invalid.value.failure.certain, forbidden.value.failure.certain) == (False, False)


@pytest.mark.parametrize(
    ("version", "setting", "local"),
    [
        ("2.0.5", "", True),
        ("2.1.0", "", False),
        ("2.1.0", "max_concurrent_downloads = 3", False),
        ("2.1.0", "use_local_image_pull = true", True),
        ("2.2.0", "discard_unpacked_layers = true", True),
        ("2.2.0", "disable_snapshot_annotations = false", True),
        ("2.2.0", "registry.configs.m.auth.username = 'me'", True),
    ],
)
def test_some_settings_keep_containerd_from_its_transfer_service(configured, version, setting, local):
    files = {"containerd/config.toml": f"[plugins.'io.containerd.cri.v1.images']\n{setting}\n"}
    assert configured(Engine.CONTAINERD, files, version=version).uses_transfer_service is not local


MIRRORS, TLS, PATH = "mirrors.a.endpoint = ['https://m']", "configs.m.tls.ca_file = '/ca'", "config_path = '/certs'"


@pytest.mark.parametrize(
    ("version", "lines", "expected"),
    [
        ("1.7.27", (MIRRORS, PATH), "registry.mirrors beside config_path"),
        ("2.1.9", (MIRRORS, PATH), "registry.mirrors beside config_path"),
        ("2.2.1", (MIRRORS,), "registry.mirrors beside the default config_path"),
        ("1.7.27", (TLS, PATH), "registry.configs.tls beside config_path"),
    ],
)
def test_settings_with_which_containerd_has_no_cri(configured, version, lines, expected):
    with pytest.raises(FetchError, match=expected) as refused:
        configured(Engine.CONTAINERD, {"containerd/config.toml": "\n".join((f"[{CRI}]", *lines))}, version=version)
    assert refused.value.failure.certain


@pytest.mark.parametrize("version", ["2.1.9", "2.2.2"])
def test_containerd_2_takes_inline_mirrors_without_their_tls_settings(configured, version):
    runtime = configured(Engine.CONTAINERD, {"containerd/config.toml": f"[{CRI}]\n{MIRRORS}\n{TLS}"}, version=version)
    assert (runtime.certs_dirs, runtime.registries) == ((), (Registry("a", (Endpoint("https://m"),), Endpoint("")),))


def test_a_file_of_version_3_has_no_old_table(configured):
    text = f"version = 3\n[plugins.'io.containerd.cri.v1.images'.registry]\n{PATH}\n[{CRI}]\n{MIRRORS}"
    runtime = configured(Engine.CONTAINERD, {"containerd/config.toml": text}, version="2.1.9")
    assert (runtime.certs_dirs, runtime.registries) == (("/certs",), ())


@pytest.mark.parametrize(("version", "directories"), [("1.7.27", ()), ("2.1.9", ("/certs",))])
def test_an_import_replaces_the_whole_table_in_containerd_1(configured, version, directories):
    files = {
        "containerd/config.toml": f"version = 2\nimports = ['gpu.toml']\n[{CRI}]\n{PATH}",
        "containerd/gpu.toml": "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\nenable_cdi = true",
    }
    assert configured(Engine.CONTAINERD, files, version=version).certs_dirs == directories


def test_logins_in_auths(configured):
    lines = ("configs.a.auth.username = 'old'", "auths.'https://a/v2'.username = 'new'", "auths.b.username = 'me'")
    runtime = configured(Engine.CONTAINERD, {"containerd/config.toml": "\n".join((f"[{CRI}]", *lines))})
    assert runtime.logins == {"a": Login("new", ""), "b": Login("me", "")}


@pytest.mark.parametrize("engine", list(Engine))
def test_the_daemon_keeps_its_directories_of_certificates(configured, engine):
    assert configured(engine, {}, SSL_CERT_DIR="/opt/pki").environment == Environment(ssl_cert_dir="/opt/pki")


OLD, NEW = f"[{CRI}]", "[plugins.'io.containerd.cri.v1.images'.registry]"


@pytest.mark.parametrize(
    ("version", "main", "imported", "expected"),
    [
        ("2.2.1", (3, NEW, MIRRORS, "config_path = ''"), (), "mirrors"),
        ("1.7.27", (2, OLD, PATH, "[plugins.'io.containerd.cri.v1.runtime']", "enable_cdi = true"), (), "path"),
        ("2.1.4", (2, OLD, MIRRORS, NEW, PATH), (), "mirrors"),
        ("2.1.4", (3, NEW, PATH), (2, OLD, MIRRORS), "mirrors"),
        ("2.1.4", (2, OLD, MIRRORS), (3, NEW, PATH), "path"),
        ("2.1.4", (3, OLD, PATH), (2,), "path"),
        ("2.3.0", (2, OLD, PATH), (3,), "path"),
    ],
)
def test_tables_and_files_of_two_versions(configured, version, main, imported, expected):
    def text(number=None, *lines):
        return "\n".join((f"version = {number}", *lines)) if number else ""

    files = {
        "containerd/config.toml": f"imports = ['more.toml']\n{text(*main)}",
        "containerd/more.toml": text(*imported),
    }
    runtime = configured(Engine.CONTAINERD, files, version=version)
    assert (runtime.certs_dirs, len(runtime.registries)) == {"path": (("/certs",), 0), "mirrors": ((), 1)}[expected]
