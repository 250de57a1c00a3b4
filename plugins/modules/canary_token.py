#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: canary_token
short_description: Create or remove the canary token (private)
version_added: 1.0.0
author: The scaleguard.kube contributors (!UNKNOWN)
description:
  - Creates or removes the short-lived bootstrap token of C(scaleguard_canary_token).
extends_documentation_fragment:
  - scaleguard.kube._private
  - scaleguard.kube._cluster
"""

EXAMPLES = r"""
# Only the collection's roles call this module.
"""

RETURN = r"""
answer:
  description: Why the API server refused the change, if it did.
  returned: success
  type: raw
"""

from ..module_utils._kube.access import serve
from ..module_utils._kube.canary import Canary, set_canary


def main() -> None:
    serve(Canary, set_canary)


if __name__ == "__main__":
    main()
