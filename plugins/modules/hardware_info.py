#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: hardware_info
short_description: Read an EKS Anywhere cluster and its Hardware (private)
version_added: 1.0.0
author: The scaleguard.kube contributors (!UNKNOWN)
description:
  - Returns the counts and versions of the node groups, and the names and labels of the Hardware.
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
from ..module_utils._kube.eks_anywhere import FleetQuestion, read_fleet


def main() -> None:
    serve(FleetQuestion, read_fleet)


if __name__ == "__main__":
    main()
