# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which URLs can be fetched, and how URLs and image references are shown without their secrets."""

from __future__ import annotations

from urllib.parse import urlsplit

from .._core.redaction import masked_url


def shown_url(url: str) -> str:
    """In a malformed URL, what looks like a user's name may be part of the secret."""
    return masked_url(url, keep_user=is_web_url(url))


def shown_reference(text: str) -> str:
    """A reference has no login, but people do put one in front."""
    return masked_url(text, keep_user=False)


def is_web_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.split() == [url]
    except ValueError:
        return False
