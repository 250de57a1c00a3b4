# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a request goes out with: a login, the proxy settings, a client certificate."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Login:
    username: str
    password: str = field(default="", repr=False)


@dataclass(frozen=True)
class Environment:
    """The variables that decide how a program reaches the network. Empty is unset."""

    http_proxy: str = field(default="", repr=False)
    https_proxy: str = field(default="", repr=False)
    no_proxy: str = ""
    ssl_cert_file: str = ""
    ssl_cert_dir: str = ""


@dataclass(frozen=True)
class KeyPair:
    certificate: str
    key: str = ""
    """Empty where the certificate's file holds the key too."""
