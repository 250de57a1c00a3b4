# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""One pass over the cluster: every part is listed once, side by side, and reduced as it arrives."""

from __future__ import annotations

from functools import partial
from typing import Callable, Iterable, Type, TypeVar

from ..._core.concurrency import side_by_side
from ..._core.durations import spoken
from ..api import Api, ApiError, Failure, Object, server_version
from ..arrival.model import Request
from . import model
from .cluster_api import from_machine, from_machine_pool
from .core import Member, read_discards, read_members, read_requests, unanswered
from .karpenter import from_node_claim, from_node_pool
from .lags import explained, lag_of
from .model import Carrier, Discard, FailingPool, Kind, Unready, Waiting, Watch, WatchQuestion, resource
from .served import served_at
from .tokens import judged

Record = TypeVar("Record")

_LISTING, _TOKENS, _EXPLAINING = 6, 3, 6
PATIENCE = _LISTING + _TOKENS + _EXPLAINING
"""How many times the timeout of one request the whole pass may take."""

_REDUCERS: dict[Kind, Callable[[Object], Iterable[object]]] = {
    model.NODE_CLAIM: from_node_claim,
    model.NODE_POOL: from_node_pool,
    model.MACHINE: from_machine,
    model.MACHINE_POOL: from_machine_pool,
    **{kind: partial(lag_of, kind) for kind in (model.MACHINE_DEPLOYMENT, model.CONTROL_PLANE, model.EKSA_CLUSTER)},
}
_READERS: dict[str, Callable[[Api], Iterable[object]]] = {
    model.NODES: read_members,
    model.REQUESTS: read_requests,
    model.EVENTS: read_discards,
}


def read_watch(api: Api, _question: WatchQuestion) -> Watch:
    """Raises only if the API does not answer at all."""
    api.get("/api")  # unlike /version, it is closed to anonymous users
    version, now = server_version(api), api.now()
    parts = _read_parts(api)

    def all_of(kind: Type[Record]) -> tuple[Record, ...]:
        return tuple(
            each for part in parts.values() if isinstance(part, list) for each in part if isinstance(each, kind)
        )

    members = all_of(Member)
    return Watch(
        now=now,
        version=version,
        nodes=tuple(each.name for each in members),
        unready=all_of(Unready),
        quarantined=all_of(model.Quarantined),
        requests=unanswered(all_of(Request), members),
        waiting=all_of(Waiting),
        carriers=judged(api, all_of(Carrier), {each.cluster for each in members}, _TOKENS * api.timeout),
        failing_pools=all_of(FailingPool),
        discards=all_of(Discard),
        lags=explained(api, all_of(model.Lag)),
        absent=tuple(name for name, part in parts.items() if part is None),
        unread={name: part for name, part in parts.items() if isinstance(part, Failure)},
    )


def _read_parts(api: Api) -> dict[str, list[object] | Failure | None]:
    """None stands for a kind that is not served."""
    kinds = {resource(kind): kind for kind in _REDUCERS}

    def read(name: str) -> list[object] | Failure | None:
        try:
            return _read_kind(api, kinds[name]) if name in kinds else list(_READERS[name](api))
        except ApiError as error:
            return error.failure
        except Exception as error:  # noqa: BLE001 - one controller's odd object must not hide the other parts
            return Failure("internal_error", f"an object is not as expected ({type(error).__name__})")

    names, limit = (*_READERS, *kinds), _LISTING * api.timeout
    late = Failure("timeout", f"the API server had not finished answering after {spoken(limit)}")
    return dict(zip(names, side_by_side(read, names, timeout=limit, late=lambda _name: late)))


def _read_kind(api: Api, kind: Kind) -> list[object] | None:
    base = served_at(api, kind)
    if not base:
        return None
    living = (item for item in api.items(f"{base}/{kind.plural}") if "deletionTimestamp" not in item["metadata"])
    return [record for item in living for record in _REDUCERS[kind](item)]
