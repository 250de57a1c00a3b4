# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The route to registries that the options of artifact_check describe."""

from __future__ import annotations

from typing import Any, Container, Mapping, Sequence

from ..._core.errors import InputError
from ..._http.model import Environment, KeyPair, Login
from ..._http.urls import is_web_url, shown_url
from .model import Endpoint, Registry, Runtime
from .reference import DOCKER_HUB, HUB_NAMES, HUB_SERVER, parse_reference

Entry = Mapping[str, Any]


def runtime_from(
    mirrors: Sequence[Entry], plain_http: Sequence[str], logins: Sequence[Entry], environment: Environment
) -> Runtime | None:
    """A containerd that has these settings and no others; None if there are none."""
    if not (mirrors or plain_http or logins):
        return None
    servers = {name: Endpoint(f"http://{name}") for name in (_registry(each, "plain_http") for each in plain_http)}
    registries = {name: Registry(name, server=server) for name, server in servers.items()}
    for entry in mirrors:
        prefix = "_default" if entry["prefix"] == "_default" else _registry(entry["prefix"], "registry_mirrors")
        server = Endpoint(_address(entry["server"], servers)) if entry["server"] else servers.get(prefix)
        registries[prefix] = Registry(prefix, tuple(_mirror(each, servers) for each in entry["mirrors"]), server)
    known = {_registry(each["registry"], "registry_auth"): Login(each["username"], each["password"]) for each in logins}
    return Runtime(
        registries=tuple(registries.values()),
        logins={HUB_SERVER if name == DOCKER_HUB else name: login for name, login in known.items()},
        environment=environment,
        certs_dirs=(),
    )


def _registry(text: str, option: str) -> str:
    name = (text.strip().partition("://")[2] or text.strip()).rstrip("/")
    reference = parse_reference(f"{name}/a/b")
    if name in HUB_NAMES:
        return DOCKER_HUB
    if reference is None or reference.registry != name:
        raise InputError(
            f"the option {option} has '{shown_url(text)}'; expected a registry, such as mirror.example:5000"
        )
    return name


def _address(text: str, plain: Container[str]) -> str:
    """As for containerd, HTTPS is meant where there is no scheme, unless the registry is among `plain`."""
    scheme = "http" if text.strip().partition("/")[0] in plain else "https"
    address = text.strip() if "://" in text else f"{scheme}://{text.strip()}"
    if not is_web_url(address):
        raise InputError(f"the option registry_mirrors has '{shown_url(text)}'; expected an http or https URL")
    return address


def _mirror(entry: Entry, plain: Container[str]) -> Endpoint:
    if any(len(pair) != 2 for pair in entry["client"]):
        raise InputError("client in the option registry_mirrors must list pairs of a certificate's file and its key's")
    return Endpoint(
        _address(entry["host"], plain),
        tuple(entry["capabilities"]),
        skip_verify=entry["skip_verify"],
        override_path=entry["override_path"],
        ca=tuple(entry["ca"]),
        client=tuple(KeyPair(*map(str, pair)) for pair in entry["client"]),
        headers={
            name: ", ".join(map(str, value if isinstance(value, list) else [value]))
            for name, value in entry["header"].items()
        },
    )
