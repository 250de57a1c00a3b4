# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Short stand-ins for identifiers that are only ever compared."""

from __future__ import annotations

import hashlib


def fingerprint(identifier: str) -> str:
    """Keeps the answer of a large cluster small, and a machine-id, which systemd holds confidential, on its host."""
    text = identifier.strip().lower()
    return hashlib.sha256(text.encode()).hexdigest()[:12] if text else ""
