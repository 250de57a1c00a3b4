# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Asks a kubeconfig's exec plugin for a login.

The `kubernetes` client can do that too. But where the plugin fails, it logs the plugin's output and goes on without a
login, and it waits for the plugin without a deadline.
"""

from __future__ import annotations

import base64
import json
import math
import os
import subprocess
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Mapping

from .._core.durations import spoken
from .kubeconfig import fits_header
from .timestamps import parse_time

if TYPE_CHECKING:
    from .api import ApiError
    from .kubeconfig import Context

EXEC_PLUGIN = "has the exec plugin"
"""What each message about a plugin that failed holds, and no other."""
_EXTENSION = "client.authentication.k8s.io/exec"


@dataclass(frozen=True)
class Credential:
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)
    """As those of a kubeconfig's user."""
    expires: float = math.inf


def run_plugin(context: Context, seconds: float) -> Credential:
    """Raises ApiError, which names the command but none of its arguments, variables or output."""
    plugin = context.user.section("exec")
    command, version = (plugin.get(key, str, required=True) for key in ("command", "apiVersion"))
    variables = {each.get("name", str, required=True): each.get("value", str) for each in plugin.entries("env")}
    request: dict[str, Any] = {"apiVersion": version, "kind": "ExecCredential", "spec": {"interactive": False}}
    if plugin.get("provideClusterInfo", bool):
        request["spec"]["cluster"] = _cluster_info(context)

    def failure(what: str) -> ApiError:
        # A whole command line, put there by mistake, may hold a secret.
        name = next((word for word in command.split() if "=" not in word), "")
        return context.user.error(f"{EXEC_PLUGIN} {name}{'' if name == command else ' ...'}, which {what}")

    try:
        ended = subprocess.run(
            [command, *map(str, plugin.get("args", list))],
            cwd=plugin.file.parent,
            env={**os.environ, **variables, "KUBERNETES_EXEC_INFO": json.dumps(request, default=str)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=seconds,
            check=False,
        )
    except FileNotFoundError:
        raise failure("was not found") from None
    except subprocess.TimeoutExpired:
        raise failure(f"had not ended after {spoken(seconds)}") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", "its args or env have a forbidden character")
        raise failure(f"cannot be started: {reason}") from None
    if code := ended.returncode:
        raise failure(f"ended with exit code {code}" if code > 0 else f"was ended by signal {-code}")
    try:
        credential = _credential(json.loads(ended.stdout), version)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise failure("printed no ExecCredential of its apiVersion with a token, or a certificate and key") from None
    if not fits_header(credential.settings.get("token", "")):
        raise failure("printed a token with a line break or another character that no HTTP header may hold")
    return credential


def _cluster_info(context: Context) -> dict[str, object]:
    extensions = {each.get("name", str): each.values.get("extension") for each in context.cluster.entries("extensions")}
    return {**context.cluster_settings(), "config": extensions.get(_EXTENSION)}


def _credential(printed: Any, version: str) -> Credential:
    status = printed["status"]
    settings = {"token": token} if (token := (status.get("token") or "").strip()) else {}
    if status.get("clientCertificateData") or not token:
        for key, name in (("client-certificate-data", "clientCertificateData"), ("client-key-data", "clientKeyData")):
            settings[key] = base64.b64encode(status[name].encode()).decode()
    if printed["apiVersion"] != version or not all(settings.values()):
        raise ValueError
    return Credential(settings, parse_time(status.get("expirationTimestamp")) or math.inf)
