#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: arrival_info
short_description: Wait a while for nodes to arrive (private)
version_added: 1.0.0
author: The scaleguard.kube contributors (!UNKNOWN)
description:
  - Watches the expected Nodes with their leases, certificate requests and DaemonSet pods, for one slice of a wait.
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
from ..module_utils._kube.arrival.wait import WaitQuestion, wait_for_nodes


def main() -> None:
    serve(WaitQuestion, wait_for_nodes)


if __name__ == "__main__":
    main()
