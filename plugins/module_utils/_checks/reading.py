# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the cluster holds, for a public module."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Mapping

from .._kube.access import connect
from .._kube.api import ApiError, Failure
from .._kube.state import ClusterQuestion, ClusterState, read_cluster
from .cluster import health

if TYPE_CHECKING:
    from .._core.findings import Finding


def read_or_explain(options: Mapping[str, Any], question: ClusterQuestion) -> ClusterState | Finding:
    """What the cluster holds, or the finding that says why the cluster cannot be read."""
    try:
        with connect(options) as api:
            return read_cluster(api, question)
    except ApiError as error:
        return explain(options, error.failure)


def explain(options: Mapping[str, Any], failure: Failure) -> Finding:
    return health("", {"kubeconfig" if options["kubeconfig"] else "kubectl": failure})[0]
