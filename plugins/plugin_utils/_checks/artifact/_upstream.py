# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Adds the evidence `upstream` to the findings about what a mirror lacks, for the lists of what is missing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ....module_utils._checks.artifact import checksums_match, files_can_be_fetched, images_can_be_pulled
from ....module_utils._core.findings import Finding, Status
from ....module_utils._core.redaction import masked_server
from ....module_utils._http.failures import Cause, Failure
from ....module_utils._probes.artifacts.model import Artifacts
from ....module_utils._probes.artifacts.observation import ArtifactObservation
from ....module_utils._probes.artifacts.reference import HUB_NAMES, parse_reference
from ..._inputs.pre_scale.origins import Origins

GetOrigins = Callable[[], Origins]
"""They are worked out only once something is missing."""


def judged_files(origins: GetOrigins, artifacts: Artifacts, observation: ArtifactObservation) -> list[Finding]:
    findings = files_can_be_fetched(artifacts, observation)
    serving = {
        masked_server(url)
        for file, seen in zip(artifacts.files, observation.files, strict=True)
        for url, download in zip(file.urls, seen.downloads, strict=False)
        if not download.failure
    }
    for at, (file, seen) in enumerate(zip(artifacts.files, observation.files, strict=True)):
        if _lacking((each.failure for each in seen.downloads if each.failure), serving):
            findings[at] = _with(findings[at], origins().files.get(file.url, ""))
    return findings


def judged_checksums(origins: GetOrigins, artifacts: Artifacts, observation: ArtifactObservation) -> list[Finding]:
    findings = checksums_match(artifacts, observation)
    for at, file in enumerate(file for file in artifacts.files if file.checksum and observation.checksums_verified):
        if findings[at].cause == "mismatch":
            findings[at] = _with(findings[at], origins().files.get(file.url, ""))
    return findings


def judged_images(origins: GetOrigins, artifacts: Artifacts, observation: ArtifactObservation) -> list[Finding]:
    findings = images_can_be_pulled(artifacts, observation)
    serving = {seen.source for seen in observation.images if seen.source}
    for at, (image, seen) in enumerate(zip(artifacts.images, observation.images, strict=True)):
        # Without a way out, the mirror's 404 is followed by upstream's silence, and the finding names the second.
        lacking = [] if seen.source else _lacking((miss.failure for miss in seen.misses), serving)
        if lacking and (reference := parse_reference(image.reference)):
            own = HUB_NAMES if reference.registry in HUB_NAMES else (reference.registry,)
            through_mirror = any(failure.server not in own for failure in lacking)
            findings[at] = _with(findings[at], origins().of_image(reference, through_mirror=through_mirror))
    return findings


def _lacking(failures: Iterable[Failure], serving: set[str]) -> Sequence[Failure]:
    """Harbor and S3 answer 401 or 403 for what they lack. That is taken so where the server delivers something else."""
    return [
        each
        for each in failures
        if each.cause in (Cause.NOT_FOUND, Cause.ARCHITECTURE) or (each.cause is Cause.AUTH and each.server in serving)
    ]


def _with(finding: Finding, upstream: str) -> Finding:
    is_problem = finding.status.rank <= Status.WARN.rank
    return replace(finding, evidence={**finding.evidence, "upstream": upstream}) if is_problem and upstream else finding
