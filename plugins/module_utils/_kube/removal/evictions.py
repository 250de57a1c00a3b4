# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether pods may be evicted: the API server's answer to a dry run, and the disruption budgets behind it."""

from __future__ import annotations

import time
from typing import Dict, Iterator, Sequence

from ..._core.concurrency import side_by_side
from ..._core.excerpts import quoted
from ..api import LONGEST_WEBHOOK, Api, ApiError, Object
from ..scheduling.selectors import selector_from, selects
from .model import Budget, Refusal
from .workloads import name_of

BUDGET, TWO_BUDGETS, REFUSED, DELAYED = "budget", "two_budgets", "refused", "delayed"
"""The causes that are answers. Any other says why there is none."""
_PAUSES = (0.5, 1.0, 0)


def try_evictions(api: Api, pods: Sequence[Object]) -> Dict[str, Refusal]:
    def ask(pod: Object) -> Refusal | None:
        try:
            return _refusal(_answer(api, pod))
        except ApiError as error:
            return Refusal(error.cause, error.message)

    late = Refusal("timeout", "the API server had not answered in time")
    answers = side_by_side(ask, pods, timeout=3 * api.timeout + LONGEST_WEBHOOK, late=lambda _pod: late)
    return {name_of(pod): answer for pod, answer in zip(pods, answers) if answer}


def read_budgets(api: Api, pods: Sequence[Object]) -> Iterator[Budget]:
    """Those that cover one of `pods`."""
    for item in api.items("/apis/policy/v1/poddisruptionbudgets") if pods else ():
        selector, status = selector_from(item["spec"].get("selector")), item.get("status", {})
        near = (pod for pod in pods if pod["metadata"]["namespace"] == item["metadata"]["namespace"])
        if covered := tuple(name_of(pod) for pod in near if selects(selector, pod["metadata"].get("labels", {}))):
            faults = (each["message"] for each in status.get("conditions") or () if each["reason"] == "SyncFailed")
            counts = (status.get(key, 0) for key in ("disruptionsAllowed", "currentHealthy", "desiredHealthy"))
            allowed, healthy, needed = counts
            expected, fault = status.get("expectedPods", 0), quoted(next(faults, ""))
            owner = next((each["kind"] for each in item["metadata"].get("ownerReferences", ())), "")
            yield Budget(name_of(item), covered, allowed, healthy, needed, expected, fault, owner)


def _answer(api: Api, pod: Object) -> Object:
    """Asked again where the server is busy, or a budget has just changed."""
    name = {key: pod["metadata"][key] for key in ("namespace", "name")}
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": name, "deleteOptions": {"dryRun": ["All"]}}
    for pause in _PAUSES:
        status = api.dry_run("/api/v1/namespaces/{namespace}/pods/{name}/eviction".format(**name), eviction)
        if not (pause and status.get("details", {}).get("retryAfterSeconds")):
            break
        time.sleep(pause)
    return status


def _refusal(status: Object) -> Refusal | None:
    code, message = status["code"], quoted(str(status.get("message", "")))
    reasons = {each.get("reason") for each in status.get("details", {}).get("causes", ())}
    by_admission = "webhook" in message or "ValidatingAdmissionPolicy" in message
    if code < 300 or (code == 404 and not by_admission) or "NamespaceTerminating" in reasons:
        return None
    if "DisruptionBudget" in reasons:
        cause = BUDGET
    elif "more than one PodDisruptionBudget" in message:
        cause = TWO_BUDGETS
    elif by_admission and "does not support dry run" not in message:
        # kubectl drain asks again after this status, and after no other.
        cause = DELAYED if code == 429 else REFUSED
    else:
        cause = {401: "unauthorized", 403: "forbidden", 429: "rate_limited"}.get(code, "server_error")
    return Refusal(cause, message)
