# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Runs probes side by side, under a deadline that holds even where a library's timeout does not."""

from __future__ import annotations

import threading
import time
from concurrent.futures import Future, wait
from queue import Empty, SimpleQueue
from typing import Callable, Sequence, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def side_by_side(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    timeout: float,
    late: Callable[[Item], Result],
    workers: int = 16,
) -> list[Result]:
    """`work` for each item, in order; `late` for those not done after `timeout` seconds in all.

    A name look-up or a trickling reply outlasts any socket timeout. The standard executor joins its threads when
    Python exits, so these are daemon threads.
    """
    deadline = time.monotonic() + timeout
    futures: list[Future[Result]] = [Future() for _item in items]
    todo: SimpleQueue[int] = SimpleQueue()
    for index in range(len(items)):
        todo.put(index)

    def drain() -> None:
        while time.monotonic() < deadline:
            try:
                index = todo.get_nowait()
            except Empty:
                return
            try:
                futures[index].set_result(work(items[index]))
            except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
                futures[index].set_exception(error)

    for _worker in range(min(workers, len(items))):
        threading.Thread(target=drain, daemon=True).start()
    wait(futures, timeout)
    return [future.result() if future.done() else late(item) for item, future in zip(items, futures)]
