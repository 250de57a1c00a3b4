# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reads the gridscale clusters in the output of `terraform show -json PLAN`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .....module_utils._core.errors import InputError
from .....module_utils._core.versions import Version, find_version
from .documents import Field, read_bytes
from .model import Change, Hidden, Pool, Provider, Unknown, Value

_SIZE = ("cores", "memory", "storage", "storage_type", "rocket_storage")
_SENDS_ZERO = Version(2, 0, 3)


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

    def value(block: Field, key: str, *, is_unknown: bool) -> Value:
        if is_unknown:
            return Unknown()
        unset = key == "rocket_storage" and not block[key]
        plain = 0 if unset else block[key].text() if key == "storage_type" else block[key].number()
        return Hidden(plain) if key in hidden else plain

    def pools(blocks: list[Field], marks: Field) -> Iterator[tuple[str, Pool]]:
        for at, block in enumerate(blocks):
            if not _marked(marks, at, "name"):
                values = {key: value(block, key, is_unknown=_marked(marks, at, key)) for key in ("node_count", *_SIZE)}
                name = block["name"].name()
                nodes = frozenset({f"gridscale.io/node-pool={name}"})
                if "name" in hidden:
                    name, nodes = aliases.setdefault(name, f"(sensitive name {len(aliases) + 1})"), frozenset()
                yield name, Pool(values.pop("node_count"), values, nodes)

    before, after = dict(pools(old, Field(None, plan.file))), dict(pools(new, unknown))
    unnamed = any(_marked(unknown, at, "name") for at in range(len(new) or 1))
    gaps = ("a node_pool, or its name, is known only after apply",) if unnamed else ()
    # From 2.0.3 on the attribute has a default, so no plan leaves it null.
    null = any(
        not block["rocket_storage"] and not _marked(unknown, at, "rocket_storage") for at, block in enumerate(new)
    )
    omits_zero = "the plan leaves rocket_storage null" if null else _old_provider(plan)
    return Change(Provider.GRIDSCALE, address, before, after, gaps, omits_zero)


def _marked(marks: Field, at: int, key: str) -> bool:
    """`after_unknown` and `*_sensitive` mirror the values, with `true` at a leaf or in place of a whole branch."""
    if marks.value is True or not marks.value:
        return marks.value is True
    if (pools := marks["node_pool"]).value is True or not pools.value:
        return pools.value is True
    return any(block.value is True or (block.value and block[key].value) for block in pools.elements()[at : at + 1])


def _old_provider(plan: Field) -> str:
    """A plan records the constraints on a provider's version, and only the lock file the version itself."""
    constraints = ", ".join(
        provider["version_constraint"].text()
        for provider in plan["configuration"]["provider_config"].entries().values()
        if (provider["full_name"].text() or provider["name"].text()).rpartition("/")[2] == "gridscale"
        and provider["version_constraint"]
    )
    floors = [find_version(clause) for clause in constraints.split(",") if not clause.strip().startswith(("<", "!"))]
    if any(floor and floor >= _SENDS_ZERO for floor in floors):
        return ""
    with suppress(InputError):
        lock = read_bytes(str(Path(plan.file).with_name(".terraform.lock.hcl"))).decode(errors="replace")
        entry = re.search(r'/gridscale"\s*\{\s*version\s*=\s*"(.*?)"', lock)
        if entry and (version := find_version(entry[1])):
            return "" if version >= _SENDS_ZERO else f".terraform.lock.hcl has {version}"
    return f"the plan allows '{constraints}'" if constraints else "the plan does not say which version made it"
