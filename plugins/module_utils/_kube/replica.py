# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""A local copy of a list of API objects, which a watch keeps current."""

from __future__ import annotations

import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Callable, Dict, Generic, Iterable, Iterator, Optional, TypeVar

from .._core.errors import located
from .api import Api, ApiError, Failure, Object

Item = TypeVar("Item")

_PAGE = 1000
_WATCH = 60  # a connection that dies without a word is noticed only when its watch should have ended
_PAUSE = 1.0
_REFUSALS = ("bad_request", "unauthorized", "forbidden", "not_found", "not_an_api")


@dataclass(frozen=True)
class Copy(Generic[Item]):
    items: Dict[str, Item]
    """By name, or by NAMESPACE/NAME."""
    version: str = ""
    """Where a watch can go on. Empty while the items are not known to be current."""
    failure: Optional[Failure] = None
    refused: bool = False
    """The server has never let this list be read, so trying again is of no use."""


class Replica(Generic[Item]):
    def __init__(
        self,
        path: str,
        reduce: Callable[[Object, Item | None], Item | None],
        earlier: Copy[Item] | None = None,
        **selectors: str,
    ) -> None:
        """`reduce` gets an object and what it last made of it, and returns None for one that is of no interest."""
        self._path, self._reduce, self._selectors = path, reduce, selectors
        self._items = dict(earlier.items) if earlier else {}
        self._version = earlier.version if earlier else ""
        self._was_read = earlier is not None
        self._failure: Failure | None = None
        self._refused = False
        self._lock = threading.Lock()

    def copy(self) -> Copy[Item]:
        with self._lock:
            return Copy(dict(self._items), self._version, self._failure, self._refused)

    def follow(self, api: Api, stop: threading.Event) -> None:
        while not (stop.is_set() or self._refused):
            started = time.monotonic()
            try:
                if not self._version:
                    self._list(api)
                self._watch(api, stop)
            except ApiError as error:
                self._lose(None if error.cause == "expired" else error.failure)
            except Exception as error:  # noqa: BLE001 - a thread that died would leave a copy that looks current
                self._lose(Failure("internal_error", f"{self._path} could not be followed: {located(error)}"))
            stop.wait(started + _PAUSE - time.monotonic())

    def _list(self, api: Api) -> None:
        items, version = {}, ""
        for page in api.pages(self._path, limit=_PAGE, **self._selectors):
            version = page["metadata"]["resourceVersion"]
            for each in page.get("items") or ():
                key = _key(each)
                if (item := self._reduce(each, self._items.get(key))) is not None:
                    items[key] = item
        with self._lock:
            self._items, self._version, self._failure = items, version, None

    def _watch(self, api: Api, stop: threading.Event) -> None:
        for event in api.watch(self._path, _WATCH, resourceVersion=self._version, **self._selectors):
            if stop.is_set():
                return
            each, key = event["object"], _key(event["object"])
            item = self._reduce(each, self._items.get(key)) if event["type"] in ("ADDED", "MODIFIED") else None
            with self._lock:
                self._version, self._was_read = each["metadata"]["resourceVersion"], True
                if item is None:
                    self._items.pop(key, None)
                else:
                    self._items[key] = item

    def _lose(self, failure: Failure | None) -> None:
        """A new list follows every break, as only its end shows that the copy has caught up."""
        with self._lock:
            # An API server that is starting refuses what it allowed before, until it has read the RBAC rules.
            self._refused = failure is not None and failure.cause in _REFUSALS and not self._was_read
            self._was_read = self._was_read or bool(self._version)
            self._version, self._failure = "", failure


@contextmanager
def following(api: Api, replicas: Iterable[Replica[Any]]) -> Iterator[None]:
    """Keep the replicas current during the block. The threads are daemons, as a read cannot be interrupted."""
    stop = threading.Event()
    for replica in replicas:
        threading.Thread(target=replica.follow, args=(api, stop), daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _key(item: Object) -> str:
    metadata = item["metadata"]
    return "/".join(filter(None, (metadata.get("namespace"), metadata.get("name"))))
