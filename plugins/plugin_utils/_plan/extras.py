# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The artifacts that the user adds to a host's plan."""

from __future__ import annotations

import re
from dataclasses import replace

from ...module_utils._probes.artifacts.entries import file_from, image_from
from .._ansible.variables import Variables
from .model import Plan

FILES, IMAGES = "scaleguard_files", "scaleguard_images"


def with_extras(plan: Plan, variables: Variables) -> Plan:
    """The host fetches them itself, by the same routes as its other artifacts."""
    own, *others = plan.fetches
    artifacts = replace(
        own.artifacts,
        files=(*own.artifacts.files, *map(file_from, _entries(variables.get(FILES)))),
        images=(*own.artifacts.images, *map(image_from, _entries(variables.get(IMAGES)))),
    )
    return replace(plan, fetches=(replace(own, artifacts=artifacts), *others))


def _entries(value: object) -> list[object]:
    if isinstance(value, str):
        return [
            entry for part in re.sub(r"^\[(.*)\]$", r"\1", value.strip()).split(",") if (entry := part.strip(" '\""))
        ]
    if isinstance(value, list):
        return value
    return [] if value is None else [value]
