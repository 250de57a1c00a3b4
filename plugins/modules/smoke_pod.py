#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: smoke_pod
short_description: Run and remove the smoke pods (private)
version_added: 1.0.0
author: The scaleguard.kube contributors (!UNKNOWN)
description:
  - Creates, watches and removes the short-lived pods of C(scaleguard_smoke_image).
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
from ..module_utils._kube.arrival.smoke import SmokeQuestion, run_smoke


def main() -> None:
    serve(SmokeQuestion, run_smoke)


if __name__ == "__main__":
    main()
