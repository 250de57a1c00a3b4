# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The container runtime as kubespray will configure it: its mirrors, logins and proxy."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from typing import Any

from ....module_utils._core.errors import InputError
from ....module_utils._http.model import Environment, KeyPair, Login
from ....module_utils._probes.artifacts.model import Endpoint, Engine, Registry, Runtime
from ..._ansible.variables import flag
from .checkout import Kubespray
from .proxies import daemon_environment
from .variables import HostVariables

_Entry = Mapping[str, Any]


def engine_of(variables: HostVariables) -> Engine:
    name = variables.container_manager
    if name not in [engine.value for engine in Engine]:
        raise InputError(f"container_manager is '{name}'; expected containerd, crio or docker")
    return Engine(name)


def runtime_for(variables: HostVariables, kubespray: Kubespray) -> Runtime | None:
    """None where kubespray leaves the host's own runtime as it is."""
    if not variables.installs_runtime:
        return None
    engine = engine_of(variables)
    configure = {Engine.CONTAINERD: _containerd, Engine.CRIO: _crio, Engine.DOCKER: _docker}[engine]
    try:
        return configure(variables, kubespray, daemon_environment(variables))
    except KeyError as error:
        raise InputError(f"an entry of the {engine.value} registry settings lacks the key {error}") from error
    except (TypeError, ValueError, AttributeError, IndexError):
        raise InputError(f"the {engine.value} registry settings are not shaped as kubespray's docs show") from None


def _containerd(variables: HostVariables, kubespray: Kubespray, environment: Environment) -> Runtime:
    reads = kubespray.features.hosts_toml_reads
    registries = {}
    for entry in variables.containerd_registries_mirrors:
        # A key that this release's template does not read has no effect.
        server = entry.get("server") if reads("item.server") else None
        mirrors = [{key: one[key] for key in one if reads(f"mirror.{key}")} for one in entry["mirrors"]]
        # Each prefix has one file, so its last entry wins.
        registries[entry["prefix"]] = Registry(
            entry["prefix"], tuple(map(_containerd_mirror, mirrors)), Endpoint(server or f"https://{entry['prefix']}")
        )
    first_series = str(variables.attempt("containerd_version")).startswith("1.")
    config = kubespray.features.containerd_config_uses(first_series=first_series)
    logins = variables.containerd_registry_auth if "containerd_registry_auth" in config or not config else []
    return Runtime(
        Engine.CONTAINERD,
        tuple(registries.values()),
        _logins(logins),
        environment=environment,
        config_dir=variables.containerd_cfg_dir,
        version=variables.version_of("containerd_version"),
        client_version=variables.version_of("nerdctl_version"),
    )


def _containerd_mirror(mirror: _Entry) -> Endpoint:
    return Endpoint(
        mirror["host"],
        _strings(mirror["capabilities"]),
        skip_verify=flag(mirror.get("skip_verify")),
        override_path=flag(mirror.get("override_path")),
        ca=_strings(mirror.get("ca", [])),
        client=tuple(KeyPair(pair[0], pair[1]) for pair in mirror.get("client", ())),
        headers={name: ", ".join(_strings(value)) for name, value in mirror.get("header", {}).items()},
    )


def _crio(variables: HostVariables, _kubespray: Kubespray, environment: Environment) -> Runtime:
    def location(entry: _Entry) -> Endpoint:
        return Endpoint(entry["location"], skip_verify=flag(entry.get("insecure")))

    registries = tuple(
        Registry(
            entry.get("prefix") or entry["location"],
            tuple(map(location, entry.get("mirrors", ()))),
            location(entry),
            blocked=flag(entry.get("blocked")),
            unqualified=bool(entry.get("unqualified")),
        )
        for entry in variables.crio_registries
    )
    logins = _logins(variables.crio_registry_auth)
    insecure = tuple(variables.crio_insecure_registries)
    return Runtime(Engine.CRIO, registries, logins, insecure, environment, version=variables.version_of("crio_version"))


def _docker(variables: HostVariables, _kubespray: Kubespray, environment: Environment) -> Runtime:
    mirrors = tuple(map(Endpoint, variables.docker_registry_mirrors))
    return Runtime(
        Engine.DOCKER,
        (Registry("docker.io", mirrors),) if mirrors else (),
        insecure=tuple(variables.docker_insecure_registries),
        environment=environment,
    )


def _logins(entries: list[dict[str, Any]]) -> dict[str, Login]:
    logins = {}
    for entry in entries:
        if {"registry", "username", "password"} <= entry.keys():
            logins[entry["registry"]] = Login(str(entry["username"]), str(entry["password"]))
        elif {"registry", "auth"} <= entry.keys():
            username, _colon, password = base64.b64decode(entry["auth"]).decode().partition(":")
            logins[entry["registry"]] = Login(username, password)
    return logins


def _strings(value: object) -> tuple[str, ...]:
    return tuple(map(str, value if isinstance(value, list) else [value]))
