# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reads a registry's directory under certs.d as containerd does (core/remotes/docker/config/hosts.go)."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Sequence

from ..._core.tables import Table, table_at
from ..._http.failures import Cause, Failure
from ..._http.model import KeyPair
from .model import Endpoint, Registry
from .settings import read_text
from .toml import TomlError, parse_toml

ANY_REGISTRY = "_default"

_CAPABILITIES = frozenset(("pull", "resolve", "push", "referrers"))


def find_directory(roots: Sequence[str], name: str) -> Path | None:
    host, colon, port = name.rpartition(":")
    spellings = (f"{host}_{port}_", name) if colon else (name,)
    candidates = (Path(root, spelling) for root in roots for spelling in spellings)
    return next((path for path in candidates if os.path.isdir(path)), None)  # noqa: PTH112 - Path.is_dir can raise


def read_directory(directory: Path) -> tuple[Registry, Failure | None]:
    """The route that the directory sets and, if containerd would ignore its hosts.toml, why."""
    path, ignored = directory / "hosts.toml", None
    text = read_text(path)
    if text:
        try:
            return parse_hosts_toml(text, directory), None
        except TomlError as error:
            ignored = Failure(Cause.CONFIGURATION, str(path), f"is not valid ({error}), so containerd ignores it")
    return Registry(directory.name, server=certificate_files(directory)), ignored


def certificate_files(directory: Path) -> Endpoint:
    """Docker's layout, which every runtime knows: CAs are *.crt, and client certificates *.cert with *.key."""
    return Endpoint(
        "",
        ca=tuple(sorted(map(str, directory.glob("*.crt")))),
        client=tuple(
            KeyPair(str(path), str(path.with_suffix(".key")) if path.with_suffix(".key").exists() else "")
            for path in sorted(directory.glob("*.cert"))
        ),
    )


def parse_hosts_toml(text: str, directory: Path) -> Registry:
    document = parse_toml(text)
    hosts, server = document.get("host", {}), document.get("server", "")
    if not (isinstance(hosts, dict) and all(isinstance(host, dict) for host in hosts.values())):
        raise TomlError('expected tables such as [host."https://mirror.example"]')
    if not isinstance(server, str):
        raise TomlError("server must be a string")
    mirrors = tuple(_endpoint(address, table, directory) for address, table in hosts.items())
    return Registry(directory.name, mirrors, _endpoint(server, document, directory))


def _endpoint(address: str, table: Table, directory: Path) -> Endpoint:
    listed = table.get("capabilities", [])
    if not (isinstance(listed, list) and {str(name).lower() for name in listed} <= _CAPABILITIES):
        raise TomlError("capabilities must be a list of pull, resolve and push")
    return Endpoint(
        address,
        capabilities=tuple(name.lower() for name in listed) or Endpoint.capabilities,
        skip_verify=_flag(table, "skip_verify"),
        override_path=bool(_flag(table, "override_path")),
        ca=tuple(str(directory / path) for path in _strings(table.get("ca", []), "ca")),
        client=_key_pairs(table.get("client", []), directory),
        headers={name: ", ".join(_strings(value, "a header")) for name, value in table_at(table, "header").items()},
    )


def _key_pairs(value: object, directory: Path) -> tuple[KeyPair, ...]:
    pairs = [_strings(entry, "client") for entry in (value if isinstance(value, list) else [value])]
    if any(len(pair) not in (1, 2) for pair in pairs):
        raise TomlError("client must hold files, or pairs of certificate and key")
    return tuple(KeyPair(*(path and str(directory / path) for path in pair)) for pair in pairs)


def _flag(table: Table, name: str) -> bool | None:
    value = table.get(name)
    if value is None or isinstance(value, bool):
        return value
    raise TomlError(f"{name} must be true or false, without quotes")


def _strings(value: object, name: str) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in values):
        raise TomlError(f"{name} must be a string or a list of strings")
    return list(map(str, values))
