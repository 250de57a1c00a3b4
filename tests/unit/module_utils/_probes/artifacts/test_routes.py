import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._http.failures import FetchError
from ansible_collections.scaleguard.kube.plugins.module_utils._http.model import Environment, Login
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.logins import Logins
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.model import (
    Endpoint,
    Engine,
    Image,
    Registry,
    Runtime,
)
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.reference import parse_reference
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.routes import route_of


def sources(text, engine, *registries, **settings):
    runtime = Runtime(engine, registries, certs_dirs=(), **settings)
    return route_of(Image("a", text), parse_reference(text), runtime, Environment(), Logins(runtime.logins)).sources


def urls(*arguments):
    return [source.url("|".join(source.schemes), "") + source.query for source in sources(*arguments)]


@pytest.mark.parametrize(
    ("endpoint", "expected"),
    [
        (Endpoint("m"), "https://m/v2/a/?ns=quay.io"),
        (Endpoint("http://m/cache/"), "http://m/cache/v2/a/?ns=quay.io"),
        (Endpoint("https://m/cache/v2"), "https://m/cache/v2/a/?ns=quay.io"),
        (Endpoint("https://m", override_path=True), "https://m/a/?ns=quay.io"),
        (Endpoint("http://m", skip_verify=False), "https|http://m/v2/a/?ns=quay.io"),
        (Endpoint("http://m:80", skip_verify=False), "http://m:80/v2/a/?ns=quay.io"),
    ],
)
def test_a_containerd_mirror(endpoint, expected):
    assert urls("quay.io/a", Engine.CONTAINERD, Registry("quay.io", (endpoint,))) == [expected, "https://quay.io/v2/a/"]


@pytest.mark.parametrize(
    ("text", "registries", "expected"),
    [
        ("nginx", [], "https://registry-1.docker.io/v2/library/nginx/"),
        ("nginx", [Registry("docker.io", server=Endpoint("https://docker.io"))], "https://docker.io/v2/library/nginx/"),
        ("localhost:5000/a", [], "https|http://localhost:5000/v2/a/"),
        ("quay.io/a", [Registry("_default", server=Endpoint("m"))], "https://m/v2/a/?ns=quay.io"),
    ],
)
def test_containerds_last_resort(text, registries, expected):
    assert urls(text, Engine.CONTAINERD, *registries) == [expected]


def test_crio_rewrites_by_the_longest_prefix():
    registries = (
        Registry("quay.io", server=Endpoint("other")),
        Registry("quay.io/calico", (Endpoint("m:5000/net", skip_verify=True),), Endpoint("main/calico")),
        Registry("quay.io/calico/no", blocked=True),
        Registry("*.example.org", (Endpoint("wild"),)),
    )
    assert urls("quay.io/calico/node", Engine.CRIO, *registries) == [
        "https|http://m:5000/v2/net/node/",
        "https://main/v2/calico/node/",
    ]
    assert urls("a.example.org/b", Engine.CRIO, *registries) == ["https://wild/v2/b/", "https://a.example.org/v2/b/"]
    with pytest.raises(FetchError, match="block"):
        urls("quay.io/calico/no", Engine.CRIO, *registries)


def test_crio_searches_for_a_short_name():
    searched = (Registry("quay.io", unqualified=True), Registry("docker.io", unqualified=True))
    assert urls("nginx", Engine.CRIO, *searched) == [
        "https://quay.io/v2/nginx/",
        "https://registry-1.docker.io/v2/library/nginx/",
    ]
    with pytest.raises(FetchError, match="no registry to search"):
        urls("nginx", Engine.CRIO)


def test_docker_has_mirrors_only_for_docker_hub():
    hub = Registry("docker.io", (Endpoint("http://m"),))
    assert urls("a/b", Engine.DOCKER, hub) == ["http://m/v2/a/b/", "https://registry-1.docker.io/v2/a/b/"]
    assert urls("quay.io/b", Engine.DOCKER, hub) == ["https://quay.io/v2/b/"]


def test_the_most_specific_login_is_chosen():
    logins = {"docker.io": Login("all"), "docker.io/team": Login("team"), "docker.io/te": Login("other")}
    chosen = [
        sources(name, Engine.CRIO, logins=logins)[0].login for name in ("docker.io/team/a", "docker.io/b/a", "c.io/a")
    ]
    assert chosen == [Login("team"), Login("all"), None]
