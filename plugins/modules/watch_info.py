#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: watch_info
short_description: Read which nodes are on their way into the cluster (private)
version_added: 1.0.0
author: The scaleguard.kube contributors (!UNKNOWN)
description:
  - Returns the Nodes, and the certificate requests and objects of Karpenter, Cluster API and EKS Anywhere that wait.
  - Bootstrap tokens are judged where they are read, and are not returned.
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
from ..module_utils._kube.watch.model import WatchQuestion
from ..module_utils._kube.watch.reading import read_watch


def main() -> None:
    serve(WatchQuestion, read_watch)


if __name__ == "__main__":
    main()
