# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Tries alternatives in their order, without waiting out one timeout after another."""

from __future__ import annotations

import threading
from concurrent.futures import Future, wait
from typing import Callable, Iterator, Sequence, TypeVar

Choice = TypeVar("Choice")
Result = TypeVar("Result")


def in_turn(
    attempt: Callable[[Choice], Result], choices: Sequence[Choice], *, patience: float
) -> Iterator[tuple[Choice, Future[Result]]]:
    """Each choice with its finished attempt, in order. Stop iterating at the first that will do.

    A choice is left alone while those before it end promptly, so a working mirror keeps the probe away from the
    upstream registry. Once an attempt has taken `patience` seconds, all the later ones start beside it.
    """
    started: dict[int, Future[Result]] = {}

    def run(choice: Choice, future: Future[Result]) -> None:
        try:
            future.set_result(attempt(choice))
        except Exception as error:  # noqa: BLE001 - raised again by Future.result
            future.set_exception(error)

    def start(index: int) -> Future[Result]:
        if index not in started:
            started[index] = Future()
            threading.Thread(target=run, args=(choices[index], started[index]), daemon=True).start()
        return started[index]

    for index, choice in enumerate(choices):
        future = start(index)
        if wait([future], patience).not_done:
            for later in range(index + 1, len(choices)):
                start(later)
            wait([future])
        yield choice, future
