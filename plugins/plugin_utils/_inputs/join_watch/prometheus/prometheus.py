# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Asks a Prometheus for its rules and metrics. The URL's password goes into one header, and nowhere else."""

from __future__ import annotations

import json
import time
from base64 import b64encode
from dataclasses import dataclass, field, replace
from http.client import HTTPException
from importlib import import_module
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote, urlencode

from ansible.module_utils.basic import missing_required_lib
from ansible.module_utils.urls import open_url

from .....module_utils._core.errors import InputError
from .....module_utils._core.excerpts import quoted, system_reason
from .....module_utils._core.redaction import split_login
from .....module_utils._http.urls import is_web_url
from .....module_utils._kube.api import MAX_REPLY, Failure
from .model import Need, Reads, Rule, Server
from .promql import reads_of

REQUESTS = 4
_RECENT = 3600
# An alert on absent(up{job="x"}) has that label itself, just when no target has.
_NOT_ALERTS = '{job!="",__name__!~"ALERTS.*"}'


@dataclass(frozen=True)
class Address:
    url: str
    login: str = field(default="", repr=False)


class _TooLargeError(Exception):
    pass


def parse_address(text: str) -> Address:
    login, url = split_login(text)
    if not is_web_url(url) or "?" in url or "#" in url:
        raise InputError("scaleguard_prometheus_url is not of the form http(s)://[USER:PASSWORD@]HOST[:PORT][/PATH]")
    return Address(url.rstrip("/"), unquote(login))


def read_server(address: Address, timeout: float) -> Server | Failure:
    try:
        return _read(address, timeout)
    except ImportError:
        return Failure("no_parser", missing_required_lib("promql-parser", reason="to read alert rules"))
    except _TooLargeError:
        return Failure("too_large", f"{address.url} sent a reply of more than {MAX_REPLY >> 20} MiB")
    except HTTPError as error:
        cause = "auth" if error.code in (401, 403) else "server_error" if error.code >= 500 else "not_prometheus"
        return Failure(cause, f"{address.url} answered {error.code}")
    except (OSError, HTTPException) as error:
        return Failure("unreachable", f"{address.url} cannot be reached: {system_reason(error)}")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return Failure("not_prometheus", f"{address.url} does not answer as Prometheus's API does")


def _read(address: Address, timeout: float) -> Server:
    import_module("promql_parser")  # to fail here where it is missing

    headers = {"Authorization": f"Basic {b64encode(address.login.encode()).decode()}"} if address.login else {}

    def get(path: str) -> Any:
        url = f"{address.url}/api/v1/{path}"
        with open_url(url, headers=headers, timeout=timeout, follow_redirects="none", use_netrc=False) as reply:
            body = reply.read(MAX_REPLY + 1)
        if len(body) > MAX_REPLY:
            raise _TooLargeError
        return json.loads(body)["data"]

    def rule(item: Any, group: str) -> Rule:
        found = Rule(
            item["name"],
            group,
            error=quoted(item.get("lastError") or ""),
            firing=item.get("state") == "firing",
            silence_alert=(item.get("annotations") or {}).get("silence_alert", ""),
        )
        try:
            return replace(found, reads=reads_of(item["query"]))
        except ValueError as error:
            return replace(found, unparsed=quoted(str(error)))

    alerts: list[Rule] = []
    records: dict[str, Reads] = {}
    for group in get("rules")["groups"] or ():
        for item in group["rules"]:
            found = rule(item, group["name"])
            if item["type"] == "alerting":
                alerts.append(found)
            else:
                records[found.name] = Reads(Need.ANY, (*records.get(found.name, Reads()).parts, found.reads))
    since = f"start={time.time() - _RECENT:.0f}"
    metrics = frozenset(get(f"label/__name__/values?{since}") or ())
    jobs = frozenset(get(f"label/job/values?{since}&{urlencode({'match[]': _NOT_ALERTS})}") or ())
    declared = {name: entries[0]["type"] for name, entries in dict(get("metadata") or {}).items()}
    return Server(tuple(alerts), records, metrics, declared, jobs)
