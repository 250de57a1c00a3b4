# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The artifacts that the user adds to a host's plan."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...module_utils._probes.artifacts.entries import file_from, image_from
from ...module_utils._probes.artifacts.model import Artifacts, File, Image
from .._ansible.variables import Variables
from .._engine.settings import typed_list

FILES, IMAGES = "scaleguard_files", "scaleguard_images"


@dataclass(frozen=True)
class Extras:
    """The host fetches them itself, by the same routes as its other artifacts."""

    files: tuple[File, ...] = ()
    images: tuple[Image, ...] = ()

    def added_to(self, own: Artifacts) -> Artifacts:
        return replace(own, files=(*own.files, *self.files), images=(*own.images, *self.images))


def extras_of(ours: Variables, planned: Variables) -> Extras:
    """The lists may come from `ours`, the variables of our own play, and may refer to those that are `planned`."""
    if not (ours.written(FILES) or ours.written(IMAGES)):
        return Extras()
    variables = planned.over(ours.raw)
    files, images = (typed_list(variables.get(name)) for name in (FILES, IMAGES))
    return Extras(tuple(map(file_from, files)), tuple(map(image_from, images)))
