# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reads the files that configure a runtime. A missing file is an empty one; an unusable one is a failure."""

from __future__ import annotations

import base64
import json
from pathlib import Path

from ..._core.tables import Table, table_at
from ..._http.failures import Cause, Failure, FetchError
from ..._http.model import Login
from ..host.tree import bounded_text
from .toml import TomlError, parse_toml


def read_text(path: Path) -> str:
    try:
        return bounded_text(path, "utf-8-sig", "strict")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeError:
        raise unusable(path, "is not UTF-8") from None
    except OSError as error:
        raise unusable(path, f"cannot be read ({error.strerror})") from None


def read_toml(path: Path) -> Table:
    try:
        return parse_toml(read_text(path))
    except TomlError as error:
        raise unusable(path, f"is not valid TOML ({error})") from None


def read_json(path: Path) -> Table:
    try:
        return table_at(json.loads(read_text(path).strip() or "{}"))
    except json.JSONDecodeError as error:
        raise unusable(path, f"is not valid JSON (line {error.lineno})") from None


def read_logins(path: Path) -> dict[str, Login]:
    """By `host[:port][/namespace]`, from a file in the format of ~/.docker/config.json."""
    entries = table_at(read_json(path), "auths")
    logins = {key.rpartition("://")[2].rstrip("/"): login_from(table_at(entries, key)) for key in entries}
    return {key[:-3] if key.endswith(("/v1", "/v2")) else key: login for key, login in logins.items() if login}


def login_from(entry: Table) -> Login | None:
    """From `username` and `password`, or from `auth`, which is both in base64."""
    if entry.get("username"):
        return Login(str(entry["username"]), str(entry.get("password", "")))
    try:
        username, colon, password = base64.b64decode(str(entry.get("auth", ""))).decode().partition(":")
    except ValueError:
        return None
    return Login(username, password) if colon else None


def unusable(path: Path, seen: str) -> FetchError:
    """A running daemon may have read the file when it was sound, so this does not prove that a pull fails."""
    return FetchError(Failure(Cause.CONFIGURATION, str(path), seen, certain=False))
