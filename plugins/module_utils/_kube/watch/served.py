# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Finds out whether, and in which version, the cluster serves a custom resource."""

from __future__ import annotations

from ..api import Api, ApiError
from .model import Kind, resource


def served_at(api: Api, kind: Kind) -> str:
    """The path of the API version to use; empty if the cluster does not have the kind.

    Asking for the objects would not tell: without the right to list them, an absent kind is forbidden too.
    """
    offered = [each["version"] for each in (api.find(f"/apis/{kind.group}") or {}).get("versions", ())]
    known = [version for version in kind.versions if version in offered]
    for version in dict.fromkeys((*known, *offered)):
        path = f"/apis/{kind.group}/{version}"
        if any(each["name"] == kind.plural for each in (api.find(path) or {}).get("resources", ())):
            if version not in known:
                message = f"{resource(kind)} is served as {version}; expected {' or '.join(kind.versions)}"
                raise ApiError("unsupported_version", message)
            return path
    return ""
