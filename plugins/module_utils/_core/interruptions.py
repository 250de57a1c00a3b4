# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Lets a module clean up when the run that called it is gone."""

from __future__ import annotations

import os
import select
import signal
import threading


def interrupt_with_the_caller() -> None:
    """From now on the loss of the caller raises KeyboardInterrupt, once, so that `finally` blocks run.

    SSH with a terminal sends SIGHUP. Without one it sends nothing, and only closes the module's output.
    """
    endings = (signal.SIGINT, signal.SIGHUP, signal.SIGTERM)

    def interrupt(*_signal: object) -> None:
        for each in endings:
            signal.signal(each, signal.SIG_IGN)
        raise KeyboardInterrupt

    def watch() -> None:
        output = select.poll()
        output.register(1, 0)  # errors and hang-ups are reported unasked
        output.poll()
        os.kill(os.getpid(), signal.SIGHUP)

    for each in endings:
        signal.signal(each, interrupt)
    threading.Thread(target=watch, daemon=True).start()
