# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Takes the snapshots that `cluster.undisturbed` compares."""

from __future__ import annotations

from ....module_utils._kube.snapshot import Snapshot, SnapshotQuestion, read_snapshot
from ..run import Run

_PATIENCE = 12
"""How many times the timeout of one request the reading may take: 5,000 nodes have over 10,000 system pods."""


def take_snapshot(run: Run, earlier: Snapshot | None = None) -> Snapshot:
    """If the cluster cannot be read, the snapshot's `failure` says why."""
    question = SnapshotQuestion(earlier.taken if earlier else None)
    seconds = _PATIENCE * run.settings().probe_timeout
    snapshot = run.cluster.ask(read_snapshot, question, seconds=seconds)
    return snapshot or Snapshot(failure=run.cluster.last_failure)
