# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A site's own findings: `scaleguard_extra_findings`, validated and placed among the hosts of the report."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ...module_utils._core.errors import InputError
from ...module_utils._core.findings import Finding, Status
from ...module_utils._core.wording import some
from .._engine.checks import check_ids
from .._engine.faults import attempt
from .._engine.settings import SITE, nearest
from .run import Run

VARIABLE = "scaleguard_extra_findings"

_ID = re.compile(rf"{re.escape(SITE)}[a-z0-9_]+([.-][a-z0-9_]+)*")
_STAGES = ("pre_scale", "post_scale", "join_watch", "pool_check", "pre_remove", "remove_node")
_OF_THE_HOST = ("artifact.", "version.", "token.")
_TEXTS = ("check", "status", "message", "cause", "subject", "fix", "root", "stage")
_KINDS: dict[str, tuple[type, str]] = {
    **dict.fromkeys(_TEXTS, (str, "text")),
    "hosts": (list, "a list of hosts"),
    "evidence": (dict, "a mapping"),
}


def read_findings(value: object, owner: str, stage: str, known: Collection[str]) -> Iterator[Finding]:
    """The findings for `stage` in the variable's `value` on the host `owner`. `known` are the names of all hosts."""
    where = f"{VARIABLE} of {owner}"
    for index, entry in enumerate(_entries(value, where), 1):
        given = _fields(entry, f"entry {index} in {where}")
        _require_known(given, f"entry {index} in {where}", known)
        if given.pop("stage", stage) == stage:
            status = Status(given.pop("status"))
            # A module does not know its host's name, and returns an empty list.
            is_own = "hosts" not in given or (not given["hosts"] and given["check"].startswith(_OF_THE_HOST))
            yield Finding(**{**given, "status": status, "hosts": (owner,) if is_own else tuple(given["hosts"])})


def place(finding: Finding, judged: Collection[str], in_play: Collection[str]) -> Iterator[Finding]:
    """The report has a verdict only for the `judged` hosts, so a finding about another one is about the run."""
    own = tuple(host for host in finding.hosts if host in judged)
    if own or not finding.hosts:
        yield replace(finding, hosts=own)
    others = [host for host in finding.hosts if host not in judged]
    if played := [host for host in others if host in in_play]:
        yield replace(finding, hosts=(), message=f"{some(played)}: {finding.message}")
    if left_out := [host for host in others if host not in in_play]:
        message = f"it is about {some(left_out)}, which this run leaves out"
        yield Finding(finding.check, Status.SKIP, "outside_limit", subject=finding.subject, message=message)


def _entries(value: object, where: str) -> list[object]:
    if isinstance(value, str):  # as `-e name=value` gives it
        try:
            value = json.loads(value or "[]")
        except ValueError:
            raise InputError(f"{where} is text that is not JSON; expected a list of findings") from None
    if not isinstance(value, list | None):
        raise InputError(f"{where} is not a list; expected a list of findings")
    return value or []


def _fields(entry: object, where: str) -> dict[str, Any]:
    if not isinstance(entry, Mapping):
        raise InputError(f"{where} is not a mapping; expected at least the keys check, status and message")
    given = {key: value for key, value in entry.items() if value is not None}
    for key, value in given.items():
        if key not in _KINDS:
            raise InputError(f"{where} has the key {key}; {nearest(str(key), _KINDS)}")
        if not isinstance(value, _KINDS[key][0]):
            raise InputError(f"{key} of {where} is of type {type(value).__name__}; expected {_KINDS[key][1]}")
    if missing := [key for key in ("check", "status", "message") if not given.get(key)]:
        raise InputError(f"{where} has no {' and no '.join(missing)}")
    return given


def _require_known(given: Mapping[str, Any], where: str, known: Collection[str]) -> None:
    # The findings that the collection's own modules return can be handed on as they are.
    if not (_ID.fullmatch(given["check"]) or given["check"] in check_ids()):
        raise InputError(f"check of {where} is '{given['check']}'; expected a lower-case id such as {SITE}ntp")
    for key, choices in (("status", [status.value for status in Status]), ("stage", _STAGES)):
        if key in given and given[key] not in choices:
            raise InputError(f"{key} of {where} is '{given[key]}'; expected one of {', '.join(choices)}")
    for host in given.get("hosts", ()):
        if not isinstance(host, str) or host not in known:
            raise InputError(f"hosts of {where} has '{host}', which is no host; {nearest(str(host), known)}")


def site_findings(run: Run, stage: str, hosts: Sequence[str]) -> list[Finding]:
    """The variable is read on the judged `hosts`, and on any other host of the play for which a task has set it."""
    inventory = run.inventory
    in_play, verdicts = frozenset(inventory.play_hosts), frozenset(hosts)
    known = in_play.union(verdicts, inventory.group("all"))
    owners = [
        host for host in inventory.play_hosts if host in verdicts or VARIABLE in inventory.outside.set_facts(host)
    ]

    def given_by(owner: str) -> list[Finding]:
        findings = read_findings(run.read_in_play(owner, lambda it: it.get(VARIABLE)), owner, stage, known)
        return [placed for finding in findings for placed in place(finding, verdicts, in_play)]

    given = (attempt(partial(given_by, owner)) for owner in owners or inventory.play_hosts[:1])
    return [finding for each in given for finding in ([each] if isinstance(each, Finding) else each)]
