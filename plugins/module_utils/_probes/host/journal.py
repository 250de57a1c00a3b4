# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The few lines of a unit's journal that say what is wrong."""

from __future__ import annotations

import re
from typing import Iterable

from ..._core.excerpts import last_distinct
from ..._kube.arrival.symptoms import keeping_symptom

_LOOKED_AT = 300
_KLOG = re.compile(r"^([IWEF])\d{4} [\d:.]+ +\d+ [^\]]*\] ")
_LOGRUS = re.compile(r'^time="[^"]*" level=(\w+) (?:msg=)?')
_FATAL = re.compile(r'"command failed"|failed to run Kubelet|Failed to start ContainerManager|^Error: |^panic: ')
_SYSTEMD = re.compile(r"^Stopped |^\S+\.service: (Failed to |Main process exited, code=killed)")
_STARTED = re.compile(r"^Started .*")
# Every kubelet says these as it starts, or says them in the wake of a fault that another line names.
_NOISE = re.compile(
    r"invalid capacity 0|InvalidDiskCapacity|Skipping pod synchronization|Eviction manager|eviction manager"
    r"|RuntimeConfig from runtime service failed|Failed to ensure lease|Failed to watch|Unable to write event"
    r"|Server rejected event|Error getting the current node|Failed to get status for pod|CSINode"
    r"|Failed to get (node when trying|system container stats)|Image garbage collection failed once"
    r"|path does not exist, ignoring|in container with oom score|Node not becoming ready in time"
)


def telling(journal: Iterable[str], unit: str, most: int) -> tuple[str, ...]:
    """The errors of the unit's last start, or why the start before it ended, if this one has said nothing yet."""
    lines: list[str] = []
    restarted = False
    for line in _since_start(list(journal)):
        klog, logrus = _KLOG.match(line), _LOGRUS.match(line)
        if _STARTED.match(line):
            restarted = True
            lines = [each for each in lines if _FATAL.search(each)][-1:]
        elif _SYSTEMD.match(line):
            # What a program said while it ran does not explain its end, unless it was its last word.
            lines = [*([] if restarted else filter(_FATAL.search, lines)), line]
            restarted = False
        elif _is_error(line, klog, logrus) and not _NOISE.search(line):
            header = klog or logrus
            lines = [*([] if restarted else lines), line[header.end() :] if header else line]
            restarted = False
    return tuple(f"{unit}: {line}" for line in last_distinct(map(keeping_symptom, lines[-_LOOKED_AT:]), most))


def _since_start(journal: list[str]) -> list[str]:
    """containerd loads its plugins before systemd calls it started, so its own first line counts."""
    starts = [place for place, line in enumerate(journal) if 'msg="starting containerd"' in line]
    return [line for line in journal[starts[-1] :] if not _STARTED.match(line)] if starts else journal


def last_words(journal: Iterable[str], unit: str) -> tuple[str, ...]:
    """Why each start ended. A failed join takes the kubeconfig away, and the later starts complain only of that."""
    return tuple(
        f"{unit}: {line}"
        for line in last_distinct((_KLOG.sub("", each) for each in journal if _FATAL.search(each)), 10)
    )


def _is_error(line: str, klog: re.Match[str] | None, logrus: re.Match[str] | None) -> bool:
    if klog:
        return klog[1] in "EF"
    if logrus and logrus[1] == "warning":  # containerd goes on without a plugin, and so without CRI
        return "failed to load plugin" in line and ".cri" in line
    return logrus[1] in ("error", "fatal") if logrus else bool(_FATAL.search(line) or line.startswith("containerd: "))
