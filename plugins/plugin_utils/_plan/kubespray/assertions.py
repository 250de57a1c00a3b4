# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What kubespray asserts of the inventory's variables, tried with the conditions that its own files hold."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from ..._ansible.template_inputs import names_in
from ..._ansible.templates import as_template, load_trusted
from ..._ansible.variables import Failure, Variables
from .checkout import Kubespray
from .features import ASSERTING_FILES

# Facts, names, groups and the Kubernetes version have checks of their own, which can say more.
_JUDGED_ELSEWHERE = re.compile(
    r"ansible_|inventory_hostname|kube_version|uncached_hosts|configured_nameservers|groups(?!\['k8s_cluster'\])"
)
_BRACES = re.compile(r"\s*\{\{(.*)\}\}\s*", re.DOTALL)


@dataclass(frozen=True)
class Tried:
    """One of kubespray's `assert` tasks, tried with a host's variables."""

    task: str
    broken: str = ""
    """The condition that does not hold, as kubespray writes it."""
    variables: tuple[str, ...] = ()
    obstacle: str = ""
    """Why it could not be tried."""


class Assertion:
    """One `assert` task."""

    def __init__(self, task: Mapping[str, Any]) -> None:
        self.name = str(task.get("name", "an assertion"))
        self.runs_once = bool(task.get("run_once"))
        self.conditions = _expressions(task["assert"]["that"])
        self._variables = task.get("vars", {})
        applies = " and ".join(f"({each})" for each in _expressions(task.get("when", True)))
        # One template for the whole task, as compiling is what costs. It names the first condition that fails.
        tests = "".join(f"{{% elif not ({each}) %}}no{number}" for number, each in enumerate(self.conditions))
        self._template = as_template(f"{{% if not ({applies}) %}}yes{tests}{{% else %}}yes{{% endif %}}")

    def try_with(self, variables: Variables) -> Tried:
        answer = (variables.under(self._variables) if self._variables else variables).evaluate(self._template)
        if isinstance(answer, Failure):
            return Tried(self.name, obstacle=answer.reason)
        if answer == "yes":
            return Tried(self.name)
        condition = self.conditions[int(answer.removeprefix("no"))]
        names = names_in(as_template(f"{{{{ {condition} }}}}")) - {"groups"}
        return Tried(self.name, condition, tuple(sorted(name for name in names if name in variables)))


def assertions(kubespray: Kubespray, variables: Variables) -> Iterator[Assertion]:
    for path in chain.from_iterable(map(kubespray.files.files, ASSERTING_FILES)):
        for task in load_trusted(variables.loader, str(path)) or ():
            if "assert" in task and not task.keys() & {"loop", "with_items"}:
                assertion = Assertion(task)
                if not any(map(_JUDGED_ELSEWHERE.search, assertion.conditions)):
                    yield assertion


def _expressions(written: object) -> list[str]:
    texts = map(str, written if isinstance(written, list) else [written])
    return [(braced[1] if (braced := _BRACES.fullmatch(text)) else text).strip() for text in texts]
