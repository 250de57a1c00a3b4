# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Probes all of one machine's artifacts at once."""

from __future__ import annotations

import os
import platform
import threading
from dataclasses import replace

from ..._core.concurrency import side_by_side
from ..._core.durations import spoken
from ..._http.failures import Cause, Failure, FetchError
from ..._http.proxies import environment_of
from ..._http.session import Session
from .configured import configured_runtime
from .daemon import kubelets_daemon, present_images
from .files import Downloader, is_in_place
from .images import Pull
from .logins import logins_to_try
from .model import Artifacts, File, Image, Puller, Runtime
from .observation import ArtifactObservation, Download, FileObservation, ImageObservation, Miss
from .platforms import image_architecture
from .reference import parse_reference
from .routes import route_of

# In timeouts. One is lost on a dead mirror, and the probe of an image takes several requests in a row.
_PROBING = 3
_STREAMING = 30
_LISTING_IMAGES = 0.3
# Each server has its own limit on requests. This one is high, so that a dead server does not hold up the others.
_THREADS = 256
_STREAMS = 4


def time_needed(artifacts: Artifacts, *, timeout: float, verify_checksums: bool) -> float:
    """The longest that `probe_artifacts` can take, in seconds."""
    streams = verify_checksums and any(file.checksum for file in artifacts.files)
    return timeout * (_PROBING + (_STREAMING if streams else 0))


def probe_artifacts(artifacts: Artifacts, *, timeout: float, verify_checksums: bool) -> ArtifactObservation:
    """`timeout` is for one request."""
    probe = _Probe(artifacts, timeout)
    subjects: list[File | Image] = [*artifacts.files, *artifacts.images]
    seen = side_by_side(probe.observe, subjects, timeout=_PROBING * timeout, late=probe.late, workers=_THREADS)
    files = [each for each in seen if isinstance(each, FileObservation)]
    if verify_checksums:
        sampled = list(zip(artifacts.files, files))
        files = side_by_side(
            probe.stream, sampled, timeout=_STREAMING * timeout, late=probe.late_stream, workers=_STREAMS
        )
    images = (each for each in seen if isinstance(each, ImageObservation))
    return ArtifactObservation(probe.architecture, tuple(files), tuple(images), verify_checksums)


class _Probe:
    def __init__(self, artifacts: Artifacts, timeout: float) -> None:
        self.architecture = image_architecture(artifacts.architecture or platform.machine())
        self._artifacts = artifacts
        self._session = Session(timeout)
        self._file_environment = artifacts.file_environment or environment_of(os.environ, go=False)
        self._client_environment = artifacts.client_environment or environment_of(os.environ, go=True)
        self._asking = threading.Lock()
        self._runtime: Runtime | Failure | None = None
        self._present: frozenset[str] = frozenset()

    def observe(self, subject: File | Image) -> FileObservation | ImageObservation:
        try:
            return self._observe_file(subject) if isinstance(subject, File) else self._observe_image(subject)
        except FetchError as error:
            return _unreached(subject, error.failure)
        except Exception as error:  # noqa: BLE001 - one probe's defect must not hide what the others saw
            # The error's own words might quote a secret.
            seen = f"failed with {type(error).__name__}"
            return _unreached(subject, Failure(Cause.INTERNAL_ERROR, "the probe", seen, certain=False))

    def late(self, subject: File | Image) -> FileObservation | ImageObservation:
        return _unreached(subject, self._out_of_time(_PROBING))

    def stream(self, sampled: tuple[File, FileObservation]) -> FileObservation:
        file, index = sampled[0], _to_stream(*sampled)
        if index is None:
            return sampled[1]
        download = self._downloader(file, file.urls[index]).stream(_STREAMING * self._session.timeout)
        return _with_download(sampled[1], index, download)

    def late_stream(self, sampled: tuple[File, FileObservation]) -> FileObservation:
        index, download = _to_stream(*sampled), Download(stream_failure=self._out_of_time(_STREAMING))
        return sampled[1] if index is None else _with_download(sampled[1], index, download)

    def _observe_file(self, file: File) -> FileObservation:
        if is_in_place(file):
            return FileObservation(in_place=True)
        downloads = side_by_side(
            lambda url: self._downloader(file, url).sample(),
            file.urls,
            timeout=_PROBING * self._session.timeout,
            late=lambda _url: Download(self._out_of_time(_PROBING)),
        )
        return FileObservation(downloads=tuple(downloads))

    def _observe_image(self, image: Image) -> ImageObservation:
        reference = parse_reference(image.reference)
        if reference is None:
            raise FetchError(Failure(Cause.INVALID, "the reference", "is not one that a runtime accepts"))
        runtime = self._ask_runtime()
        is_unusable = isinstance(runtime, Failure) and runtime.certain  # then even an image that it has is of no use
        if reference.pinned in self._present and not image.always_pull and not is_unusable:
            return ImageObservation(present=True)
        if isinstance(runtime, Failure):
            raise FetchError(runtime)
        environment = runtime.environment if image.puller is Puller.DAEMON else self._client_environment
        tried = []
        for logins in logins_to_try(image, reference, runtime):
            route = route_of(image, reference, runtime, environment, logins)
            tried.append(Pull(self._session, route, image, reference, self.architecture).probe())
            if not any(miss.failure.cause is Cause.AUTH for miss in tried[-1].misses) or tried[-1].source:
                return tried[-1]
        return tried[0]

    def _ask_runtime(self) -> Runtime | Failure:
        """Once, on behalf of all the images."""
        with self._asking:
            if self._runtime is None:
                timeout = self._session.timeout
                runtime, environment = self._artifacts.runtime, self._client_environment
                daemon = None if runtime else kubelets_daemon(timeout)
                runtime = runtime or Runtime(environment=environment)
                self._present = present_images((daemon or runtime).engine, _LISTING_IMAGES * timeout)
                try:
                    self._runtime = configured_runtime(daemon, timeout) if daemon else runtime
                except FetchError as error:
                    self._runtime = error.failure
            return self._runtime

    def _downloader(self, file: File, url: str) -> Downloader:
        return Downloader(self._session, self._file_environment, file, url)

    def _out_of_time(self, timeouts: int) -> Failure:
        seen = f"did not finish in {spoken(timeouts * self._session.timeout)}"
        return Failure(Cause.TIMEOUT, "the probe", seen, certain=False)


def _unreached(subject: File | Image, failure: Failure) -> FileObservation | ImageObservation:
    if isinstance(subject, File):
        return FileObservation(downloads=(Download(failure),) * len(subject.urls))
    return ImageObservation(misses=(Miss("", failure),))


def _to_stream(file: File, sampled: FileObservation) -> int | None:
    """Which of the file's URLs to stream: the first that works."""
    working = (index for index, download in enumerate(sampled.downloads) if not download.failure)
    return next(working, None) if file.checksum else None


def _with_download(sampled: FileObservation, index: int, download: Download) -> FileObservation:
    return replace(sampled, downloads=(*sampled.downloads[:index], download, *sampled.downloads[index + 1 :]))
