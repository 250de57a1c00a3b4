# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""AKS's resources, as a template, a request body, `az aks show` and what-if all write them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..documents import Field
from ..model import Pool, Unknown

CLUSTER = "microsoft.containerservice/managedclusters"
POOL = f"{CLUSTER}/agentpools"
DEPLOYMENT = "microsoft.resources/deployments"

WHAT_IF = "az deployment group what-if --no-pretty-print"


def folded(document: Field) -> Field:
    """ARM ignores the case of keys."""

    def fold(value: object) -> object:
        if isinstance(value, dict):
            return {str(key).lower(): fold(each) for key, each in value.items()}
        return [fold(each) for each in value] if isinstance(value, list) else value

    return replace(document, value=fold(document.value))


def is_open(field: Field) -> bool:
    return isinstance(field.value, Unknown)


def properties_of(resource: Field) -> Field:
    """`az` prints them at the top level."""
    return resource["properties"] or resource


def pool_of(name: str, properties: Field) -> Pool:
    known = not is_open(properties) and properties["count"] and not is_open(properties["count"])
    nodes = frozenset({f"kubernetes.azure.com/agentpool={name}"} if name else ())
    return Pool(properties["count"].number() if known else Unknown(), nodes=nodes)


def present_pools(cluster: Field) -> dict[str, Pool]:
    profiles = properties_of(cluster)["agentpoolprofiles"].elements()
    return {each["name"].name(): pool_of(each["name"].name(), each) for each in profiles}


def inline_pools(properties: Field) -> Iterator[tuple[str, Pool]]:
    """Those of a cluster's own PUT. A name is empty if it cannot be told, and may then stand for several."""
    if is_open(properties) or is_open(profiles := properties["agentpoolprofiles"]) or _loops(properties["copy"]):
        yield "", Pool(Unknown(), inline=True)
        return
    for profile in profiles.elements():
        name = "" if is_open(profile) or is_open(profile["name"]) else profile["name"].name()
        yield name, replace(pool_of(name, profile), inline=True)


def _loops(copy: Field) -> bool:
    return any(is_open(loop["name"]) or loop["name"].text().lower() == "agentpoolprofiles" for loop in copy.elements())
