#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: snapshot_info
short_description: Note the state of the running cluster (private)
version_added: 1.0.0
author: The scaleguard.kube contributors (!UNKNOWN)
description:
  - Returns which nodes are Ready at which version, and how often the pods of C(kube-system) have restarted.
extends_documentation_fragment:
  - scaleguard.kube._private
  - scaleguard.kube._cluster
"""

EXAMPLES = r"""
# Only the collection's roles call this module.
"""

RETURN = r"""
answer:
  description: What was observed.
  returned: success
  type: raw
"""

from ..module_utils._kube.access import serve
from ..module_utils._kube.snapshot import SnapshotQuestion, read_snapshot


def main() -> None:
    serve(SnapshotQuestion, read_snapshot)


if __name__ == "__main__":
    main()
