# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""scaleguard_verify_checksums: each distinct file is streamed once, and the result counts for all who need it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ....module_utils._http.failures import Cause, Failure
from ....module_utils._probes.artifacts.model import File
from ....module_utils._probes.artifacts.observation import Download, FileObservation
from ....module_utils._probes.together import ProbeQuestion, ProbeResults
from ..._engine.remote import Call, Unreachable

_Key = tuple[tuple[str, ...], str]


@dataclass(frozen=True)
class Probe:
    """What was tried for a new host: from the host itself, or from the one that fetches for it."""

    by: str
    question: ProbeQuestion
    answer: ProbeResults | Unreachable


def with_checksums(probes: Sequence[Probe], ask: Callable[[str, ProbeQuestion], Call[ProbeResults]]) -> list[Probe]:
    """The streaming falls to the first host that can fetch the file, and does not have it already."""
    taken: set[_Key] = set()
    started: list[tuple[list[File], Call[ProbeResults]]] = []
    for probe in probes:
        fresh = {_key(file): file for file, seen in _files(probe) if _fetchable(file, seen) and _key(file) not in taken}
        if fresh:
            taken.update(fresh)
            artifacts = replace(probe.question.artifacts, files=tuple(fresh.values()), images=())
            question = ProbeQuestion(artifacts, probe.question.timeout, verify_checksums=True)
            started.append((list(fresh.values()), ask(probe.by, question)))
    streamed = {
        _key(file): _streamed(call.answer(), index) for files, call in started for index, file in enumerate(files)
    }
    return [_told(probe, streamed) for probe in probes]


def _key(file: File) -> _Key:
    return tuple(file.urls), file.checksum


def _files(probe: Probe) -> list[tuple[File, FileObservation]]:
    if isinstance(probe.answer, Unreachable):
        return []
    return list(zip(probe.question.artifacts.files, probe.answer.artifacts.files, strict=True))


def _fetchable(file: File, seen: FileObservation) -> bool:
    return bool(file.checksum) and any(not download.failure for download in seen.downloads)


def _streamed(answer: ProbeResults | Unreachable, index: int) -> Download:
    downloads = () if isinstance(answer, Unreachable) else answer.artifacts.files[index].downloads
    lost = Failure(Cause.TIMEOUT, "the host that streams it", "gave no result", certain=False)
    failed = Download(stream_failure=next((each.failure for each in downloads if each.failure), lost))
    return next((each for each in downloads if not each.failure), failed)


def _told(probe: Probe, streamed: dict[_Key, Download]) -> Probe:
    if isinstance(probe.answer, Unreachable):
        return probe
    files = tuple(
        replace(seen, downloads=tuple(each if each.failure else streamed[_key(file)] for each in seen.downloads))
        if _fetchable(file, seen)
        else seen
        for file, seen in _files(probe)
    )
    artifacts = replace(probe.answer.artifacts, files=files, checksums_verified=True)
    return replace(probe, answer=replace(probe.answer, artifacts=artifacts))
