# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""At a registry that counts pulls, one host reads an image's manifests, and the others touch only its layer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ....module_utils._probes.artifacts.model import Image
from ....module_utils._probes.artifacts.observation import ImageObservation
from ....module_utils._probes.together import ProbeQuestion, ProbeResults
from ..._engine.remote import Call, Unreachable
from .checksums import Probe


def sparing_quota(question: ProbeQuestion, read: set[tuple[str, str]]) -> ProbeQuestion:
    """`read` has the images that earlier hosts are asked for, with their architectures. This adds to it."""
    artifacts = question.artifacts
    images = tuple(
        replace(each, spares_quota=(each.reference, artifacts.architecture) in read) for each in artifacts.images
    )
    read.update((each.reference, artifacts.architecture) for each in images)
    return replace(question, artifacts=replace(artifacts, images=images))


def with_layers(probes: Sequence[Probe], ask: Callable[[str, ProbeQuestion], Call[ProbeResults]]) -> list[Probe]:
    """Asks again those hosts that have spared a quota. Where no host has found a layer, each looks for itself."""
    found = {
        (image.reference, probe.question.artifacts.architecture): seen
        for probe in probes
        for image, seen in images_of(probe)
        if seen.layer
    }

    def again(probe: Probe) -> Call[ProbeResults] | None:
        artifacts = probe.question.artifacts
        images = tuple(
            replace(image, spares_quota=False, layer=found.get((image.reference, artifacts.architecture), seen).layer)
            for image, seen in images_of(probe)
            if seen.spared
        )
        question = ProbeQuestion(replace(artifacts, files=(), images=images), probe.question.timeout)
        return ask(probe.by, question) if images else None

    calls = [again(probe) for probe in probes]
    return [_completed(probe, call.answer()) if call else probe for probe, call in zip(probes, calls, strict=True)]


def images_of(probe: Probe) -> Iterator[tuple[Image, ImageObservation]]:
    if isinstance(probe.answer, ProbeResults):
        yield from zip(probe.question.artifacts.images, probe.answer.artifacts.images, strict=True)


def _completed(probe: Probe, second: ProbeResults | Unreachable) -> Probe:
    if isinstance(second, Unreachable) or isinstance(probe.answer, Unreachable):
        return replace(probe, answer=second)
    later = iter(second.artifacts.images)
    images = tuple(next(later) if seen.spared else seen for seen in probe.answer.artifacts.images)
    return replace(probe, answer=replace(probe.answer, artifacts=replace(probe.answer.artifacts, images=images)))
