# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""HTTP logins: the challenges of WWW-Authenticate (RFC 9110, section 11), and the Basic answer."""

from __future__ import annotations

import base64
import re
from typing import Dict, Iterable

from .model import Login

Challenges = Dict[str, Dict[str, str]]

_TOKEN = r"[\w!#$%&'*+.^`|~-]+"  # noqa: S105
# Registries also send unquoted URLs, which the grammar forbids.
_ELEMENT = re.compile(rf'({_TOKEN})(?:[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?')


def parse_challenges(headers: Iterable[str]) -> Challenges:
    """The parameters of each scheme, with all names in lower case. Of two challenges of a scheme the first counts."""
    challenges: Challenges = {}
    for header in headers:
        parameters: dict[str, str] = {}
        for element in _ELEMENT.finditer(header):
            name, quoted, bare = element.groups()
            if quoted is None and bare is None:
                parameters = {}
                challenges.setdefault(name.lower(), parameters)
            else:
                parameters[name.lower()] = bare if quoted is None else re.sub(r"\\(.)", r"\1", quoted)
    return challenges


def basic(login: Login) -> str:
    return "Basic " + base64.b64encode(f"{login.username}:{login.password}".encode()).decode()
