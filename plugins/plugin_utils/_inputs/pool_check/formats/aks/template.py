# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Reads an AKS cluster's pools from an ARM template or a request body, and from `az aks show`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ......module_utils._core.wording import some
from ..documents import Field
from ..model import Change, Pool, Provider, Unknown
from .expressions import Call, Scope, parse
from .resources import (
    CLUSTER,
    DEPLOYMENT,
    POOL,
    WHAT_IF,
    folded,
    inline_pools,
    is_open,
    pool_of,
    present_pools,
    properties_of,
)

_ADVICE = (
    f"save the output of `{WHAT_IF} -g GROUP -f TEMPLATE -p PARAMETERS`, and give that as scaleguard_pool_change;"
    " where only a parameter's value is missing, set scaleguard_pool_parameters to the deployment's parameters file"
)

Given = Mapping[str, object] | None
"""The values that a deployment passes to a template, or None if they come from an expression."""


@dataclass(frozen=True)
class _Put:
    """One request to AKS. A name is empty if the file does not tell it."""

    cluster: str
    properties: Field
    pool: str | None = None
    """None for the cluster's own PUT."""
    conditional: bool = False


def is_template(document: Field) -> bool:
    document = folded(document)
    properties = properties_of(document)
    return bool(document["resources"] or properties["agentpoolprofiles"] or properties["vmsize"])


def read_template(document: Field, current: Field, parameters: Field | None) -> Iterator[Change]:
    document, current = folded(document), folded(current)
    cluster, before = current["name"].text(), present_pools(current)
    if not before:
        raise current.error("has no agentPoolProfiles; expected the output of az aks show --output json")
    given = {} if parameters is None else _from_file(folded(parameters), document)
    puts = list(_puts(document, given) if document["resources"] else _body(document))
    ours = [put for put in puts if not (put.cluster and cluster) or put.cluster.lower() == cluster.lower()]
    # A pool whose cluster is not told may be ours, but it does not make another cluster's PUT ours.
    named = [put for put in puts if put.pool is None and put.cluster] or puts
    if named and not any(put in ours for put in named):
        raise document.error(
            f"is about the cluster {named[0].cluster!r}, but {current.file} shows {cluster!r}; give that cluster's"
            f" state. If the deployment gives it another name, {_ADVICE}"
        )
    several = sum(put.pool is None for put in ours) > 1
    after: dict[str, Pool] = {}
    gaps: list[str] = []
    for put in sorted(ours, key=lambda put: put.pool is None):
        own = None if put.pool is None else [(put.pool, pool_of(put.pool, put.properties))]
        for name, pool in own or inline_pools(put.properties):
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
        partial = any(put.pool == "" for put in ours)
        yield Change(Provider.AKS, cluster or "cluster", before, after, tuple(dict.fromkeys(gaps)), _ADVICE, partial)


def _body(document: Field) -> Iterator[_Put]:
    properties, name = properties_of(document), document["name"].text()
    yield _Put(name, properties) if properties["agentpoolprofiles"] else _Put("", properties, name)


def _from_file(file: Field, template: Field) -> Given:
    """`az` takes the values with or without the key `parameters` around them."""
    if not file or file["resources"]:
        raise file.error("is no parameters file; expected JSON, such as bicep build-params makes of a .bicepparam")
    passed = file["parameters"] or file
    if undeclared := sorted(passed.entries().keys() - template["parameters"].entries().keys()):
        raise file.error(f"sets {some(undeclared)}, which {template.file} does not declare; ARM refuses that")
    return _values(passed)


def _values(passed: Field) -> Given:
    """One that has a `reference` to a key vault, or an `expression`, has no `value`."""
    if is_open(passed):
        return None
    return {
        name: Unknown() if is_open(each) or "value" not in each.entries() else each["value"].value
        for name, each in passed.entries().items()
    }


def _puts(template: Field, given: Given) -> Iterator[_Put]:
    known: dict[tuple[str, str], object] = {}
    written = {("variables", name): each.value for name, each in template["variables"].entries().items()}
    for name, declared in template["parameters"].entries().items():
        if given is None or _is_secure(declared, template["definitions"]):
            continue
        if given.get(name) is not None:
            known["parameters", name] = given[name]
        elif declared["defaultvalue"]:
            written["parameters", name] = declared["defaultvalue"].value
    # From languageVersion 2.0 on, no nested template sees the parameters of the one around it.
    yield from _resources(template, Scope(known, written), is_inner=bool(template["languageversion"]))


def _is_secure(declared: Field, definitions: Field) -> bool:
    defined = definitions[declared["$ref"].text().rpartition("/")[2].lower()]
    return any(each["type"].text().lower().startswith("secure") for each in (declared, defined))


def _resources(owner: Field, scope: Scope, parent: str | None = None, *, is_inner: bool) -> Iterator[_Put]:
    """`parent` is the name of the cluster inside which they are written."""
    listed = owner["resources"]
    for resource in listed.entries().values() if isinstance(listed.value, dict) else listed.elements():
        kind, condition = (
            str(scope.resolved(resource["type"].text())).lower(),
            scope.resolved(resource["condition"].value),
        )
        is_deployed, conditional = (
            not resource["existing"].value and condition is not False,
            isinstance(condition, Unknown),
        )
        if kind == CLUSTER:
            name = _names(resource, scope)[-1]
            if is_deployed:
                yield _Put(name, _resolved(resource["properties"], scope), conditional=conditional)
            # A condition does not extend to the resources inside.
            yield from _resources(resource, scope, name, is_inner=is_inner)
        elif is_deployed and (kind == POOL or (parent is not None and kind == "agentpools")):
            *clusters, name = _names(resource, scope)
            yield _Put(parent or "".join(clusters[:1]), _resolved(resource["properties"], scope), name)
        elif is_deployed and kind == DEPLOYMENT:
            for put in _nested(resource["properties"], scope, is_inner=is_inner):
                yield replace(put, conditional=put.conditional or conditional)


def _nested(properties: Field, outer: Scope, *, is_inner: bool) -> Iterator[_Put]:
    if not (isinstance(properties.value, dict) and isinstance(properties["template"].value, dict)):
        yield _Put("", replace(properties, value=Unknown()))
    elif is_inner or properties["expressionevaluationoptions"]["scope"].text().lower() == "inner":
        yield from _puts(properties["template"], _values(_resolved(properties["parameters"], outer)))
    else:
        yield from _resources(properties["template"], outer, is_inner=False)


def _names(resource: Field, scope: Scope) -> list[str]:
    """The segments of a resource's name."""
    match parse(resource["name"].name()):
        case Call("format", ("{0}/{1}", parent, child)):  # how bicep writes the name of a resource with a `parent`
            terms = [parent, child]
        case whole:
            terms = [whole]
    values = map(scope.value_of, terms)
    return "/".join(value if isinstance(value, str) else "" for value in values).split("/")


def _resolved(field: Field, scope: Scope) -> Field:
    return replace(field, value=scope.resolved(field.value))
