#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: probe_info
short_description: Try the artifacts and the API from a host (private)
version_added: 1.0.0
author: The scaleguard.kube contributors (!UNKNOWN)
description:
  - Tries the files, images and API endpoints of a plan, by the routes that the real clients will take.
extends_documentation_fragment:
  - scaleguard.kube._private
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

from ..module_utils._core.module import Module, question_spec
from ..module_utils._probes.together import ProbeQuestion, run_probes


def main() -> None:
    Module(question_spec()).answer(ProbeQuestion, run_probes)


if __name__ == "__main__":
    main()
