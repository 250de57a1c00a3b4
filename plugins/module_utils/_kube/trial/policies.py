# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The network policies that may stop the test pods."""

from __future__ import annotations

from contextlib import suppress
from typing import Iterator, Mapping

from ..api import Api, ApiError, Object
from ..daemonsets import Requirement
from .model import NAMESPACE

_OWN = f"/apis/networking.k8s.io/v1/namespaces/{NAMESPACE}/networkpolicies"
# Their selectors are not evaluated.
_OF_PLUGINS = {
    "AdminNetworkPolicy": "/apis/policy.networking.k8s.io/v1alpha1/adminnetworkpolicies",
    "Calico's GlobalNetworkPolicy": "/apis/crd.projectcalico.org/v1/globalnetworkpolicies",
    "Calico's NetworkPolicy": f"/apis/crd.projectcalico.org/v1/namespaces/{NAMESPACE}/networkpolicies",
    "CiliumClusterwideNetworkPolicy": "/apis/cilium.io/v2/ciliumclusterwidenetworkpolicies",
    "CiliumNetworkPolicy": f"/apis/cilium.io/v2/namespaces/{NAMESPACE}/ciliumnetworkpolicies",
}


def read_policies(api: Api, labels: Mapping[str, str]) -> Iterator[str]:
    """Each by its kind and name. They only explain a failure, so a kind that cannot be listed is passed over."""
    with suppress(ApiError):
        for item in api.items(_OWN):
            if _selects(item["spec"].get("podSelector", {}), labels):
                yield f"NetworkPolicy {NAMESPACE}/{item['metadata']['name']}"
    for kind, path in _OF_PLUGINS.items():
        with suppress(ApiError):
            yield from (f"{kind} {item['metadata']['name']}" for item in api.items(path))


def _selects(selector: Object, labels: Mapping[str, str]) -> bool:
    terms = selector.get("matchExpressions", ())
    return labels.items() >= selector.get("matchLabels", {}).items() and all(
        Requirement(each["key"], each["operator"], tuple(each.get("values", ()))).holds(labels) for each in terms
    )
