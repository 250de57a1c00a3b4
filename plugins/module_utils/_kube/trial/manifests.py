# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The objects of a trial.

A pod's deadline stops it, but only a Job deletes itself. So all belong to one Job that starts no pod of its own, and
expires. A Job for each node would hide a refused pod in an event, and delete a stuck one with its evidence.
"""

from __future__ import annotations

import math
from typing import Sequence

from ..api import Object
from .model import LABEL, Image
from .scripts import PORT

ROLE = "scaleguard.kube/role"
RESULTS = "/dev/termination-log"


def name_of(run: str, role: str = "") -> str:
    return "-".join(filter(None, ("scaleguard-smoke", run, role)))


def labels_of(run: str, role: str) -> dict[str, str]:
    # A sidecar would keep the pod from ending.
    return {LABEL: run, ROLE: role, "sidecar.istio.io/inject": "false"}


def job(run: str, image: Image, lifetime: float) -> Object:
    return {
        "metadata": {"name": name_of(run), "labels": {LABEL: run}},
        "spec": {
            "parallelism": 0,
            "completions": 1,
            "activeDeadlineSeconds": math.ceil(lifetime),
            "ttlSecondsAfterFinished": 0,
            "template": {"spec": _pod_spec(image, ())},
        },
    }


def pod(owner: Object, role: str, node: str, image: Image, script: Sequence[str]) -> Object:
    """`script` is followed by its arguments. Without one, the image runs its own program."""
    lifetime = owner["spec"]["activeDeadlineSeconds"]
    return {
        "metadata": {**_metadata(owner, role), "annotations": {"linkerd.io/inject": "disabled"}},
        "spec": {**_pod_spec(image, script), "nodeName": node, "activeDeadlineSeconds": lifetime},
    }


def service(owner: Object, back_end: str) -> Object:
    """For the pod of the role `back_end`."""
    selector = {LABEL: owner["metadata"]["labels"][LABEL], ROLE: back_end}
    spec = {"selector": selector, "ports": [{"port": PORT}], "ipFamilyPolicy": "PreferDualStack"}
    return {"metadata": _metadata(owner, back_end), "spec": spec}


def _metadata(owner: Object, role: str) -> Object:
    of_job = owner["metadata"]
    return {
        "name": name_of(of_job["labels"][LABEL], role),
        "labels": labels_of(of_job["labels"][LABEL], role),
        "ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": of_job["name"], "uid": of_job["uid"]}],
    }


def _pod_spec(image: Image, script: Sequence[str]) -> Object:
    """It meets the restricted Pod Security level, and states the resources that a quota asks for."""
    resources = {"cpu": "100m", "memory": "32Mi"}
    container = {
        "name": "smoke",
        "image": image.name,
        **({"imagePullPolicy": "IfNotPresent"} if image.is_chosen else {}),
        **({"command": ["sh", "-c", script[0], "smoke", *script[1:]]} if script else {}),
        "resources": {"requests": {**resources, "cpu": "10m"}, "limits": resources},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "readOnlyRootFilesystem": True,
        },
    }
    return {
        "containers": [container],
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 0,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "tolerations": [{"operator": "Exists"}],
        "securityContext": {"runAsNonRoot": True, "runAsUser": 65534, "seccompProfile": {"type": "RuntimeDefault"}},
    }
