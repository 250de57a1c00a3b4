# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""TLS as Go's clients speak it: kubeadm, the kubelet and the container runtimes."""

from __future__ import annotations

import ssl

_VERIFY_PARTIAL_CHAIN = 0x80000  # Python names it only since 3.10


def go_context() -> ssl.SSLContext:
    """It trusts nothing yet. A common name is no host name, and an intermediate CA can be the root of trust."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.hostname_checks_common_name = False
    context.verify_flags |= _VERIFY_PARTIAL_CHAIN
    return context
