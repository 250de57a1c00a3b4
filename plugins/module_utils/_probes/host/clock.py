# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A host's clock against an API server's."""

from __future__ import annotations

import socket
import ssl
import time
from contextlib import closing
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http.client import HTTPConnection
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..join.model import Endpoint


@dataclass(frozen=True)
class Clock:
    now: float
    """By the host."""
    offset: float
    """Positive where the host is ahead. Good to about a second, as the server tells whole seconds."""
    certificate: str
    """The server's, in PEM."""


def read_clock(endpoint: Endpoint, timeout: float) -> Clock:
    # A wrong clock is just what makes verification fail. Nothing secret is sent, and network.api does verify.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with closing(HTTPConnection(endpoint.host, endpoint.port)) as connection:
        connection.sock = socket.create_connection((endpoint.address or endpoint.host, endpoint.port), timeout)
        connection.sock = secured = context.wrap_socket(connection.sock, server_hostname=endpoint.host)
        certificate = ssl.DER_cert_to_PEM_cert(secured.getpeercert(binary_form=True) or b"")
        connection.request("GET", "/version")  # a refusal carries the date as well
        date, now = connection.getresponse().getheader("Date"), time.time()
    if not date:
        raise ValueError(f"the reply of {endpoint} carries no date")
    return Clock(now, now - parsedate_to_datetime(date).timestamp(), certificate)
