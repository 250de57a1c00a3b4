# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The digest, for a public module."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Mapping

from .._checks.cluster import health
from .access import connect
from .api import ApiError, Failure
from .digest import Digest, DigestQuestion, read_digest

if TYPE_CHECKING:
    from .._findings import Finding


def read_or_explain(options: Mapping[str, Any], question: DigestQuestion) -> Digest | Finding:
    """The digest, or the finding that says why the cluster cannot be read."""
    try:
        with connect(options) as api:
            return read_digest(api, question)
    except ApiError as error:
        return explain(options, error.failure)


def explain(options: Mapping[str, Any], failure: Failure) -> Finding:
    return health("", {"kubeconfig" if options["kubeconfig"] else "kubectl": failure})[0]
