# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The shortest question to a host: does a module run there, and is there a kubectl with its kubeconfig?"""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass
from functools import partial
from typing import Optional, Tuple

from ..._core.programs import output_or_nothing

_SERVER = ("config", "view", "--minify", "-o=jsonpath={.clusters[0].cluster.server}")
_CLUSTER_ID = ("get", "namespace", "kube-system", "-o=jsonpath={.metadata.uid}")


@dataclass(frozen=True)
class PresenceQuestion:
    timeout: float
    kubectl: Tuple[str, ...] = ()
    """The command with its options, if the host is to run it."""
    with_cluster_id: bool = False


@dataclass(frozen=True)
class Presence:
    has_kubectl: bool = False
    server: str = ""
    """The one that the command would ask; empty if it has no usable kubeconfig."""
    cluster_id: Optional[str] = None
    """The UID of its kube-system; empty if the server did not give it, and None if it was not asked."""


def read_presence(question: PresenceQuestion) -> Presence:
    if not (question.kubectl and shutil.which(os.path.expanduser(question.kubectl[0]))):  # noqa: PTH111
        return Presence()
    kubectl = partial(output_or_nothing, *question.kubectl, timeout=question.timeout)
    cluster_id = kubectl(*_CLUSTER_ID) if question.with_cluster_id else None
    return Presence(has_kubectl=True, server=kubectl(*_SERVER), cluster_id=cluster_id)
