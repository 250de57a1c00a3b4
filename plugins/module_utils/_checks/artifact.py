# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a host can fetch its files and images.

When every server of a route fails, the message lists them all, and the cause is that of the first. Where the probe
gives up on something that a real client might finish, the finding is `unknown`. So it is if a server refuses after a
redirect: our login never follows one to another server, but get_url passes on a login that it sent unasked, and
containerd the kubelet's.
"""

from __future__ import annotations

from typing import Iterator

from .._core.findings import Finding, Status, check, passed, problem, skipped
from .._core.redaction import HIDDEN
from .._http.failures import Cause, Failure
from .._http.urls import shown_reference, shown_url
from .._probes.artifacts.model import Artifacts, File, Image, Puller
from .._probes.artifacts.observation import ArtifactObservation, FileObservation, ImageObservation
from .artifact_fixes import Names, file_fix, image_fix, names_for

# With any other cause, every artifact of that server fails alike.
_OF_ONE_ARTIFACT = (Cause.NOT_FOUND, Cause.ARCHITECTURE, Cause.INVALID, Cause.TOO_LARGE)
_ESCAPE = "if the URL has a login, write each / ? # @ in it as %2F %3F %23 %40"
_WITHOUT_KUBE_PROXY = "scale.yml would exit 0 all the same, and Services would not work on the node"


@check(
    "artifact.file",
    "Each file can be fetched from the host that will fetch it, by the route that it will take.",
    fix="Put the file on the mirror, or correct its `*_download_url`. If the server fails as a whole, fix the host's "
    "DNS, firewall, proxy, login or trust store.",
)
def files_can_be_fetched(artifacts: Artifacts, observation: ArtifactObservation) -> Iterator[Finding]:
    if not artifacts.files:
        yield skipped("no_files", "there is no file to fetch")
    for file, seen in zip(artifacts.files, observation.files):
        yield _judge_file(file, seen, observation.architecture, names_for(artifacts))


@check(
    "artifact.checksum",
    "The bytes of each file match its pinned checksum.",
    fix="Replace the file on the mirror, or correct its URL or its pinned checksum.",
)
def checksums_match(artifacts: Artifacts, observation: ArtifactObservation) -> Iterator[Finding]:
    pinned = [(file, seen) for file, seen in zip(artifacts.files, observation.files) if file.checksum]
    if not observation.checksums_verified:
        yield skipped("not_asked", f"files were not streamed; set {names_for(artifacts).verify} to compare them")
    elif not pinned:
        yield skipped("no_checksums", "there is no file with a checksum")
    else:
        yield from (
            _judge_checksum(file, seen, observation.architecture, names_for(artifacts)) for file, seen in pinned
        )


@check(
    "artifact.image",
    "Each image can be pulled for the host's architecture, along its runtime's route.",
    fix="Push the image for that architecture, or correct its reference. If the registry fails as a whole, fix the "
    "runtime's mirrors, login, CA or proxy, as in `containerd_registries_mirrors`.",
)
def images_can_be_pulled(artifacts: Artifacts, observation: ArtifactObservation) -> Iterator[Finding]:
    if not artifacts.images:
        yield skipped("no_images", "there is no image to pull")
    for image, seen in zip(artifacts.images, observation.images):
        yield _judge_image(image, seen, artifacts, observation.architecture)


def judge_artifacts(artifacts: Artifacts, observation: ArtifactObservation) -> list[Finding]:
    checks = (files_can_be_fetched, checksums_match, images_can_be_pulled)
    return [finding for judge in checks for finding in judge(artifacts, observation)]


def _judge_file(file: File, seen: FileObservation, architecture: str, names: Names) -> Finding:
    if seen.in_place:
        return passed(f"{file.name}: already at {file.dest} with the right checksum", subject=file.name, path=file.dest)
    outcomes = [(shown_url(url), download) for url, download in zip(file.urls, seen.downloads)]
    working = [url for url, download in outcomes if not download.failure]
    # Kubespray 2.24 drops a mirror that fails HEAD, but may pick one that fails only the download.
    candidates = [(url, download) for url, download in outcomes if not download.failed_head] or outcomes
    for url, download in candidates:
        if download.failure:
            fix = file_fix(file, download.failure, architecture, names)
            message = f"{file.name}: {_what_happened(url, download.failure)}"
            if download.failed_head:
                message += ", to the HEAD request that this kubespray sends first"
                fix = f"let the mirror answer HEAD as it does GET; {fix}" if download.failure.http_status else fix
            if working:
                message += "; kubespray picks one of its mirrors at random"
            return _problem(file.name, message, download.failure, fix, warn=bool(working), url=url)
    return passed(f"{file.name}: {working[0]} answers", subject=file.name, url=working[0])


def _judge_checksum(file: File, seen: FileObservation, architecture: str, names: Names) -> Finding:
    expected = file.checksum.lower()
    if seen.in_place:
        return passed(f"{file.name}: {file.dest} has the pinned checksum", subject=file.name, checksum=expected)
    index = next((index for index, download in enumerate(seen.downloads) if not download.failure), None)
    if index is None:
        return _not_streamed(file, seen, architecture, names)
    url, download = shown_url(file.urls[index]), seen.downloads[index]
    if download.stream_failure:
        message = f"{file.name}: {_what_happened(url, download.stream_failure)}"
        fix = file_fix(file, download.stream_failure, architecture, names)
        return _problem(file.name, message, download.stream_failure, fix, url=url)
    if download.checksum == expected:
        return passed(f"{file.name}: {url} has the pinned checksum", subject=file.name, url=url, checksum=expected)
    return problem(
        Status.FAIL,
        "mismatch",
        f"{file.name}: {url} has {download.checksum}; expected {expected}",
        fix=f"replace the file on the mirror, or correct {file.variable or 'the URL'} or the checksum pinned for it",
        subject=file.name,
        url=url,
        expected=expected,
        actual=download.checksum,
    )


def _not_streamed(file: File, seen: FileObservation, architecture: str, names: Names) -> Finding:
    unfetched = _judge_file(file, seen, architecture, names)
    if unfetched.root:
        return checksums_match.declared.blocked(unfetched, file.name)
    # Without a root to fold under, `unknown` would report the one missing file twice.
    return skipped("not_fetched", f"{file.name}: nothing to stream; see artifact.file", subject=file.name)


def _judge_image(image: Image, seen: ImageObservation, artifacts: Artifacts, architecture: str) -> Finding:
    shown = shown_reference(image.reference)
    title = f"{image.name}: {shown}"
    if seen.present:
        return passed(f"{title} is already on the host", subject=image.name, reference=shown)
    steps = "; then ".join(_what_happened(miss.url, miss.failure) for miss in seen.misses)
    failure = _blame(seen)
    if not failure:
        message = f"{title} is at {seen.source} for {architecture}" + (f" (after {steps})" if steps else "")
        return passed(message, subject=image.name, reference=shown, source=seen.source)
    if seen.source:
        message = f"{title} resolves, but {_sentence(failure)}"
    else:
        remarks = (f"{title}: {steps}", _sentence(seen.ignored) if seen.ignored else "", _consequence(image))
        message = "; ".join(filter(None, remarks))
    fix = image_fix(image, failure, artifacts, architecture)
    return _problem(image.name, message, failure, fix, warn=bool(seen.source or image.warn_only), reference=shown)


def _blame(seen: ImageObservation) -> Failure | None:
    """The one thing to fix. Runtimes report a later server's error, but the first was meant to have the image."""
    if seen.ignored:
        return seen.ignored
    if seen.quota_low:
        low = "has less than half of its pulls left, so no architecture or layer was checked"
        return Failure(Cause.RATE_LIMITED, seen.source, low)
    if seen.only_32_bits:
        return Failure(Cause.ARCHITECTURE, seen.source, "has only a 32-bit build, which not every arm64 processor runs")
    # While one server might yet deliver, the pull is not known to fail.
    return None if seen.source else min((miss.failure for miss in seen.misses), key=lambda failure: failure.certain)


def _consequence(image: Image) -> str:
    if image.warn_only:
        return f"only a warning, as {image.warn_only}"
    return _WITHOUT_KUBE_PROXY if image.name == "kube-proxy" and image.puller is Puller.DAEMON else ""


def _what_happened(url: str, failure: Failure) -> str:
    """`404 from URL` where that says it all."""
    if not url:
        return _sentence(failure)
    url = shown_url(url)
    if failure.seen == f"answered {failure.http_status}" and _is_at(url, failure.server):
        return f"{failure.http_status} from {url}" + (f" through the proxy {failure.proxy}" if failure.proxy else "")
    return f"{_sentence(failure)} (for {url})"


def _is_at(url: str, server: str) -> bool:
    return url.partition("://")[2].partition("/")[0].rpartition("@")[2] == server


def _sentence(failure: Failure) -> str:
    through = f" through the proxy {failure.proxy}" if failure.proxy not in ("", failure.server) else ""
    return f"{failure.server}{through} {failure.seen}"


def _problem(subject: str, message: str, failure: Failure, fix: str, *, warn: bool = False, **evidence: str) -> Finding:
    status = Status.FAIL if failure.certain else Status.UNKNOWN
    details = {"server": failure.server, "http_status": failure.http_status, "proxy": failure.proxy}
    return problem(
        Status.WARN if warn else status,
        failure.cause.value,
        message,
        fix=f"{_ESCAPE}; or else {fix}" if failure.server == HIDDEN else fix,
        subject=subject,
        root="" if failure.cause in _OF_ONE_ARTIFACT else _sentence(failure),
        **evidence,
        **{key: value for key, value in details.items() if value},
    )
