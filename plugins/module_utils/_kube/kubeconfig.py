# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The cluster and the user of one context of a kubeconfig.

What is wrong with the file is said by naming its lists, entries and keys. No value is quoted, and no parser's message:
a key that was pasted into the wrong field is still a secret.
"""

from __future__ import annotations

import base64
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Mapping
from urllib.parse import unquote, urlsplit

from .._core.redaction import HIDDEN, is_content, masked_server, split_login
from .._http.urls import is_web_url
from .api import ApiError

_LARGEST = 16 * 2**20
_KINDS = {str: "text", list: "a list", dict: "a mapping", bool: "true or false"}


@dataclass(frozen=True)
class Section:
    """A mapping in a kubeconfig, which can say where it is without showing what it holds."""

    file: Path
    place: str
    values: Mapping[str, Any] = field(repr=False)

    def error(self, what: str) -> ApiError:
        return ApiError("bad_kubeconfig", f"{self.file} cannot be used: {self.place} {what}")

    def get(self, key: str, kind: type, *, required: bool = False) -> Any:
        """The value, or an empty one of its kind."""
        value = self.values.get(key)
        if kind is str and type(value) in (int, float):  # YAML takes an unquoted name or password for a number
            value = str(value)
        if value is not None and not isinstance(value, kind):
            raise self.error(f"has a value for {key} that is not {_KINDS[kind]}")
        if required and not value:
            raise self.error(f"has no {key}")
        return value or kind()

    def section(self, key: str) -> Section:
        return Section(self.file, f"the {key} of {self.place}", self.get(key, dict))

    def entries(self, key: str) -> list[Section]:
        found = []
        for number, entry in enumerate(self.get(key, list), 1):
            found.append(Section(self.file, f"entry {number} of {key}", entry))
            if not isinstance(entry, dict):
                raise found[-1].error("is not a mapping")
        return found

    def content(self, key: str) -> bytes:
        """Of the file that `key` names, from the kubeconfig's directory."""
        try:
            return _read(self.file.parent / self.get(key, str))
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", "it is no path")
            raise self.error(f"has a {key} that cannot be read: {reason}") from None

    def pem(self, key: str) -> dict[str, str]:
        """A certificate or key as `KEY-data`, whichever way it was given."""
        name = f"{key}-data"
        try:
            data = base64.b64decode("".join(self.get(name, str).split()), validate=True)
        except ValueError:
            raise self.error(f"has a {name} that is not base64") from None
        data = data or (self.content(key) if self.get(key, str) else b"")
        return {name: base64.b64encode(data).decode()} if data else {}


@dataclass(frozen=True)
class Context:
    cluster: Section
    user: Section

    @property
    def server(self) -> str:
        """The server's URL without a login, query or fragment, so it may be shown."""
        url = self.cluster.get("server", str, required=True).strip()
        if not url.lower().startswith("https://") or self.cluster.get("insecure-skip-tls-verify", bool):
            raise ApiError("bad_kubeconfig", f"{self.cluster.file} does not verify the server's certificate")
        if not is_web_url(url) or masked_server(url) == HIDDEN:
            raise self.cluster.error("has a server that is not a URL such as https://api.example:6443")
        parts = urlsplit(url)
        return f"https://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"

    def cluster_settings(self) -> dict[str, Any]:
        """Checked, and in the form of a kubeconfig that needs no other file."""
        texts = {key: self.cluster.get(key, str).strip() for key in ("tls-server-name", "proxy-url")}
        return _given({"server": self.server, **texts, **self.cluster.pem("certificate-authority")})

    def user_settings(self) -> dict[str, Any]:
        """Likewise, but without an exec plugin."""
        login = {key: self.user.get(key, str) for key in ("username", "password")}
        # kubectl sends the login of the server's URL where it has no other.
        if not login["username"]:
            username, _colon, password = split_login(self.cluster.get("server", str).strip())[0].partition(":")
            login = {"username": unquote(username), "password": unquote(password)}
        return {
            **(login if login["username"] else {}),
            **_given({"token": self._token(), "auth-provider": self.user.get("auth-provider", dict)}),
            **self.user.pem("client-certificate"),
            **self.user.pem("client-key"),
        }

    def _token(self) -> str:
        key, token = "token", self.user.get("token", str).strip()
        if not token and self.user.get("tokenFile", str):
            key, token = "tokenFile", self.user.content("tokenFile").decode("utf-8-sig", "replace").strip()
            if not token:
                raise self.user.error("has a tokenFile that is empty")
        if not fits_header(token):
            raise self.user.error(f"has a {key} with a line break or another character that no HTTP header may hold")
        return str(token)


def fits_header(value: str) -> bool:
    return value.isascii() and value.isprintable()


def read_context(path: str, name: str) -> Context:
    """The context of that name, or else the current one. Raises ApiError."""
    top = _parse(Path(path).absolute())
    contexts, clusters, users = (_by_name(top, kind) for kind in ("context", "cluster", "user"))
    name = name or top.get("current-context", str, required=True)
    if name not in contexts:
        raise top.error(f"has no context '{name}'; it has {', '.join(sorted(contexts)[:10]) or 'none'}")
    context = contexts[name]
    cluster, user = context.get("cluster", str, required=True), context.get("user", str)
    if cluster not in clusters:
        raise context.error("names a cluster that is not in the list clusters")
    if user and user not in users:
        raise context.error("names a user that is not in the list users")
    return Context(clusters[cluster], users.get(user, Section(top.file, "the user", {})))


def _parse(file: Path) -> Section:
    import yaml  # noqa: PLC0415 - it comes with the client, and a host may have neither

    try:
        document = next(yaml.safe_load_all(_read(file)), None)
    except OSError as error:
        if is_content(str(file)):
            raise ApiError("bad_kubeconfig", "the kubeconfig was given as text; expected the path of a file") from None
        raise ApiError("bad_kubeconfig", f"{file} cannot be read: {error.strerror}") from None
    except Exception as error:  # noqa: BLE001 - the parser raises anything for a malformed value
        mark = getattr(error, "problem_mark", None)
        where = f" (line {mark.line + 1})" if mark else ""
        raise ApiError("bad_kubeconfig", f"{file} is not a valid kubeconfig{where}") from None
    if not isinstance(document, dict):
        what = "is empty" if document is None else "is not a kubeconfig, which is a mapping with clusters and users"
        raise Section(file, "it", {}).error(what)
    return Section(file, "it", document)


def _by_name(top: Section, kind: str) -> dict[str, Section]:
    found: dict[str, Section] = {}
    for entry in top.entries(f"{kind}s"):
        name = entry.get("name", str, required=True)
        found.setdefault(name, Section(top.file, f"the {kind} '{name}'", entry.get(kind, dict)))
    return found


def _read(file: Path) -> bytes:
    with file.open("rb") as opened:
        data = opened.read(_LARGEST + 1)
    if len(data) > _LARGEST:
        raise OSError(0, f"it is larger than {_LARGEST >> 20} MiB")
    return data


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value}
