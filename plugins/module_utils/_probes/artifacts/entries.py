# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Files, images and checksums as users list them."""

from __future__ import annotations

import hashlib
import re
from typing import Mapping

from ..._core.errors import InputError
from ..._core.redaction import HIDDEN
from ..._http.urls import is_web_url, shown_reference, shown_url
from .model import File, Image
from .reference import parse_reference


def file_from(entry: object, variable: str = "scaleguard_files") -> File:
    """The file that `entry` of the list `variable` names: a URL, or `{url, checksum}`."""
    fields = entry if isinstance(entry, Mapping) else {"url": entry}
    unknown = sorted(map(str, set(fields) - {"url", "checksum"}))
    if unknown:
        raise InputError(f"an entry of {variable} has the key '{unknown[0]}'; expected only url and checksum")
    url = str(fields.get("url") or "").strip()
    shown = shown_url(url)
    if not is_web_url(url):
        raise InputError(f"{variable} has '{shown}'; expected an http or https URL, or {{url, checksum}}")
    place = shown.partition("#")[0].partition("?")[0].rpartition(f"{HIDDEN}@")[2]
    name = place.rstrip("/").rpartition("/")[2]
    return File(name, url, checksum_from(fields.get("checksum"), f"{name} in {variable}"), variable=variable)


def image_from(entry: object, variable: str = "scaleguard_images") -> Image:
    """The image that `entry` of the list `variable` names."""
    reference = parse_reference(entry.strip()) if isinstance(entry, str) else None
    if reference is None:
        shown = "a mapping or list" if isinstance(entry, (Mapping, list)) else f"'{shown_reference(str(entry))}'"
        raise InputError(f"{variable} has {shown}; expected an image reference such as registry.k8s.io/pause:3.10")
    return Image(reference.repository.rpartition("/")[2], str(entry).strip(), variable=variable)


def checksum_from(value: object, owner: str) -> str:
    """`algorithm:hex` in lower case, or empty for no value."""
    checksum = str(value or "").strip().lower()
    algorithm, _colon, digits = checksum.partition(":")
    known = algorithm in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")
    if checksum and not (known and re.fullmatch(f"[0-9a-f]{{{2 * hashlib.new(algorithm).digest_size}}}", digits)):
        raise InputError(f"the checksum of {owner} is '{shown_url(str(value))}'; expected sha256: and 64 hex digits")
    return checksum
