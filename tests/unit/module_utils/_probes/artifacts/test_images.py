import itertools
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._http import trust
from ansible_collections.scaleguard.kube.plugins.module_utils._http.model import Environment, KeyPair
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts import probe
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.daemon import Daemon
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.model import (
    Artifacts,
    Endpoint,
    Engine,
    File,
    Image,
    Puller,
    Registry,
    Runtime,
)
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.together import ProbeQuestion, run_probes
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.artifact import image as image_checks
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.checksums import Probe
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.quota import sparing_quota, with_layers
from tests.lab.artifacts.pause import PAUSE
from tests.lab.artifacts.registry import Shelf
from tests.lab.artifacts.scripted import Answer, Raw, forward


def test_a_pull_is_rehearsed_from_head_to_layer(serve, shelf, route, verdict):
    mirror, unused = serve(shelf), serve(shelf)
    assert verdict(**route(mirror.url, unused.url), timeout=60) == "pass"
    steps = [(request.method, request.path.split("/")[3], request.headers.get("Range")) for request in mirror.requests]
    assert steps == [("HEAD", "manifests", None), *[("GET", "manifests", None)] * 2, ("GET", "blobs", "bytes=0-63")]
    assert {urlsplit(request.path).query for request in mirror.requests} == {"ns=registry.test"}
    assert unused.requests == []


@pytest.mark.parametrize("index", [True, False])
def test_architecture(serve, shelf, route, verdict, examine, index):
    shelf.push("pause:3", "amd64", index=index)
    pull = route(serve(shelf).url)
    assert verdict(**pull, architecture="x86_64") == "pass"
    (finding,) = examine(**pull, architecture="arm64")
    assert finding.cause == "architecture"
    assert finding.message.endswith("has it for linux/amd64, but not for linux/arm64")


def test_a_missing_kube_proxy_says_what_will_happen(serve, route, examine):
    mirror = serve(Shelf())
    image = Image("kube-proxy", "registry.test/kube-proxy:v1.34.3", variable="kube_image_repo")
    (finding,) = examine(**route(mirror.url, image=image))
    assert finding.cause == "not_found"
    assert f"404 from {mirror.url}/v2/kube-proxy/manifests/v1.34.3" in finding.message
    assert finding.message.endswith("scale.yml would exit 0 all the same, and Services would not work on the node")
    assert finding.fix == f"push the whole image to {mirror.address}, or correct kube_image_repo"


def test_a_tolerated_image_only_warns(serve, route, examine):
    image = replace(PAUSE, warn_only="its pods pull with a secret", daemon_set="logs/agent")
    (finding,) = examine(**route(serve(Shelf()).url, image=image))
    assert finding.status.value == "warn"
    assert "its pods pull with a secret" in finding.message
    assert "DaemonSet logs/agent" in finding.fix


def test_containerd_takes_a_layer_from_any_mirror_and_crio_does_not(serve, shelf, route, verdict):
    partial = Shelf()
    partial.push("pause:3", "amd64", "arm64")
    partial.lose_layers()
    first, second = serve(partial), serve(shelf)
    assert verdict(**route(first.url)) == "fail/not_found"
    assert verdict(**route(first.url, second.url)) == "pass"
    crio = {"engine": Engine.CRIO, "version": "1.34.0", "insecure": ("registry.test",)}
    assert verdict(**route(first.address, second.address, **crio)) == "fail/not_found"
    assert verdict(**route(second.address, **crio)) == "pass"


def test_a_tag_needs_the_capability_resolve_and_a_digest_does_not(serve, shelf, route, verdict):
    mirror = Endpoint(serve(shelf).url, capabilities=("pull",))
    pinned = Image("pause", f"registry.test/pause:ignored@{shelf.push('pause:3')}")
    assert verdict(**route(mirror)) == "fail/dns"
    assert verdict(**route(mirror, image=pinned)) == "pass"


def test_override_path(serve, route, verdict):
    project = Shelf("/v2/project")
    project.push("pause:3")
    address = f"{serve(project).url}/v2/project"
    assert verdict(**route(address)) == "fail/not_found"
    assert verdict(**route(Endpoint(address, override_path=True))) == "pass"


def test_dead_mirrors_before_a_live_one(serve, shelf, route, examine, dropping, refusing):
    dead = [f"http://{address}" for address in (dropping(), dropping(), refusing, dropping(), dropping())]
    (finding,) = examine(**route(*dead, serve(shelf).url), timeout=1)
    assert finding.status.value == "pass"
    assert finding.message.count("did not answer") == 4


def test_a_mirror_that_stalls_on_one_image_is_waited_for_once(serve, shelf, route, examine):
    stalling = serve(lambda request: Raw() if "pause" in request.path else Answer(200, b"a file"))
    findings = examine(**route(stalling.url, serve(shelf).url), files=(File("runc", stalling.url),), timeout=1)
    assert [finding.status.value for finding in findings] == ["pass", "pass"]


def test_a_dead_mirror_is_one_root_cause_however_much_is_on_it(serve, route, examine, dropping):
    dead, live = dropping(), serve(lambda request: Answer(200, b"a file"))
    files = [File(f"file{number}", f"http://{dead}/{number}", "md5:" + "0" * 32) for number in range(100)]
    images = tuple(Image(f"image{number}", f"registry.test/image{number}:1") for number in range(100))
    pull = {**route(f"http://{dead}", f"http://{dropping()}"), "images": images}
    findings = examine(**pull, files=(*files, File("live", live.url)), timeout=2, verify_checksums=True)
    assert [finding.subject for finding in findings if not finding.status.blocks] == ["live"]
    assert {finding.root for finding in findings if finding.status.blocks} == {f"{dead} did not answer in 2 s"}


def test_the_deadline_of_the_whole_probe_gives_unknown(serve, route, examine, monkeypatch):
    monkeypatch.setattr(probe, "_PROBING", 0.01)
    stalling = serve(lambda request: Raw()).url
    findings = examine(**route(stalling), files=(File("runc", stalling),), timeout=20)
    assert [(finding.status.value, finding.root) for finding in findings] == [
        ("unknown", "the probe did not finish in 0.2 s")
    ] * 2


def test_tls(serve, shelf, route, verdict, authority, tmp_path):
    mirror, ca = serve(shelf, authority.server_context()), str(authority.certificate)
    assert verdict(**route(mirror.url)) == "fail/tls"
    assert verdict(**route(Endpoint(mirror.address, ca=(ca,)))) == "pass"
    assert verdict(**route(Endpoint(mirror.url, skip_verify=True))) == "pass"
    assert verdict(**route(serve(shelf).url, Endpoint(mirror.url, ca=(f"{tmp_path}/absent",)))) == "fail/configuration"


def test_a_certificate_without_san_does_for_get_url_but_not_for_a_runtime(serve, shelf, route, examine, authority):
    server = serve(shelf, authority.server_context("old.mirror.test", names=False))
    url, trusting = (
        f"https://old.mirror.test:{server.server_port}",
        Environment(ssl_cert_file=str(authority.certificate)),
    )
    files = (File("manifest", f"{url}/v2/pause/manifests/3"),)
    findings = examine(**route(url, environment=trusting), files=files, file_environment=trusting)
    assert [finding.cause for finding in findings] == ["", "tls"]


def test_a_client_certificate(serve, shelf, route, verdict, authority):
    mirror = Endpoint(serve(shelf, authority.server_context(wants_client=True)).url, skip_verify=True)
    pair = KeyPair(*map(str, authority.issue("client")))
    assert verdict(**route(mirror)).startswith("fail")
    assert verdict(**route(replace(mirror, client=(pair,)))) == "pass"


def test_plain_http(serve, shelf, route, examine, verdict, authority):
    plain, secure = serve(shelf), serve(shelf, authority.server_context())
    (finding,) = examine(**route(plain.address))
    assert (finding.cause, "http://" in finding.fix) == ("tls", True)
    assert verdict(**route(Endpoint(plain.url, skip_verify=False))) == "pass"
    assert verdict(**route(Endpoint(f"http://{secure.address}", skip_verify=True))) == "pass"
    assert verdict(**route(Endpoint(f"http://{secure.address}", skip_verify=False))) == "fail/tls"


@pytest.mark.parametrize("engine", [Engine.CRIO, Engine.DOCKER])
@pytest.mark.parametrize(("insecure", "expected"), [("", "fail/tls"), ("{}", "pass"), ("127.0.0.0/24", "pass")])
def test_insecure_registries(serve, shelf, verdict, engine, insecure, expected):
    name = f"plain.mirror.test:{serve(shelf).server_port}"
    runtime = Runtime(engine, insecure=(insecure.format(name),), version="1.34.0")
    assert verdict(images=(Image("pause", f"{name}/pause:3"),), runtime=runtime) == expected


def test_crio_looks_up_the_images_registry_in_its_insecure_list_and_not_the_mirror(serve, shelf, route, verdict):
    mirror = serve(shelf).address
    assert verdict(**route(mirror, engine=Engine.CRIO, insecure=(mirror,), version="1.34.0")) == "fail/tls"
    assert verdict(**route(mirror, engine=Engine.CRIO, insecure=("registry.test",), version="1.34.0")) == "pass"


def test_crio_1_35_takes_only_its_registries_for_insecure(serve, shelf, examine, verdict):
    name = serve(shelf).address
    images, runtime = (Image("pause", f"{name}/pause:3"),), Runtime(Engine.CRIO, insecure=(name,), version="1.35.0")
    (finding,) = examine(images=images, runtime=runtime)
    assert (finding.cause, finding.fix) == ("tls", "list it with insecure: true in crio_registries, or turn on its TLS")
    listed = replace(runtime, registries=(Registry(name, server=Endpoint(name, skip_verify=True)),))
    assert verdict(images=images, runtime=listed) == "pass"


@pytest.mark.parametrize(
    ("left", "expected", "requests"), [(90, "pass", 4), (20, "warn/rate_limited", 1), (0, "fail/rate_limited", 1)]
)
def test_half_of_a_quota_is_left_for_real_pulls(serve, shelf, route, verdict, left, expected, requests):
    quota = {"ratelimit-limit": "100;w=21600", "ratelimit-remaining": f"{left};w=21600"}
    hub = serve(lambda request: replace(shelf(request), headers={**shelf(request).headers, **quota}))
    assert (verdict(**route(hub.url)), len(hub.requests)) == (expected, requests)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (Answer(200, b"<html>Sign in</html>"), "fail/not_the_file"),
        (Answer(200, b'{"status": "ok"}'), "fail/not_the_file"),
        (Answer(200, b"[" * 100_000), "fail/not_the_file"),
        (Answer(200, b'{"manifests": [{"digest": "../../x"}]}'), "fail/not_the_file"),
        (Answer(200, b"{}", {"Docker-Content-Digest": "sha256:" + "0" * 64}), "fail/not_the_file"),
        (Answer(200, b'{"manifests": []}'), "fail/architecture"),
        (Answer(200, b'{"schemaVersion": 1}'), "unknown/invalid"),
        (Answer(429), "fail/rate_limited"),
        (Answer(401, headers={"WWW-Authenticate": "Bearer"}), "fail/auth"),
        (Raw(itertools.cycle([b"HTTP/1.1 200 OK\r\n\r\n" + bytes(1 << 20)])), "fail/too_large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_registry_sends(serve, route, verdict, answer, expected):
    assert verdict(**route(serve(lambda request: answer).url)) == expected


def test_a_web_site_at_the_end_of_the_route_does_not_hide_the_404(serve, route, verdict):
    assert verdict(**route(serve(Shelf()).url, serve(lambda request: Answer(200, b"<html>")).url)) == "fail/not_found"


def test_a_registry_that_refuses_head(serve, shelf, route, verdict):
    assert verdict(**route(serve(lambda it: Answer(405) if it.method == "HEAD" else shelf(it)).url)) == "pass"


def test_client_and_daemon_have_their_own_environments(serve, shelf, route, examine, authority):
    mirror, proxy = serve(shelf, authority.server_context()), serve(forward)
    daemons = Environment(https_proxy=proxy.url)
    pull = route(f"https://far.mirror.test:{mirror.server_port}", environment=daemons)
    pull["images"] += (replace(PAUSE, puller=Puller.CLIENT),)
    findings = examine(**pull, client_environment=replace(daemons, ssl_cert_file=str(authority.certificate)))
    assert [(finding.cause, finding.evidence.get("proxy")) for finding in findings] == [
        ("tls", proxy.address),
        ("", None),
    ]


def test_an_image_on_the_host_needs_no_registry(route, verdict, monkeypatch):
    monkeypatch.setattr(probe, "present_images", lambda engine, timeout: {"registry.test/pause:3"})
    assert verdict(**route()) == "pass"
    assert verdict(**route(image=replace(PAUSE, always_pull=True))) == "fail/dns"


@pytest.mark.parametrize(
    ("text", "expected"),
    [("config_path = '/a'\nmirrors.m.endpoint = ['http://m']", "fail/configuration"), ("config_path =", "pass")],
    ids=["refused by containerd", "not understood by us"],
)
def test_an_image_on_the_host_needs_a_runtime_that_starts(verdict, monkeypatch, tmp_path, text, expected):
    (tmp_path / "config.toml").write_text(f"[plugins.cri.registry]\n{text}\n")
    daemon = Daemon(Engine.CONTAINERD, "true", ("--config", str(tmp_path / "config.toml")), {})
    monkeypatch.setattr(probe, "kubelets_daemon", lambda timeout: daemon)
    monkeypatch.setattr(probe, "present_images", lambda engine, timeout: {"registry.test/pause:3"})
    assert verdict(images=(PAUSE,)) == expected


def test_a_directory_that_the_plan_does_not_replace_still_counts(serve, shelf, route, verdict, tmp_path):
    pull = {"images": (PAUSE,), "runtime": Runtime(config_dir=str(tmp_path))}
    (tmp_path / "certs.d/_default").mkdir(parents=True)
    hosts_toml = tmp_path / "certs.d/_default/hosts.toml"
    hosts_toml.write_text(f'[host."{serve(shelf).url}"]\n')
    assert (verdict(**pull), verdict(**route())) == ("pass", "fail/dns")
    hosts_toml.write_text(f'[host."{serve(shelf).url}"]\nheader.Authorization = Basic s3cret\n')
    assert verdict(**pull) == "fail/configuration"


def test_a_reference_that_no_runtime_accepts(route, verdict):
    assert verdict(**route(image=Image("pause", "https://me:s3cret@registry.test/pause:3"))) == "fail/invalid"


def test_a_probe_that_raises_is_unknown_and_the_rest_run(serve, route, examine, monkeypatch):
    monkeypatch.setattr(probe, "route_of", lambda *arguments: {}["s3cret"])
    findings = examine(**route(), files=(File("runc", serve(lambda request: Answer(200, b"a file")).url),))
    assert [(finding.status.value, finding.cause) for finding in findings] == [
        ("pass", ""),
        ("unknown", "internal_error"),
    ]


@pytest.mark.parametrize(
    ("host", "builds", "expected"),
    [
        ("amd64", ["amd64/v3"], "fail/architecture"),
        ("amd64", ["amd64/v3", "amd64/v1"], "pass"),
        ("amd64", ["386"], "pass"),
        ("arm64", ["arm64/v9"], "fail/architecture"),
        ("arm64", ["arm/v7", "arm64/v8"], "pass"),
        ("arm64", ["amd64", "arm/v7"], "warn/architecture"),
        ("arm", ["arm/v8"], "fail/architecture"),
        ("arm", ["arm"], "pass"),
    ],
)
def test_variants(serve, shelf, route, verdict, host, builds, expected):
    shelf.push("pause:3", *builds)
    assert verdict(**route(serve(shelf).url), architecture=host) == expected


@pytest.mark.parametrize("settings", [{"engine": Engine.CRIO}, {"uses_transfer_service": True}])
@pytest.mark.parametrize(
    ("host", "build", "expected"),
    [("amd64", "386", "fail/architecture"), ("arm64", "arm/v7", "fail/architecture"), ("arm64", "arm64/v8", "pass")],
)
def test_some_runtimes_take_no_32_bit_build(serve, shelf, route, verdict, settings, host, build, expected):
    shelf.push("pause:3", build, "s390x")
    mirror = serve(shelf)
    endpoint = Endpoint(mirror.address if "engine" in settings else mirror.url, skip_verify=True)
    assert verdict(**route(endpoint, **settings), architecture=host) == expected


def test_the_best_variant_is_the_one_whose_layer_counts(serve, shelf, route, verdict):
    shelf.push("pause:3", "arm/v6", "arm/v7")
    shelf.content = {path: body for path, body in shelf.content.items() if not (b"layer {" in body and b"v7" in body)}
    assert verdict(**route(serve(shelf).url), architecture="arm") == "fail/not_found"


@pytest.mark.parametrize("kind", ["application/octet-stream", "text/plain"])
def test_containerd_tells_a_manifest_by_its_content_type(serve, shelf, route, verdict, kind):
    mirror = serve(lambda request: replace(shelf(request), headers={**shelf(request).headers, "Content-Type": kind}))
    assert verdict(**route(mirror.url)) == "fail/not_the_file"


@pytest.mark.parametrize(("left", "hosts", "warns"), [(90, 3, False), (60, 61, True)])
def test_one_host_reads_the_manifests_where_pulls_are_counted(serve, shelf, route, left, hosts, warns):
    quota = {"ratelimit-limit": "100;w=21600", "ratelimit-remaining": f"{left};w=21600"}
    hub = serve(lambda request: replace(shelf(request), headers={**shelf(request).headers, **quota}))

    def ask(_by, question):
        return SimpleNamespace(answer=lambda: run_probes(question))

    read = set()
    questions = [sparing_quota(ProbeQuestion(Artifacts("amd64", **route(hub.url)), 5), read) for _host in range(hosts)]
    probes = with_layers([Probe(f"w{place}", each, run_probes(each)) for place, each in enumerate(questions)], ask)

    gets = Counter(request.path.split("/")[3] for request in hub.requests if request.method == "GET")
    assert gets == {"manifests": 2, "blobs": hosts}
    assert all(each.answer.artifacts.images[0].layer for each in probes)
    assert [each.cause for each in image_checks.quota({each.by: [each] for each in probes})] == ["rate_limited"] * warns
    assert image_checks.quota({each.by: [each] for each in probes}, tuple(each.by for each in probes)) == []


def test_a_linked_ca_is_trusted(serve, shelf, route, verdict, authority, tmp_path, monkeypatch):
    (tmp_path / "certs").mkdir()
    (tmp_path / "certs/corp.pem").symlink_to(authority.certificate)
    monkeypatch.setattr(trust, "_GO_DIRECTORIES", (str(tmp_path / "certs"),))
    assert verdict(**route(serve(shelf, authority.server_context()).url)) == "pass"


def test_a_runtime_trusts_the_directories_that_it_is_given(serve, shelf, route, verdict, authority, tmp_path):
    (tmp_path / "pki").mkdir()
    (tmp_path / "pki/corp.pem").write_bytes(authority.certificate.read_bytes())
    environment = Environment(ssl_cert_dir=f"/absent:{tmp_path}/pki")
    assert verdict(**route(serve(shelf, authority.server_context()).url, environment=environment)) == "pass"


def test_a_daemon_that_reads_no_list_of_directories(serve, shelf, examine, verdict, tmp_path):
    (tmp_path / "registry.test").mkdir()
    (tmp_path / "registry.test/hosts.toml").write_text(f'[host."{serve(shelf).url}"]\n')
    runtime = Runtime(certs_dirs=(str(tmp_path), "/absent"), uses_transfer_service=True, version="2.2.0")
    (finding,) = examine(images=(PAUSE,), runtime=runtime)
    assert (finding.status.value, finding.cause) == ("fail", "configuration")
    assert f"it must be one directory, such as {tmp_path}" in finding.message
    assert verdict(images=(PAUSE,), runtime=replace(runtime, certs_dirs=(str(tmp_path),))) == "pass"
    assert verdict(images=(replace(PAUSE, puller=Puller.CLIENT),), runtime=runtime) == "pass"
