# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The base of every module: it decides what is logged and what is returned."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, AbstractSet, Any, Callable, Iterable, Mapping, NoReturn, TypeVar

from ansible.module_utils.basic import AnsibleModule

from .errors import InputError, located
from .records import exchanged_by, from_plain, to_plain
from .redaction import redact_all

if TYPE_CHECKING:
    from .findings import Finding

Result = TypeVar("Result")


class Module(AnsibleModule):
    """Neither logs nor returns its arguments, and redacts what a user is shown.

    Ansible's `no_log` arguments would not do: they are masked wherever their value occurs, and do not cover a
    password inside a URL.
    """

    names: AbstractSet[str] = frozenset()
    """The hosts and nodes that its findings may name."""

    def __init__(self, argument_spec: Mapping[str, object], **rules: object) -> None:
        super().__init__(argument_spec=argument_spec, supports_check_mode=True, **rules)

    def _log_invocation(self) -> None:
        """Keeps the arguments out of the host's syslog."""

    def exit_json(self, **result: Any) -> NoReturn:
        self._exit(redact_all(result, self.names))

    def _exit(self, result: Mapping[str, object]) -> NoReturn:  # type: ignore[misc]
        super().exit_json(**{"changed": False, **result, "invocation": {}})

    def fail_json(self, msg: str, **result: Any) -> NoReturn:  # type: ignore[misc]
        super().fail_json(**redact_all({"msg": msg, "changed": False, **result, "invocation": {}}, self.names))

    def conclude(self, judge: Callable[[], Iterable[Finding]], **result: object) -> NoReturn:
        """End a public module with the findings of `judge`, failing on a blocking one unless told not to."""
        findings = self.attempt(lambda: list(judge()))
        blocking = [finding for finding in findings if finding.status.blocks]
        if blocking and self.params["fail_on_findings"]:
            first_of_each = {finding.root or finding.message: finding for finding in reversed(blocking)}
            lines = (f"{finding.check}: {finding.message}; fix: {finding.fix}" for finding in first_of_each.values())
            self.fail_json("\n".join(reversed(list(lines))), findings=to_plain(findings), **result)
        self.exit_json(findings=to_plain(findings), **result)

    def answer(self, kind: Any, ask: Callable[[Any], object]) -> NoReturn:
        """End a private module with the answer that `ask` gives to its question, a record of that `kind`.

        The answer is data for the controller, which keeps it off the display. So it is not redacted.
        """
        self._exit({"answer": self.attempt(lambda: to_plain(ask(from_plain(kind, self.params["question"]))))})

    def attempt(self, work: Callable[[], Result]) -> Result:
        """The result of `work`. If it raises, the module fails, and shows no text that is not ours."""
        try:
            return work()
        except InputError as error:
            failure = {"msg": str(error)}
        except Exception as error:  # noqa: BLE001 - Ansible would print its text
            failure = {"msg": f"the module failed with {located(error)}"}
        return self.fail_json(**failure)  # out here, or Ansible may add the exception that is being handled


def findings_spec() -> dict[str, dict[str, object]]:
    """The options of the doc fragment `_findings`."""
    return {"fail_on_findings": {"type": "bool", "default": True}, "timeout": {"type": "str", "default": "10s"}}


def question_spec() -> dict[str, dict[str, object]]:
    return {"question": {"type": "dict", "required": True}}


def answer(work: Callable[..., object]) -> NoReturn:
    """The whole of a private module. `work` takes a question, and before it the module if it has a use for that."""
    module = Module(question_spec())
    module.answer(exchanged_by(work)[0], partial(work, module) if "module" in work.__annotations__ else work)
