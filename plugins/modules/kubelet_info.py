#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: kubelet_info
short_description: Look at a host whose node does not work (private)
version_added: 1.0.0
author: The scaleguard.kube contributors (!UNKNOWN)
description:
  - Returns the state of the kubelet and the runtime, a few journal lines, and whether the host gets to the API.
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
from ..module_utils._probes.host.kubelet import KubeletQuestion, read_kubelet


def main() -> None:
    Module(question_spec()).answer(KubeletQuestion, read_kubelet)


if __name__ == "__main__":
    main()
