# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Lines from journals, events and statuses, made few, short and free of passwords."""

from __future__ import annotations

import re
from typing import Iterable
from urllib.error import URLError

from .redaction import BOOTSTRAP_TOKEN, HIDDEN, redact_urls

_LONGEST = 360
# Older kubelets print the whole container, with its environment, when it fails to start.
_CONTAINER = re.compile(r"&Container\{.*\}|&Container\{.*")
_CREDENTIAL = re.compile(
    r"""(?i)(\bBearer\s+(?!token\b)|\bAuthorization\W{1,5}Basic\s+|(?:password|passwd|secret|token|api_?key)(?:=|\\?":\s*)\\?["']?)"""
    r"""[^\s"'\\&,]+"""
)
_CALLED_TOKEN = re.compile(rf"((?i:token)\W{{1,5}}){BOOTSTRAP_TOKEN.pattern}")
_RUNTIME_ID = re.compile(r"""\s*\\?"?\b[0-9a-f]{64}\b\\?"?(?=:)""")
_GRPC = re.compile(r"rpc error: code = \w+ desc = ")
_VARYING = re.compile(r"\b[0-9a-f-]{8,}\b|\d+")


def quoted(text: str, longest: int = _LONGEST) -> str:
    """One line. The middle of a long one is left out, as Go's errors end with their cause.

    A word that only has the form of a bootstrap token may be a node's name. It is left whole, for `redact` to judge
    where the line is shown and the names are known.
    """
    line = _GRPC.sub("", _RUNTIME_ID.sub("", _CONTAINER.sub("...", " ".join(text.split()))))
    line = _CREDENTIAL.sub(rf"\1{HIDDEN}", _CALLED_TOKEN.sub(rf"\1\2.{HIDDEN}", redact_urls(line)))
    if len(line) <= longest:
        return line
    head = longest // 3
    tail = len(line) - longest + head
    for word in BOOTSTRAP_TOKEN.finditer(line):
        head = word.start() if word.start() < head < word.end() else head
        tail = word.end() if word.start() < tail < word.end() else tail
    return f"{line[:head]} ... {line[tail:]}"


def system_reason(error: BaseException) -> str:
    """Why a connection failed, in the system's words. Those of an HTTP library may quote a URL or a header."""
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    system = [each for each in causes if isinstance(each, OSError) and not isinstance(each, URLError)]
    return quoted(str(system[0])) if system else f"the request failed with {type(causes[-1]).__name__}"


def last_distinct(lines: Iterable[str], most: int) -> tuple[str, ...]:
    """The last lines that differ in more than their numbers and ids, the oldest first."""
    kept: dict[str, str] = {}
    for line in map(quoted, reversed(list(lines))):
        kept.setdefault(_VARYING.sub("", line), line)
        if len(kept) == most:
            break
    return tuple(reversed(list(kept.values())))
