# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which URLs can be fetched, and how URLs and image references are shown without their secrets."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from .._redaction import HIDDEN, redact


def shown_url(url: str) -> str:
    """`redact` finds secrets by the grammar of URLs, so a malformed one loses all that could be a login or query."""
    if is_web_url(url):
        return redact(url)
    return re.sub(r"(?s)^(\w+://)?.*@", rf"\1{HIDDEN}@", url).partition("?")[0]


def shown_reference(text: str) -> str:
    """A reference has no login, but people do put one in front."""
    return re.sub(r"[^/\s]*:(?!//)\S*@(?!sha\d+:)", f"{HIDDEN}@", text)


def is_web_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.split() == [url]
    except ValueError:
        return False
