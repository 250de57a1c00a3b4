# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Hides secrets by where they stand, never by their value: a password `kube` must not garble `kubelet`.

A URL that we hold goes through `masked_url` before it becomes part of a message. `redact` is the last net, for text
that others wrote, and is used where text is shown.
"""

from __future__ import annotations

import re
from typing import Any, Container, Iterable, Iterator, Tuple

HIDDEN = "***"
BOOTSTRAP_TOKEN = re.compile(r"(?<![\w./-])([a-z0-9]{6})\.[a-z0-9]{16}(?![\w/-]|\.\w|:\d)")

_Span = Tuple[int, int]

# urllib gives one reading of a URL and no positions, and refuses the malformed ones that most need hiding.
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]{0,15}://")
_AUTHORITY = re.compile(r"[^/?#]*")
_HOST = r"(?:\[[\w:.%]+\]|[\w.~-]+)"
_SERVER = re.compile(rf"{_HOST}(?::\d{{1,5}})?(?![^/?#])")
_SERVER_AND_MORE = re.compile(rf"{_HOST}(?::\d{{1,5}}(?![^/?#])|/)[^&?]*(?![^?])")
_AT = re.compile(r"@(?!sha\d+(?::|%3[aA]))")
_MOST_READINGS = 32
_LONGEST_PATH = 250
_TAIL = re.compile(r"[?#]")
_PARAMETER = re.compile(r"[^&#]+")
_PATH_PARAMETER = re.compile(r";[\w.-]+=([^/;]+)")
_PUBLIC_PARAMETER = re.compile(r"(?:ns|scope|service|timeout|limit|fieldSelector|labelSelector)=[^@?;]*")
_NO_PASSWORD = ("", "x-oauth-basic")

# A word, or the few words of a URL whose password has spaces.
_WORD = re.compile(r"\S*?://[\w.-]{1,64}:(?!\d+\b)[^\s@]{1,64}(?: [^\s@:]{0,64}){1,4}@\S*|\S+")
_URL_WITHOUT_SCHEME = re.compile(
    r"(?<![^'\"(<=])(?:[\w.-]{0,253}(?::\d+)?/[^?]{0,2048}\?."
    rf"|[\w.-]{{1,253}}:.{{1,256}}{_AT.pattern}{_HOST}(?::\d|/))"
)
_PUNCTUATION = "'\"\\),.:;>"


def masked_url(url: str, *, keep_user: bool = True) -> str:
    """`url`, well-formed or not, without its password and the values of its query and fragment.

    People paste logins unescaped, so a URL may have several readings. What is secret in any of them is hidden.
    """
    start = _after_scheme(url)
    if url.count("@") > _MOST_READINGS:
        return url[:start] + HIDDEN
    servers = _servers(url)
    secrets = [span for server in servers for span in _login(url, start, server, keep_user=keep_user)]
    # Without a server at the end, there is no telling where the query starts.
    for server in servers if _SERVER.match(url, servers[-1]) else (start, *servers):
        secrets += _parameters(url, server, servers[-1])
    return _without(url, secrets)


def masked_server(url: str) -> str:
    """The `host[:port]` that a client contacts for `url`, unless that may be the start of an unescaped login."""
    servers = _servers(url)
    found = _AUTHORITY.match(url, servers[0])
    return found[0] if found and len(servers) == 1 else HIDDEN


def split_login(url: str) -> tuple[str, str]:
    """The login as it was written, escaped or not, and the URL without it."""
    start, server = _after_scheme(url), _servers(url)[-1]
    return url[start:server][:-1], url[:start] + url[server:]


def redact_urls(text: str) -> str:
    """`text` with each URL in it masked."""
    return _WORD.sub(_masked_word, text) if any(mark in text for mark in "@?#;") else text


def redact(text: str, names: Container[str] = ()) -> str:
    """`text` without the secrets of URLs and bootstrap tokens. `names` stay, though they may look like a token."""
    return BOOTSTRAP_TOKEN.sub(lambda word: word[0] if word[0] in names else f"{word[1]}.{HIDDEN}", redact_urls(text))


def redact_all(plain: Any, names: Container[str] = ()) -> Any:
    """`redact` for every string in plain data."""
    if isinstance(plain, str):
        return redact(plain, names)
    if isinstance(plain, dict):
        return {key: redact_all(item, names) for key, item in plain.items()}
    if isinstance(plain, (list, tuple)):
        return [redact_all(item, names) for item in plain]
    return plain


def is_content(path: str) -> bool:
    """Whether what was given as a path is rather a file's text, plain or in base64, and so must not be shown."""
    return len(path) > _LONGEST_PATH or any(mark in path for mark in ("\n", "{", ": "))


def _masked_word(found: re.Match[str]) -> str:
    word = found[0]
    first = _SCHEME.search(word) or _URL_WITHOUT_SCHEME.search(word)
    if not first:
        return word
    url = word[first.start() :].rstrip(_PUNCTUATION)
    return word[: first.start()] + masked_url(url) + word[first.start() + len(url) :]


def _after_scheme(url: str) -> int:
    scheme = _SCHEME.match(url)
    return scheme.end() if scheme else 0


def _servers(url: str) -> list[int]:
    """Where the server's name starts in each reading. That of RFC 3986 comes first, if it is valid."""
    start = _after_scheme(url)
    server, earlier = start, []
    for at in _AT.finditer(url, start):
        valid = _SERVER.match(url, server)
        if valid and not _may_end_login(url[start : valid.end()], url[valid.end() : at.start()], url[at.end() :]):
            continue
        earlier += [server] if valid else []
        server = at.end()
    return [*earlier, server]


def _may_end_login(authority: str, between: str, rest: str) -> bool:
    """Whether an "@" may end a login, though it comes after a valid `authority` and the path or query `between`."""
    path, *tail = _TAIL.split(between, maxsplit=1)
    if not tail:
        return True
    if not path or "=" not in tail[0]:
        return bool(_SERVER.match(rest))
    # As in `/path?mail=a@b`. Only a password has all of these characters, and a whole address would follow it.
    return (":" in authority or path == "/") and bool(_SERVER_AND_MORE.match(rest))


def _login(url: str, start: int, server: int, *, keep_user: bool) -> Iterator[_Span]:
    if server == start:
        return
    user, colon, password = url[start : server - 1].partition(":")
    if not (colon and keep_user) or set(user) & set("[?#"):
        yield start, server - 1
        return
    if password.lower() in _NO_PASSWORD:  # the user name is a token
        yield start, start + len(user)
    yield start + len(user) + 1, server - 1


def _parameters(url: str, server: int, last_server: int) -> Iterator[_Span]:
    tail = _TAIL.search(url, server)
    end_of_path = tail.start() if tail else len(url)
    yield from (found.span(1) for found in _PATH_PARAMETER.finditer(url, server, end_of_path))
    for found in _PARAMETER.finditer(url, end_of_path + 1):
        name, _equals, value = found[0].partition("=")
        if _PUBLIC_PARAMETER.fullmatch(found[0]):
            continue
        if value.strip("="):
            yield found.start() + len(name) + 1, found.end()
        # With no value, and a whole address after its "@", it is only the end of a password.
        elif not (found.start() < last_server < found.end() and _SERVER_AND_MORE.match(url, last_server)):
            yield found.span()


def _without(text: str, secrets: Iterable[_Span]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in sorted(secrets):
        if start > position or not pieces:
            pieces += [text[position:start], HIDDEN]
        position = max(position, end)
    return "".join(pieces) + text[position:]
