# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reads the gridscale clusters in the output of `terraform show -json PLAN`.

A cluster that the plan replaces is judged as a new one. Values that the plan marks as sensitive are compared, and never
shown.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .....module_utils._core.errors import InputError
from .....module_utils._core.versions import Version, find_version
from .documents import Field, read_bytes
from .model import CONTROL_PLANE_LABEL, Change, Hidden, Pool, Provider, Unknown, Value

_SIZE = ("cores", "memory", "storage", "storage_type", "rocket_storage")
_SENDS_ZERO = Version(2, 0, 3)
_PROVIDER_2 = Version(2, 0)
_FIRST_RELEASE_OF_PROVIDER_2 = Version(1, 30)
_ADVICE = "apply what it depends on first, with -target, and plan again"


def read_plan(plan: Field) -> Iterator[Change]:
    if plan["errored"].value:
        raise plan.error("is a plan that ended in an error, and is incomplete")
    if plan["values"]:
        raise plan.error("is a state and no plan; name the saved plan: terraform show -json PLAN")
    for resource in plan["resource_changes"].elements():
        if resource["type"].text() == "gridscale_k8s" and resource["mode"].text() != "data" and not resource["deposed"]:
            yield _change(resource["address"].name(), resource["change"], plan)


def _change(address: str, change: Field, plan: Field) -> Change:
    # `before` is the refreshed state, so drift shows as a difference like any other.
    replaced = "create" in [action.text() for action in change["actions"].elements()]
    old, new = [] if replaced else change["before"]["node_pool"].elements(), change["after"]["node_pool"].elements()
    unknown = change["after_unknown"]
    # A value that is sensitive on one side is often the same, and unmarked, on the other.
    hidden = {
        key
        for key in ("name", "node_count", *_SIZE)
        for at in range(max(len(old), len(new)))
        if _marked(change["before_sensitive"], at, key) or _marked(change["after_sensitive"], at, key)
    }
    aliases: dict[str, str] = {}
    one_pool = len(new) == 1 and len(old) <= 1 and _is_provider_1(change["after"], plan)

    def value(block: Field, key: str, *, is_unknown: bool) -> Value:
        if is_unknown:
            return Unknown()
        unset = key == "rocket_storage" and not block[key]
        plain = 0 if unset else block[key].text() if key == "storage_type" else block[key].number()
        return Hidden(plain) if key in hidden else plain

    def pools(blocks: list[Field], marks: Field) -> Iterator[tuple[str, Pool]]:
        for at, block in enumerate(blocks):
            if one_pool or not _marked(marks, at, "name"):
                values = {key: value(block, key, is_unknown=_marked(marks, at, key)) for key in ("node_count", *_SIZE)}
                # Provider 1 never sends the name, so under a new name it is the same pool, and no Node has it.
                name = (new[0]["name"].text() or "node_pool") if one_pool else block["name"].name()
                label = "" if "name" in hidden else f"gridscale.io/node-pool={name}"
                nodes = frozenset(filter(None, [f"!{CONTROL_PLANE_LABEL}" if one_pool else label]))
                if "name" in hidden:
                    name = aliases.setdefault(name, f"(sensitive name {len(aliases) + 1})")
                yield name, Pool(values.pop("node_count"), values, nodes)

    before, after = dict(pools(old, Field(None, plan.file))), dict(pools(new, unknown))
    if one_pool:
        return Change(Provider.GRIDSCALE, address, before, after)
    unnamed = any(_marked(unknown, at, "name") for at in range(len(new) or 1))
    gaps = ("a node_pool, or its name, is known only after apply",) if unnamed else ()
    # From 2.0.3 on the attribute has a default, so no plan leaves it null.
    null = any(
        not block["rocket_storage"] and not _marked(unknown, at, "rocket_storage") for at, block in enumerate(new)
    )
    omits_zero = "the plan leaves rocket_storage null" if null else _old_provider(plan)
    return Change(Provider.GRIDSCALE, address, before, after, gaps, _ADVICE, omits_zero=omits_zero)


def _marked(marks: Field, at: int, key: str) -> bool:
    """`after_unknown` and `*_sensitive` mirror the values, with `true` at a leaf or in place of a whole branch."""
    if marks.value is True or not marks.value:
        return marks.value is True
    if (pools := marks["node_pool"]).value is True or not pools.value:
        return pools.value is True
    return any(block.value is True or (block.value and block[key].value) for block in pools.elements()[at : at + 1])


def _is_provider_1(cluster: Field, plan: Field) -> bool:
    """Provider 2 supports only Kubernetes 1.30 and later, and provider 1 is the line for older clusters."""
    releases = (find_version(cluster[key].text()) for key in ("release", "gsk_version"))
    if any(release and release < _FIRST_RELEASE_OF_PROVIDER_2 for release in releases):
        return True
    locked = _locked(plan)
    return bool(locked and locked < _PROVIDER_2) or any(map(_excludes_provider_2, _constraints(plan)))


def _excludes_provider_2(clause: str) -> bool:
    version = find_version(f"{clause}.0")
    if version is None or clause.startswith((">", "!")):
        return False
    return version < _PROVIDER_2 or (version == _PROVIDER_2 and clause.startswith("<") and "=" not in clause)


def _old_provider(plan: Field) -> str:
    constraints = _constraints(plan)
    floors = [find_version(clause) for clause in constraints if not clause.startswith(("<", "!"))]
    if any(floor and floor >= _SENDS_ZERO for floor in floors):
        return ""
    if version := _locked(plan):
        return "" if version >= _SENDS_ZERO else f".terraform.lock.hcl has {version}"
    allowed = ", ".join(constraints)
    return f"the plan allows '{allowed}'" if allowed else "the plan does not say which version made it"


def _constraints(plan: Field) -> list[str]:
    """A plan records the constraints on a provider's version, and only the lock file the version itself."""
    return [
        clause.strip()
        for provider in plan["configuration"]["provider_config"].entries().values()
        if (provider["full_name"].text() or provider["name"].text()).rpartition("/")[2] == "gridscale"
        for clause in provider["version_constraint"].text().split(",")
        if clause.strip()
    ]


def _locked(plan: Field) -> Version | None:
    with suppress(InputError):
        lock = read_bytes(str(Path(plan.file).with_name(".terraform.lock.hcl"))).decode(errors="replace")
        if entry := re.search(r'/gridscale"\s*\{\s*version\s*=\s*"(.*?)"', lock):
            return find_version(entry[1])
    return None
