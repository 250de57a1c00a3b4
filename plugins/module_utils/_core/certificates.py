# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The little that is read from certificates and certificate requests, on hosts that have no X.509 library."""

from __future__ import annotations

import base64
import binascii
import re

_BLOCK = re.compile(r"-----BEGIN (?:CERTIFICATE|CERTIFICATE REQUEST)-----([A-Za-z0-9+/=\s]+)-----END")
# In DER: the OID of a common name, a UTF8String or PrintableString, and a length of one, two or three bytes.
_COMMON_NAME = re.compile(rb"\x06\x03\x55\x04\x03[\x0c\x13](?:([\x00-\x7f])|\x81(.)|\x82(..))system:node:", re.DOTALL)
_PREFIX = len("system:node:")


def blocks(pem: str) -> list[bytes]:
    """The certificates and requests in `pem`, but never its keys."""
    try:
        return [base64.b64decode(body) for body in _BLOCK.findall(pem)]
    except binascii.Error:
        return []


def node_in(pem: str) -> str:
    """The node that a kubelet's certificate or request is for; empty for any other."""
    der = next(iter(blocks(pem)), b"")
    found = _COMMON_NAME.search(der)
    if not found:
        return ""
    length = int.from_bytes(found[1] or found[2] or found[3], "big")
    return der[found.end() : found.end() + length - _PREFIX].decode(errors="replace")
