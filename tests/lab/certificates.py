"""Self-signed certificates with a chosen name and life."""

from datetime import datetime, timezone

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

NOW = 1_800_000_000
DAY = 86400


def certificate(name: str = "kubernetes", start: float = NOW - DAY, end: float = NOW + 365 * DAY, seed: int = 0) -> str:
    """Those with the same `seed` have the same key."""
    key = ec.derive_private_key(seed, ec.SECP256R1()) if seed else ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    first, last = (datetime.fromtimestamp(each, timezone.utc) for each in (start, end))
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, first, last)
    return builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()
