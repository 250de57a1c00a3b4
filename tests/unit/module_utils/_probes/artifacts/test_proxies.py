from urllib.parse import urlsplit

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._http.failures import FetchError
from ansible_collections.scaleguard.kube.plugins.module_utils._http.model import Environment, Login
from ansible_collections.scaleguard.kube.plugins.module_utils._http.proxies import Proxy, environment_of, proxy_for


@pytest.mark.parametrize(
    ("no_proxy", "host", "python_goes_direct", "go_goes_direct"),
    [
        ("", "mirror.example", False, False),
        ("*", "mirror.example", True, True),
        ("a, EXAMPLE", "mirror.example", True, True),
        ("ample", "mirror.example", False, False),
        (".example", "example", True, False),
        ("*.example", "mirror.example", False, True),
        ("10.0.0.0/8", "10.1.2.3:5000", False, True),
        ("10.1.2.3", "10.1.2.3:5000", True, True),
        ("mirror:5000", "mirror:5000", True, True),
        ("mirror:5000", "mirror:5443", False, False),
        ("mirror:80", "mirror", False, True),
        ("fd00::/8", "[fd00::1]:5000", False, True),
        ("", "localhost", False, True),
    ],
)
def test_no_proxy(no_proxy, host, python_goes_direct, go_goes_direct):
    environment = Environment(http_proxy="proxy:3128", no_proxy=no_proxy)
    direct = [proxy_for(urlsplit(f"http://{host}/"), environment, go=go) is None for go in (False, True)]
    assert direct == [python_goes_direct, go_goes_direct]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("proxy", Proxy("http", "proxy", 80, None)),
        ("http://[fd00::1]:3128/", Proxy("http", "fd00::1", 3128, None)),
        ("http://me:p@ss%2F@proxy:3128", Proxy("http", "proxy", 3128, Login("me", "p@ss/"))),
    ],
)
def test_spellings_of_a_proxy(setting, expected):
    assert proxy_for(urlsplit("https://mirror/"), Environment(https_proxy=setting), go=True) == expected


@pytest.mark.parametrize("setting", ["socks5://proxy:1080", "https://proxy:3128"])
def test_a_proxy_that_only_a_runtime_can_use_proves_nothing(setting):
    with pytest.raises(FetchError) as raised:
        proxy_for(urlsplit("https://mirror/"), Environment(https_proxy=setting), go=True)
    assert not raised.value.failure.certain


def test_go_prefers_upper_case_and_python_lower_case():
    variables = {"http_proxy": "lower", "HTTP_PROXY": "upper"}
    assert [environment_of(variables, go=go).http_proxy for go in (True, False)] == ["upper", "lower"]
