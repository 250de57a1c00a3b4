# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which proxy a request goes through. Python and Go read the same `no_proxy` differently."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass, field
from typing import Mapping
from urllib import request
from urllib.parse import SplitResult, unquote

from .failures import Cause, Failure, FetchError
from .model import Environment, Login

# The login runs to the last "@", as people paste passwords unescaped.
_PROXY = re.compile(r"(?:(\w+)://)?(?:(.*)@)?(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+))(?::([0-9]{1,5}))?/?")
_HOST_AND_PORT = re.compile(r"(?:\[(.*)\]|([^:]*)):([0-9]+)")


@dataclass(frozen=True)
class Proxy:
    scheme: str
    host: str
    port: int
    login: Login | None = field(repr=False)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def environment_of(variables: Mapping[str, str], *, go: bool) -> Environment:
    """Where both spellings are set, Go takes the upper-case one and Python the lower-case one."""

    def value(name: str) -> str:
        if go:
            return variables.get(name.upper()) or variables.get(name, "")
        return variables.get(name, variables.get(name.upper(), ""))

    certificates = variables.get("SSL_CERT_FILE", ""), variables.get("SSL_CERT_DIR", "")
    return Environment(value("http_proxy"), value("https_proxy"), value("no_proxy"), *certificates)


def proxy_for(url: SplitResult, environment: Environment, *, go: bool) -> Proxy | None:
    setting = environment.https_proxy if url.scheme == "https" else environment.http_proxy
    if not setting or (_go_bypasses if go else _python_bypasses)(url, environment.no_proxy):
        return None
    parts = _PROXY.fullmatch(setting.strip())
    if not parts or int(parts[5] or 0) > 65535:
        raise FetchError(Failure(Cause.PROXY, f"{url.scheme}_proxy", "is not a URL such as http://proxy:3128"))
    scheme = (parts[1] or "http").lower()
    username, _colon, password = (parts[2] or "").partition(":")
    login = Login(unquote(username), unquote(password)) if username else None
    # urllib opens a tunnel in plain text, by default on port 443, whatever the proxy's scheme.
    urllib_tunnel = not go and url.scheme == "https"
    port = int(parts[5] or (443 if urllib_tunnel or scheme == "https" else 80))
    proxy = Proxy("http" if urllib_tunnel else scheme, parts[3] or parts[4], port, login)
    if proxy.scheme not in ("http", "https") or proxy.scheme == url.scheme == "https":
        seen = f"is a proxy that speaks {scheme}, which " + ("the probe cannot use" if go else "get_url cannot use")
        raise FetchError(Failure(Cause.PROXY, str(proxy), seen, certain=not go))
    return proxy


def is_loopback(host: str) -> bool:
    return host == "localhost" or in_network(host, "127.0.0.0/8") or in_network(host, "::1")


def in_network(host: str, network: str) -> bool:
    """Whether `host` is an address inside `network`, which is an address or a CIDR."""
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network, strict=False)
    except ValueError:
        return False


def _python_bypasses(url: SplitResult, no_proxy: str) -> bool:
    return bool(request.proxy_bypass_environment(url.netloc, {"no": no_proxy}))  # type: ignore[attr-defined]


def _go_bypasses(url: SplitResult, no_proxy: str) -> bool:
    """The rules of golang.org/x/net/http/httpproxy."""
    host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)

    def matches(entry: str) -> bool:
        if entry == "*":
            return True
        with_port = _HOST_AND_PORT.fullmatch(entry)
        if with_port and int(with_port[3]) != port:
            return False
        name = (with_port[1] or with_port[2]) if with_port else entry
        if ":" in host or host.replace(".", "").isdigit():
            return in_network(host, name)
        if name.startswith((".", "*.")):
            return host.endswith(name.lstrip("*"))
        return bool(name) and (host == name or host.endswith(f".{name}"))

    return is_loopback(host) or any(matches(entry.strip()) for entry in no_proxy.lower().split(","))
