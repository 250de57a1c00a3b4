# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The little that the checks read from X.509 certificates."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from functools import lru_cache

with suppress(ImportError):  # ansible-core requires it, but ansible-test imports plugins without
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat


@dataclass(frozen=True)
class Certificate:
    name: str
    not_before: float
    not_after: float
    key: bytes = field(repr=False)
    """A CA that was renewed keeps it."""


@lru_cache(maxsize=64)
def certificates(pem: str) -> tuple[Certificate, ...]:
    """None at all, if `pem` is malformed."""
    try:
        return tuple(map(_certificate, x509.load_pem_x509_certificates(pem.encode())))
    except ValueError:
        return ()


def is_foreign(pem: str, cluster_ca: str) -> bool:
    """Whether `pem` holds none of the cluster's CAs, where those are known."""
    ours = {each.key for each in certificates(cluster_ca)}
    return bool(ours) and ours.isdisjoint(each.key for each in certificates(pem))


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%d %H:%M UTC")


def _certificate(loaded: x509.Certificate) -> Certificate:
    return Certificate(
        "".join(str(each.value) for each in loaded.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)),
        _time(loaded, "not_valid_before"),
        _time(loaded, "not_valid_after"),
        loaded.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo),
    )


def _time(loaded: x509.Certificate, name: str) -> float:
    """Kubespray 2.24 pins cryptography 41, which has only the naive times that later releases deprecate."""
    aware: datetime = getattr(loaded, f"{name}_utc", None) or getattr(loaded, name).replace(tzinfo=timezone.utc)
    return aware.timestamp()
