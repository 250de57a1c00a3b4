# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a task inherits from the play, roles, blocks and imports around it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..._ansible.playbook import combined
from .scope import Layer

_INHERITED = (
    *("run_once", "delegate_to", "delegate_facts", "ignore_errors", "ignore_unreachable", "notify", "check_mode"),
    *("become", "become_user", "connection", "no_log", "throttle", "timeout"),
)


@dataclass(frozen=True, eq=False)
class Role:
    name: str
    path: Path
    defaults: Layer
    """With those of its dependencies, as are the next."""
    variables: Layer
    own_defaults: Layer
    own_variables: Layer
    dependencies: list[Any]
    allows_duplicates: bool


@dataclass(frozen=True)
class Context:
    directories: tuple[Path, ...]
    """Of the files that led here, the nearest first."""
    conditions: tuple[Any, ...] = ()
    tags: frozenset[str] = frozenset()
    keywords: Layer = field(default_factory=dict)
    environments: tuple[Any, ...] = ()
    variables: Layer = field(default_factory=dict)
    parameters: Layer = field(default_factory=dict)
    roles: tuple[Role, ...] = ()
    """The innermost last."""
    role_defaults: Layer = field(default_factory=dict)
    role_variables: Layer = field(default_factory=dict)
    magic: Layer = field(default_factory=dict)
    """Ansible's own variables that tell where the task is."""

    def inside(self, written: Mapping[str, Any]) -> Context:
        """With the keywords of a play, a role's entry, a block, an import or the task itself."""
        changes: dict[str, Any] = {}
        if "when" in written:
            changes["conditions"] = (*self.conditions, *listed(written["when"]))
        if "tags" in written:
            changes["tags"] = self.tags.union(_tags(written["tags"]))
        if "environment" in written:
            changes["environments"] = (*self.environments, written["environment"])
        if written.get("vars"):
            changes["variables"] = combined((self.variables, written["vars"]))
        if own := {name: written[name] for name in _INHERITED if name in written}:
            changes["keywords"] = {**self.keywords, **own}
        return replace(self, **changes) if changes else self

    def with_parameters(self, parameters: Layer | None) -> Context:
        return replace(self, parameters=combined((self.parameters, parameters))) if parameters else self

    def in_role(self, role: Role) -> Context:
        outer = self.roles
        return replace(
            self,
            roles=(*outer, role),
            role_defaults=combined((role.defaults, *(each.own_defaults for each in outer), role.own_defaults)),
            role_variables=combined((*(each.own_variables for each in outer), role.variables)),
        )

    def in_file(self, path: Path) -> Context:
        search = [*(str(role.path) for role in reversed(self.roles)), str(path.parent), str(self.directories[-1])]
        magic: dict[str, Any] = {"ansible_search_path": search}
        if self.roles:
            role = self.roles[-1]
            magic |= {"role_path": str(role.path), "role_name": role.name, "ansible_role_name": role.name}
        return replace(self, directories=(path.parent, *self.directories), magic=magic)

    def is_chosen(self, only: frozenset[str], skipped: frozenset[str]) -> bool:
        """By `--tags` and `--skip-tags`."""
        tags = self.tags or {"untagged"}
        kinds = {"all", *(["tagged"] if self.tags else [])}
        if "always" not in tags and only.isdisjoint(tags if "never" in tags else {*tags, *kinds}):
            return False
        if "all" in skipped:
            return "always" in tags and "always" not in skipped
        return skipped.isdisjoint({*tags, *kinds})


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _tags(written: Any) -> list[str]:
    if isinstance(written, list):
        return [tag for each in written for tag in _tags(each)]
    return [] if written is None else [tag.strip() for tag in str(written).split(",")]
