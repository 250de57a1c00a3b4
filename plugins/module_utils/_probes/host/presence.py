# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The shortest question to a host: does a module run there, and is there a kubectl with its kubeconfig?"""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass
from typing import Tuple

from ..._core.programs import output_or_nothing

_SERVER = ("config", "view", "--minify", "-o=jsonpath={.clusters[0].cluster.server}")


@dataclass(frozen=True)
class PresenceQuestion:
    timeout: float
    kubectl: Tuple[str, ...] = ()
    """The command with its options, if the host is to run it."""


@dataclass(frozen=True)
class Presence:
    has_kubectl: bool = False
    server: str = ""
    """The one that the command would ask; empty if it has no usable kubeconfig."""


def read_presence(question: PresenceQuestion) -> Presence:
    if not (question.kubectl and shutil.which(os.path.expanduser(question.kubectl[0]))):  # noqa: PTH111
        return Presence()
    return Presence(has_kubectl=True, server=output_or_nothing(*question.kubectl, *_SERVER, timeout=question.timeout))
