# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reads an AKS cluster's pools from an ARM template or a request body, and from `az aks show`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from .documents import Field
from .model import Change, Pool, Provider, Unknown

_CLUSTER = "microsoft.containerservice/managedclusters"
_POOL = f"{_CLUSTER}/agentpools"
_DEPLOYMENT = "microsoft.resources/deployments"
_PARAMETER = r"parameters\(\s*'([^']*)'\s*\)"
_TERM = rf"'[^']*'|{_PARAMETER}"
# How bicep writes the name of a resource that has a `parent`.
_CHILD_NAME = re.compile(rf"\[format\('\{{0\}}/\{{1\}}', (?P<parent>.+), (?P<child>{_TERM})\)\]")

Parameters = Mapping[str, object]


@dataclass(frozen=True)
class _Put:
    """One request to AKS. A name is empty if the file does not tell it."""

    cluster: str
    properties: Field
    pool: str | None = None
    """None for the cluster's own PUT."""
    conditional: bool = False


def is_arm(document: Field) -> bool:
    document = _folded(document)
    properties = _properties(document)
    return bool(document["resources"] or properties["agentpoolprofiles"] or properties["vmsize"])


def read_arm(document: Field, current: Field) -> Iterator[Change]:
    document, current = _folded(document), _folded(current)
    cluster, profiles = current["name"].text(), _properties(current)["agentpoolprofiles"].elements()
    if not profiles:
        raise current.error("has no agentPoolProfiles; expected the output of az aks show --output json")
    before = {each["name"].name(): _pool(each["name"].name(), each) for each in profiles}
    puts = list(_puts(document, {}) if document["resources"] else _body(document))
    ours = [put for put in puts if not (put.cluster and cluster) or put.cluster.lower() == cluster.lower()]
    # A pool whose cluster is not told may be ours, but it does not make another cluster's PUT ours.
    named = [put for put in puts if put.pool is None and put.cluster] or puts
    if named and not any(put in ours for put in named):
        raise document.error(
            f"is about the cluster {named[0].cluster!r}, but {current.file} shows {cluster!r}; give its state,"
            " or make the deployment's values the parameters' defaultValue"
        )
    several = sum(put.pool is None for put in ours) > 1
    after: dict[str, Pool] = {}
    gaps: list[str] = []
    for put in sorted(ours, key=lambda put: put.pool is None):
        for name, pool in _pools(put):
            if pool.inline and not name:
                gaps.append("agentPoolProfiles, or a name in it, comes from an expression, a loop or a linked template")
            elif pool.inline and name not in before and (put.conditional or (several and not put.cluster)):
                gaps.append(
                    f"{name} is new in agentPoolProfiles, and an expression decides whether that goes to {cluster}"
                )
            else:
                # The pool's own resource is deployed after the cluster's, so its count stands.
                name = name or f"(unknown name {len(after) + 1})"  # noqa: PLW2901
                after[name] = replace(after.get(name, pool), inline=pool.inline)
    if after or gaps:
        yield Change(Provider.AKS, cluster or "cluster", before, after, tuple(dict.fromkeys(gaps)))


def _pools(put: _Put) -> Iterator[tuple[str, Pool]]:
    if put.pool is not None:
        yield put.pool, _pool(put.pool, put.properties)
    elif _is_open(put.properties) or _is_open(profiles := put.properties["agentpoolprofiles"]) or _loops(put):
        yield "", Pool(Unknown(), inline=True)
    else:
        for profile in profiles.elements():
            name = "" if _is_open(profile) or _is_open(profile["name"]) else profile["name"].name()
            yield name, replace(_pool(name, profile), inline=True)


def _pool(name: str, properties: Field) -> Pool:
    known = not _is_open(properties) and properties["count"] and not _is_open(properties["count"])
    nodes = frozenset({f"kubernetes.azure.com/agentpool={name}"} if name else ())
    return Pool(properties["count"].number() if known else Unknown(), nodes=nodes, named=bool(name))


def _body(document: Field) -> Iterator[_Put]:
    properties, name = _properties(document), document["name"].text()
    yield _Put(name, properties) if properties["agentpoolprofiles"] else _Put("", properties, name)


def _puts(template: Field, given: Parameters | None) -> Iterator[_Put]:
    """`given` is what the deployment passes to the template, or None if that is an expression."""
    parameters: dict[str, object] = {}
    for name, declared in template["parameters"].entries().items():
        if given is not None and not declared["type"].text().lower().startswith("secure"):
            parameters[name] = given.get(name, _evaluate(declared["defaultvalue"].value, parameters))
    yield from _resources(template, parameters)


def _resources(owner: Field, parameters: Parameters, parent: _Put | None = None) -> Iterator[_Put]:
    listed = owner["resources"]
    for resource in listed.entries().values() if isinstance(listed.value, dict) else listed.elements():
        kind, condition = resource["type"].text().lower(), _evaluate(resource["condition"].value, parameters)
        if resource["existing"].value or condition is False:
            continue
        conditional = isinstance(condition, Unknown)
        properties = replace(resource["properties"], value=_evaluate(resource["properties"].value, parameters))
        if kind == _CLUSTER:
            put = _Put(_names(resource, parameters)[-1], properties, conditional=conditional)
            yield from (put, *_resources(resource, parameters, put))
        elif kind == _POOL or (parent and kind == "agentpools"):
            names = _names(resource, parameters)
            yield _Put(parent.cluster if parent else names[0], properties, names[-1])
        elif kind == _DEPLOYMENT:
            for put in _nested(resource["properties"], properties, parameters):
                yield replace(put, conditional=put.conditional or conditional)


def _nested(written: Field, evaluated: Field, outer: Parameters) -> Iterator[_Put]:
    if _is_open(evaluated) or not isinstance(written["template"].value, dict):
        yield _Put("", replace(written, value=Unknown()))
    elif written["expressionevaluationoptions"]["scope"].text().lower() != "inner":
        yield from _resources(written["template"], outer)
    elif _is_open(evaluated["parameters"]):
        yield from _puts(written["template"], None)
    else:
        passed = evaluated["parameters"].entries().items()
        given = {
            name: Unknown() if _is_open(each) or each["reference"] else each["value"].value for name, each in passed
        }
        yield from _puts(written["template"], given)


def _names(resource: Field, parameters: Parameters) -> list[str]:
    """The segments of a resource's name."""
    written = resource["name"].name()
    joined = _CHILD_NAME.fullmatch(written)
    terms = [f"[{joined['parent']}]", f"[{joined['child']}]"] if joined else [written]
    values = [_evaluate(term, parameters) for term in terms]
    return "/".join(value if isinstance(value, str) else "" for value in values).split("/")


def _evaluate(value: object, parameters: Parameters) -> object:
    if isinstance(value, dict):
        return {key: _evaluate(each, parameters) for key, each in value.items()}
    if isinstance(value, list):
        return [_evaluate(each, parameters) for each in value]
    if not (isinstance(value, str) and value.startswith("[") and value.endswith("]")):
        return value
    if literal := re.fullmatch(r"\['([^']*)'\]", value):
        return literal[1]
    parameter = re.fullmatch(rf"\[\s*{_PARAMETER}\s*\]", value, re.IGNORECASE)
    known = parameters.get(parameter[1].lower()) if parameter else None
    return Unknown() if known is None else known


def _loops(put: _Put) -> bool:
    return any(loop["name"].text().lower() == "agentpoolprofiles" for loop in put.properties["copy"].elements())


def _is_open(field: Field) -> bool:
    return isinstance(field.value, Unknown)


def _properties(resource: Field) -> Field:
    """`az` prints them at the top level."""
    return resource["properties"] or resource


def _folded(document: Field) -> Field:
    """ARM ignores the case of keys."""

    def fold(value: object) -> object:
        if isinstance(value, dict):
            return {str(key).lower(): fold(each) for key, each in value.items()}
        return [fold(each) for each in value] if isinstance(value, list) else value

    return replace(document, value=fold(document.value))
