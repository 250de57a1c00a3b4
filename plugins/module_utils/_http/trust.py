# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The certificates that a client trusts and presents."""

from __future__ import annotations

import os
import ssl
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from .._core.tls import go_context
from .failures import Cause, Failure, FetchError
from .model import KeyPair

# Where Go's crypto/x509 looks: the first of these bundles, and every file in these directories.
_GO_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/pki/tls/cacert.pem",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/cert.pem",
)
_GO_DIRECTORIES = ("/etc/ssl/certs", "/etc/pki/tls/certs")


@dataclass(frozen=True)
class Trust:
    go: bool
    """Whether the client is a container runtime, and not get_url."""
    verify: bool = True
    ssl_cert_file: str = ""
    ca: tuple[str, ...] = ()
    """Added to the system's."""
    client: tuple[KeyPair, ...] = ()
    ssl_cert_dir: str = ""
    """For a runtime: a list with colons, in place of its usual directories."""


def tls_context(trust: Trust) -> ssl.SSLContext:
    """Parses a whole CA store, which takes longer than a request does: keep the result."""
    if trust.verify:
        context = _runtime_context(trust) if trust.go else _get_url_context(trust.ssl_cert_file)
    else:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    for path in trust.ca:
        with _loading(path):
            context.load_verify_locations(path)
    for pair in trust.client:
        with _loading(pair.certificate):
            # Without a password OpenSSL would ask the terminal for one.
            context.load_cert_chain(pair.certificate, pair.key or None, password="")
    return context


def _get_url_context(ssl_cert_file: str) -> ssl.SSLContext:
    """What `ansible.module_utils.urls` would build if SSL_CERT_FILE were in the environment."""
    from ansible.module_utils.urls import get_ca_certs  # noqa: PLC0415 - a fifth of a module's start, and only for TLS

    try:
        context = ssl.create_default_context(cafile=ssl_cert_file or None)
    except OSError:
        # OpenSSL passes over an SSL_CERT_FILE that it cannot read.
        context = ssl.create_default_context()
    with suppress(OSError, TypeError):
        context.load_verify_locations(capath=ssl.get_default_verify_paths().capath)
    # ansible-core 2.16 returns one more value, in front.
    further_certificates = get_ca_certs()[-2]
    if further_certificates:
        context.load_verify_locations(cadata=further_certificates)
    return context


def _runtime_context(trust: Trust) -> ssl.SSLContext:
    context = go_context()
    bundle = trust.ssl_cert_file or next((path for path in _GO_BUNDLES if Path(path).is_file()), "")
    directories = list(filter(None, trust.ssl_cert_dir.split(":"))) or _GO_DIRECTORIES
    files = {os.path.realpath(path) for directory in directories for path in Path(directory).glob("*")}
    loaded = b""
    for path in (bundle, *sorted(files)):
        with suppress(OSError):
            # Most files repeat a part of the bundle, and to parse them takes far longer than to compare them.
            if (content := Path(path).read_bytes().strip()) not in loaded:
                context.load_verify_locations(path)  # a text, as Flatcar's PyPy takes no Path
                loaded += content
    return context


@contextmanager
def _loading(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        seen = "holds no usable PEM data" if isinstance(error, ssl.SSLError) else f"cannot be read ({error.strerror})"
        raise FetchError(
            Failure(Cause.CONFIGURATION, path, seen, certain=not isinstance(error, PermissionError))
        ) from None
