#!/usr/bin/python
# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: host_info
short_description: Look at a host before it is added (private)
version_added: 1.0.0
author: The scaleguard.kube contributors (!UNKNOWN)
description:
  - Returns the facts that kubespray's variables read, and what the host has installed.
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
from ..module_utils._probes.host.facts import FactsQuestion, HostFacts, collect_facts
from ..module_utils._probes.host.platform import read_platform


def main() -> None:
    module = Module(question_spec())

    def survey(question: FactsQuestion) -> HostFacts:
        platform = None if question.facts_only else read_platform(question.bin_dir, question.timeout)
        return HostFacts(collect_facts(module), platform)

    module.answer(FactsQuestion, survey)


if __name__ == "__main__":
    main()
