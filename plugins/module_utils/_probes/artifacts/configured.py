# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The runtime as it is configured on this host, where the plan does not say what it will be."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from ..._core.programs import output_or_nothing
from ..._core.tables import Table, list_at, strings_at, table_at
from ..._core.versions import Version, find_version
from ..._http.failures import Cause, Failure, FetchError
from ..._http.model import Environment, KeyPair, Login
from ..._http.proxies import environment_of
from ..._http.urls import is_web_url
from .certs_d import ANY_REGISTRY
from .containerd_config import (
    cri_settings,
    forces_local_pull,
    ignores_old_table,
    read_documents,
    refused_beside_config_path,
)
from .daemon import Daemon
from .model import Endpoint, Engine, Registry, Runtime
from .reference import DOCKER_HUB
from .settings import login_from, read_json, read_logins, read_toml

_CRIO_CAPABILITIES = {"digest-only": ("pull",), "tag-only": ("resolve",)}


def configured_runtime(daemon: Daemon, timeout: float, etc: Path = Path("/etc")) -> Runtime:
    if daemon.variables is None:
        seen = "runs as another user, so its proxy settings cannot be read"
        raise FetchError(Failure(Cause.CONFIGURATION, daemon.engine.value, seen, certain=False))
    environment = environment_of(daemon.variables, go=True)
    if daemon.engine is Engine.DOCKER:
        return _docker(daemon, environment, etc)
    version = find_version(output_or_nothing(daemon.program, "--version", timeout=timeout))
    runtime = _crio(etc) if daemon.engine is Engine.CRIO else _containerd(daemon, etc, version or Version(0, 0))
    return replace(runtime, environment=environment, version=str(version or ""))


def _containerd(daemon: Daemon, etc: Path, version: Version) -> Runtime:
    path = Path((daemon.option("--config", "-c") or [etc / "containerd/config.toml"])[-1])
    documents = read_documents(path)
    settings = cri_settings(documents, version)
    registry = table_at(settings, "registry")
    certs_dirs = tuple(filter(None, str(registry.get("config_path") or "").split(":")))
    if not certs_dirs and _has_default_path(registry, version, documents):
        certs_dirs = (str(etc / "containerd/certs.d"), str(etc / "docker/certs.d"))
    if certs_dirs and (refused := refused_beside_config_path(settings, first_series=version.major == 1)):
        other = "config_path" if registry.get("config_path") else "the default config_path"
        seen = f"has {refused[0]} beside {other}, so containerd starts without its CRI plugin"
        raise FetchError(Failure(Cause.CONFIGURATION, str(path), seen))
    # containerd 2 reads only the login of an entry in configs.
    mirrors, hosts = table_at(registry, "mirrors"), table_at(registry, "configs") if version.major < 2 else {}
    return Runtime(
        registries=() if certs_dirs else tuple(_inline_registry(name, mirrors, hosts) for name in {**mirrors, **hosts}),
        logins=_containerd_logins(registry),
        certs_dirs=certs_dirs,
        uses_transfer_service=version >= Version(2, 1) and not forces_local_pull(settings),
    )


def _has_default_path(registry: Table, version: Version, documents: list[Table]) -> bool:
    """From 2.2.2 it gives way to `mirrors`; before that, only to an empty path in a file of version 3."""
    if version >= Version(2, 2, 2):
        return not registry.get("mirrors")
    return version >= Version(2, 2) and not ("config_path" in registry and ignores_old_table(documents))


def _containerd_logins(registry: Table) -> dict[str, Login]:
    """An entry of the older `auths` wins, and may be named by a URL."""
    entries = {host: table_at(each, "auth") for host, each in table_at(registry, "configs").items()}
    for key, entry in table_at(registry, "auths").items():
        entries[urlsplit(key).netloc if is_web_url(key) else key] = table_at(entry)
    return {host: login for host, entry in entries.items() if (login := login_from(entry))}


def _inline_registry(name: str, mirrors: Table, hosts: Table) -> Registry:
    """From `registry.mirrors` and `registry.configs`, which config.toml has where it does not use certs.d."""

    def endpoint(address: str) -> Endpoint:
        url = address if "://" in address else f"https://{address or name}"
        parts = urlsplit(url if is_web_url(url) else "")
        tls = table_at(hosts, parts.netloc, "tls")
        return Endpoint(
            address,
            skip_verify=tls.get("insecure_skip_verify") is True or None,
            override_path=bool(parts.path),
            ca=(str(tls["ca_file"]),) if tls.get("ca_file") else (),
            client=(KeyPair(str(tls["cert_file"]), str(tls.get("key_file", ""))),) if tls.get("cert_file") else (),
        )

    addresses = strings_at(table_at(mirrors, name if name in mirrors else "*"), "endpoint")
    return Registry(ANY_REGISTRY if name == "*" else name, tuple(map(endpoint, addresses)), endpoint(""))


def _crio(etc: Path) -> Runtime:
    image: Table = {}
    for path in (etc / "crio/crio.conf", *sorted(etc.glob("crio/crio.conf.d/*"))):
        image.update(table_at(read_toml(path), "crio", "image"))
    by_prefix: dict[str, Registry] = {}
    searched: tuple[str, ...] = ()
    for path in (etc / "containers/registries.conf", *sorted(etc.glob("containers/registries.conf.d/*.conf"))):
        document = read_toml(path)
        registries = (_crio_registry(table_at(entry)) for entry in list_at(document, "registry"))
        by_prefix.update((registry.prefix, registry) for registry in registries)
        if "unqualified-search-registries" in document:
            searched = strings_at(document, "unqualified-search-registries")
    first = [replace(by_prefix.pop(name, Registry(name)), unqualified=True) for name in searched]
    return Runtime(
        Engine.CRIO,
        registries=(*first, *by_prefix.values()),
        logins=read_logins(Path(str(image["global_auth_file"]))) if image.get("global_auth_file") else {},
        insecure=strings_at(image, "insecure_registries"),
    )


def _crio_registry(entry: Table) -> Registry:
    def endpoint(table: Table, use: object = "") -> Endpoint:
        capabilities = _CRIO_CAPABILITIES.get(str(table.get("pull-from-mirror", use)), Endpoint.capabilities)
        return Endpoint(str(table.get("location", "")), capabilities, skip_verify=table.get("insecure") is True)

    use = "digest-only" if entry.get("mirror-by-digest-only") else ""
    return Registry(
        str(entry.get("prefix") or entry.get("location", "")),
        mirrors=tuple(endpoint(table_at(mirror), use) for mirror in list_at(entry, "mirror")),
        server=endpoint(entry),
        blocked=entry.get("blocked") is True,
    )


def _docker(daemon: Daemon, environment: Environment, etc: Path) -> Runtime:
    settings = read_json(Path((daemon.option("--config-file") or [etc / "docker/daemon.json"])[-1]))
    mirrors = strings_at(settings, "registry-mirrors") + daemon.option("--registry-mirror")
    proxies = table_at(settings, "proxies")
    return Runtime(
        Engine.DOCKER,
        registries=(Registry(DOCKER_HUB, tuple(map(Endpoint, mirrors))),),
        insecure=strings_at(settings, "insecure-registries") + daemon.option("--insecure-registry"),
        environment=replace(
            environment,
            http_proxy=str(proxies.get("http-proxy") or environment.http_proxy),
            https_proxy=str(proxies.get("https-proxy") or environment.https_proxy),
            no_proxy=str(proxies.get("no-proxy") or environment.no_proxy),
        ),
    )
