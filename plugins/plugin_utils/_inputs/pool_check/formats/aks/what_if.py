# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reads AKS clusters from the output of `az deployment group what-if --no-pretty-print`.

`delta` is not read: it pairs the items of a list by their place, so a new pool can show as a changed name.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ......module_utils._core.wording import some
from ..documents import Field
from ..model import Change, Fate, Pool, Provider, Unknown
from .expressions import Call, Scope, parse
from .resources import CLUSTER, DEPLOYMENT, POOL, folded, inline_pools, is_open, pool_of, present_pools

_ADVICE = (
    "run what-if again with --result-format FullResourcePayloads, and with plain values where the cluster's module"
    " is given a reference() or another module's output; or check the template itself, with scaleguard_pool_current"
)
_UNNAMED = "(unknown name)"


@dataclass(frozen=True)
class _Entry:
    """What the deployment does to one resource."""

    kind: str
    path: tuple[str, ...]
    """The segments of its id. Empty if the id is an expression that ARM could not evaluate."""
    action: str
    """The changeType, in lower case; `potential` for a change that ARM is not sure of."""
    before: Field
    after: Field

    @property
    def cluster(self) -> str:
        return "/".join(self.path[:-2] if self.kind == POOL else self.path).lower()


def is_what_if(document: Field) -> bool:
    result = _result(document)
    return "changes" in result.entries() or bool(result["status"] and result["error"] and not result["kind"])


def read_what_if(document: Field) -> Iterator[Change]:
    document, result = folded(document), _result(document)
    if document["error"] or document["status"].text().lower() not in ("", "succeeded"):
        # The error's message may quote the value of a parameter.
        why = document["error"]["code"].text() or document["status"].text()
        raise document.error(f"is the output of a what-if that did not succeed ({why}); read its error")
    entries = [_entry(each, each["changetype"].name().lower()) for each in result["changes"].elements()]
    entries += [_entry(each, "potential") for each in result["potentialchanges"].elements()]
    skipped = _skipped_modules(result, entries)
    by_cluster: dict[str, list[_Entry]] = {}
    for entry in (each for each in entries if each.kind in (CLUSTER, POOL)):
        by_cluster.setdefault(entry.cluster, []).append(entry)
    unplaced = any(each.kind == POOL and not each.path for each in entries)
    found = [_change(each, skipped) for each in by_cluster.values() or ([[]] if skipped else [])]
    found = [replace(each, partial=bool(skipped) or unplaced) for each in found]
    if not (changes := [each for each in found if each.says_something]):
        raise document.error(
            "is the output of a what-if that deploys no AKS cluster or pool. If the template has one, leave"
            f" --exclude-change-types out, and {_ADVICE}"
        )
    yield from changes


def _result(document: Field) -> Field:
    """The REST API has it under `properties`."""
    document = folded(document)
    inner = document["properties"]
    return inner if isinstance(inner.value, dict) and "changes" in inner.value else document


def _entry(change: Field, action: str) -> _Entry:
    before, after = change["before"], change["after"]
    kind, path = _identity(change["resourceid"].text())
    if kind in (CLUSTER, POOL):  # ARM leaves in it the expressions that it could not evaluate
        after = replace(after, value=Scope({}, {}).resolved(after.value))
    return _Entry(kind, path, action, before, after)


def _identity(resource_id: str) -> tuple[str, tuple[str, ...]]:
    """The type, and the id's segments. The id of another resource, such as a role assignment, may name a cluster."""
    match parse(resource_id):
        case str(plain):
            written, bracket, _expression = plain.partition("[")
            path = tuple(written.removeprefix("/").split("/"))
            kind: list[str] = []
            for key, value in zip(path[::2], (*path[1::2], ""), strict=False):
                kind = [value] if key.lower() == "providers" else [*kind, key]
            return "/".join(kind).lower(), () if bracket else path
        case Call(function, arguments) if function.endswith("resourceid"):
            # Of all the arguments, only the type has a slash inside.
            texts = (each for each in arguments if isinstance(each, str))
            if found := next((each for each in texts if each.find("/") > 0), ""):
                return found.rstrip("/").lower(), ()
    return CLUSTER if CLUSTER in resource_id.lower() else "", ()


def _skipped_modules(result: Field, entries: Sequence[_Entry]) -> list[str]:
    """ARM shows what is in a nested deployment that it did not evaluate as Ignore, or not at all."""
    targets = [
        each["target"].text()
        for each in result["diagnostics"].elements()
        if "nesteddeployment" in each["code"].text().lower()
    ]
    targets += ["".join(each.path[-1:]) for each in entries if each.kind == DEPLOYMENT and each.action != "delete"]
    return list(dict.fromkeys(target.rpartition("/")[2] or _UNNAMED for target in targets))


def _change(entries: Sequence[_Entry], skipped: Sequence[str]) -> Change:
    """`entries` are those of one cluster and of its pools."""
    names = [each.path[-3 if each.kind == POOL else -1] for each in entries if each.path]
    deployed = [each for each in entries if each.action != "ignore"]
    change = Change(Provider.AKS, next(iter(names), _UNNAMED), {}, {}, advice=_ADVICE)
    own = [each for each in deployed if each.kind == CLUSTER]
    # A pool whose id is not known may well belong to a cluster that is shown.
    if skipped and not own and (names or not entries):
        gap = f"what-if did not evaluate the nested deployment {some(skipped)}, which may deploy the cluster"
        change = replace(change, gaps=(gap,))
    for entry in own:
        change = _with_cluster(change, entry)
    for entry in (each for each in deployed if each.kind == POOL):
        change = _with_pool(change, entry)
    return change


def _with_cluster(change: Change, entry: _Entry) -> Change:
    def with_gap(gap: str) -> Change:
        return replace(change, gaps=tuple(dict.fromkeys((*change.gaps, gap))))

    if entry.action == "delete":
        return replace(change, fate=Fate.DELETED)
    if entry.action not in ("create", "modify", "nochange") or not entry.path:
        said = "only a potential change" if entry.action == "potential" else f"the changeType {entry.action.title()}"
        return with_gap(f"what-if gives {said} for the cluster, and so does not tell what happens to its pools")
    before, after = present_pools(entry.before), entry.after or (entry.before if entry.action == "nochange" else None)
    listed = dict(inline_pools(after["properties"])) if after else {}
    if entry.action == "create":
        return replace(change, after={name: pool for name, pool in listed.items() if name}, fate=Fate.CREATED)
    if not (before and after):
        return with_gap("what-if does not show the cluster's agentPoolProfiles before and after the change")
    if listed.pop("", None):
        change = with_gap("what-if did not evaluate agentPoolProfiles, or a name in it")
    # A PUT without agentPoolProfiles leaves the pools as they are.
    return replace(change, before=before, after=listed or ({} if change.gaps else before))


def _with_pool(change: Change, entry: _Entry) -> Change:
    name = entry.path[-1].lower() if entry.path else ""
    if entry.action == "delete":
        return replace(change, removed=(*change.removed, name or _UNNAMED))
    state = entry.after or entry.before if entry.action == "nochange" else entry.after
    is_shown = entry.action in ("create", "modify", "nochange") and not is_open(state)
    pool = pool_of(name, state["properties"]) if is_shown else Pool(Unknown())
    before = dict(change.before)
    # The cluster's own list of today's pools is complete. Without it, the pool's entry tells whether it exists.
    if entry.action != "create" and not any(each.inline for each in change.after.values()):
        before.setdefault(name or _UNNAMED, pool_of(name, entry.before["properties"]))
    name = name or _UNNAMED
    inline = name in change.after and change.after[name].inline
    return replace(change, before=before, after={**change.after, name: replace(pool, inline=inline)})
