# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The servers that a runtime asks for an image, in its order, and how it talks to each.

Each client has its own route:

- nerdctl and ctr take the run's proxy, by Go's rules. They trust the system's store, `https_proxy_cert_file` and a
  mirror's `ca`. They log in with a mirror's headers, and nerdctl also with ~/.docker/config.json.
- The runtime's daemon takes its own proxy, and also trusts certs.d. It logs in with a mirror's headers, its own logins
  and the kubelet's config.json.
- From 2.1, containerd's daemon reads a `config_path` with several directories as none, unless a setting makes it pull
  locally. Such a path is the default from 2.2.
- From 1.35, CRI-O does not take `crio_insecure_registries` and loopback addresses for insecure.
"""

from __future__ import annotations

import posixpath
import socket
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Mapping

from ..._core.versions import Version
from ..._http.failures import Cause, Failure, FetchError
from ..._http.model import Environment, Login
from ..._http.proxies import in_network, is_loopback
from ..._http.session import Client, split_url
from ..._http.trust import Trust
from .certs_d import ANY_REGISTRY, certificate_files, find_directory, read_directory
from .logins import Logins
from .model import Endpoint, Engine, Image, Puller, Registry, Runtime
from .reference import DOCKER_HUB, HUB_SERVER, Reference, covered, names_registry, parse_reference

SHARES_HEADERS = Version(2, 1)
_CRIO_WITHOUT_INSECURE_LIST = Version(1, 35)
_CERTS_DIRS = {Engine.CRIO: ("/etc/containers/certs.d", "/etc/docker/certs.d"), Engine.DOCKER: ("/etc/docker/certs.d",)}


@dataclass(frozen=True)
class Source:
    """One server's copy of a repository."""

    server: str
    schemes: tuple[str, ...]
    """With two, plain HTTP is the fallback."""
    api_path: str
    repository: str
    client: Client
    capabilities: tuple[str, ...] = Endpoint.capabilities
    insecure: bool = False
    """Whether any failure of TLS leads to the fallback, and not only the absence of TLS."""
    query: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    logins: Logins = field(default_factory=Logins)
    as_containerd: bool = False
    """Whether the client is containerd's library, which has its own way to get a token and to tell a manifest."""
    shares_headers: bool = False
    """Whether `headers` go to the token server too, as they do from containerd 2.1."""

    @property
    def login(self) -> Login | None:
        return self.logins.for_source(self.server, self.repository)

    def url(self, scheme: str, path: str) -> str:
        return f"{scheme}://{self.server}{self.api_path}/{self.repository}/{path}"


@dataclass(frozen=True)
class Route:
    sources: tuple[Source, ...]
    one_source: bool = False
    """Whether all of an image comes from the server that resolved it. containerd starts over for each part."""
    ignored: Failure | None = None
    takes_32_bits: bool = True
    """Whether a 64-bit host falls back on such a build in an index."""


def route_of(image: Image, reference: Reference, runtime: Runtime, environment: Environment, logins: Logins) -> Route:
    """`environment` is that of the program that pulls."""
    route = {Engine.CONTAINERD: _containerd, Engine.CRIO: _crio, Engine.DOCKER: _docker}[runtime.engine]
    trust = Trust(go=True, ssl_cert_file=environment.ssl_cert_file, ssl_cert_dir=environment.ssl_cert_dir)
    found = route(image, reference, runtime, Client(runtime.engine.value, environment, trust))
    return replace(found, sources=tuple(replace(source, logins=logins) for source in found.sources))


def _containerd(image: Image, reference: Reference, runtime: Runtime, plain: Client) -> Route:
    registry, ignored = _containerd_registry(reference.registry, runtime)
    directories, none = runtime.certs_dirs or (), Registry(reference.registry)
    by_transfer = image.puller is Puller.DAEMON and runtime.uses_transfer_service
    if by_transfer and len(directories) > 1 and registry != none:
        seen = (
            f"is a list (as it is by default from 2.2), so containerd {runtime.version} reads no hosts.toml; "
            f"it must be one directory, such as {directories[0]}"
        )
        registry, ignored = none, Failure(Cause.CONFIGURATION, "config_path in containerd's config.toml", seen)
    shares = runtime.is_at_least(SHARES_HEADERS, image.puller)
    sources = (
        _containerd_source(each, reference, plain) for each in (*registry.mirrors, registry.server or Endpoint(""))
    )
    own = tuple(replace(each, as_containerd=True, shares_headers=shares) for each in sources)
    return Route(own, ignored=ignored, takes_32_bits=not by_transfer)


def _containerd_registry(name: str, runtime: Runtime) -> tuple[Registry, Failure | None]:
    """Kubespray writes the directories of the registries that it is given, and leaves the others as they are."""
    usual = (f"{runtime.config_dir or '/etc/containerd'}/certs.d",)
    planned = {registry.prefix: registry for registry in runtime.registries}
    for prefix in (name, ANY_REGISTRY):
        if prefix in planned:
            return planned[prefix], None
        directory = find_directory(usual if runtime.certs_dirs is None else runtime.certs_dirs, prefix)
        if directory:
            return read_directory(directory)
    return Registry(name), None


def _containerd_source(endpoint: Endpoint, reference: Reference, plain: Client) -> Source:
    own_server = HUB_SERVER if reference.registry == DOCKER_HUB else reference.registry
    address = endpoint.address or own_server
    url = split_url(address if address.startswith("http") else f"https://{address}")
    if not endpoint.address and is_loopback(url.hostname or ""):
        url = url._replace(scheme="https" if url.port in (None, 443) else "http")
        endpoint = replace(endpoint, skip_verify=True)
    path = posixpath.normpath(url.path).rstrip("/")
    mentions_tls = endpoint.skip_verify is not None or endpoint.ca or endpoint.client
    return Source(
        url.netloc,
        ("https", "http") if url.scheme == "http" and mentions_tls and url.port != 80 else (url.scheme,),
        path if path.endswith("/v2") or (endpoint.override_path and endpoint.address) else f"{path}/v2",
        reference.repository,
        _trusting(plain, endpoint),
        # containerd looks a tag up only where it may also pull.
        endpoint.capabilities if "pull" in endpoint.capabilities else (),
        query="" if url.netloc in (own_server, reference.registry) else f"?ns={reference.registry}",
        headers={name.title(): value for name, value in endpoint.headers.items()},
    )


def _crio(image: Image, reference: Reference, runtime: Runtime, plain: Client) -> Route:
    """The rules of containers-registries.conf(5)."""
    text, names = image.reference, [reference.name]
    if not names_registry(text):
        searched = (parse_reference(f"{entry.prefix}/{text}") for entry in runtime.registries if entry.unqualified)
        names = [found.name for found in searched if found]
    if not names:
        raise FetchError(Failure(Cause.CONFIGURATION, "CRI-O", "has no registry to search for a name without one"))
    sources = []
    for name in names:
        covering = [entry for entry in runtime.registries if covered(name, entry.prefix)]
        registry = max(covering, key=lambda entry: len(entry.prefix), default=Registry(name))
        if registry.blocked:
            raise FetchError(Failure(Cause.CONFIGURATION, "CRI-O", f"is told to block {registry.prefix}"))
        # CRI-O looks only the image's own registry up in its list, and then treats each mirror likewise.
        is_listed = _is_listed_as_insecure(f"https://{name.partition('/')[0]}", runtime)
        for endpoint in (*registry.mirrors, registry.server or Endpoint("")):
            moved = endpoint.address + name[len(covered(name, registry.prefix)) :] if endpoint.address else name
            server, _slash, repository = moved.partition("/")
            reached = replace(endpoint, address=f"https://{server}", skip_verify=endpoint.skip_verify or is_listed)
            sources.append(_docker_source(reached, repository, runtime, plain))
    return Route(tuple(sources), one_source=True, takes_32_bits=False)


def _docker(_image: Image, reference: Reference, runtime: Runtime, plain: Client) -> Route:
    mirrors = [mirror for entry in runtime.registries if entry.prefix == reference.registry for mirror in entry.mirrors]
    endpoints = (
        replace(each, skip_verify=_is_listed_as_insecure(each.address, runtime))
        for each in (*mirrors, Endpoint(f"https://{reference.registry}"))
    )
    return Route(tuple(_docker_source(each, reference.repository, runtime, plain) for each in endpoints))


def _docker_source(endpoint: Endpoint, repository: str, runtime: Runtime, plain: Client) -> Source:
    """CRI-O talks to a registry as Docker does."""
    url = split_url(endpoint.address)
    directory = find_directory(_CERTS_DIRS[runtime.engine], url.netloc)
    files = certificate_files(directory) if directory else endpoint
    insecure = bool(endpoint.skip_verify)
    return Source(
        HUB_SERVER if url.netloc == DOCKER_HUB else url.netloc,
        ("https", "http") if insecure and url.scheme == "https" else (url.scheme,),
        f"{url.path.rstrip('/')}/v2",
        repository,
        _trusting(plain, replace(files, skip_verify=insecure)),
        endpoint.capabilities,
        insecure=insecure,
    )


def _is_listed_as_insecure(address: str, runtime: Runtime) -> bool:
    """Loopback addresses always are."""
    if runtime.engine is Engine.CRIO and runtime.is_at_least(_CRIO_WITHOUT_INSECURE_LIST):
        return False
    url = split_url(address)
    if url.netloc in runtime.insecure:
        return True
    host, ranges = url.hostname, [entry for entry in runtime.insecure if "/" in entry]
    addresses = [host or ""]
    if ranges:
        with suppress(OSError, ValueError):
            addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, None)]
    return any(is_loopback(each) or any(in_network(each, cidr) for cidr in ranges) for each in addresses)


def _trusting(plain: Client, endpoint: Endpoint) -> Client:
    trust = replace(plain.trust, verify=not endpoint.skip_verify, ca=endpoint.ca, client=endpoint.client)
    return replace(plain, trust=trust)
