# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Chooses the transport from a module's options."""

from __future__ import annotations

from typing import Any, Callable, ContextManager, Mapping, NoReturn, TypeVar

from .._core.durations import parse_timeout
from .._core.interruptions import interrupt_with_the_caller
from .._core.module import Module, question_spec
from .._core.records import exchanged_by
from .api import Api, ApiError, Failure
from .client import through_client
from .kubectl import through_kubectl
from .own_server import explained, own_server

Question = TypeVar("Question")

ADMIN_CONF = "/etc/kubernetes/admin.conf"


def access_spec() -> dict[str, dict[str, object]]:
    """The options of the doc fragment `_cluster`."""
    return {
        "kubeconfig": {"type": "path"},
        "context": {"type": "str"},
        "kubectl": {"type": "path", "default": "kubectl"},
        "admin_conf": {"type": "path", "default": ADMIN_CONF},
    }


def connect(options: Mapping[str, Any]) -> ContextManager[Api]:
    timeout = parse_timeout(options["timeout"], "timeout")
    if options["kubeconfig"]:
        return through_client(options["kubeconfig"], options["context"] or "", timeout)
    return through_kubectl(options["kubectl"], options["admin_conf"], timeout)


def serve(work: Callable[[Api, Question], object]) -> NoReturn:
    """The whole of a private module that works on the cluster."""
    more = {"timeout": {"type": "str", "default": "10s"}, "own_server": {"type": "bool", "default": False}}
    module = Module({**question_spec(), **access_spec(), **more})
    way = module.params["kubectl"], module.params["admin_conf"], parse_timeout(module.params["timeout"], "timeout")

    def observe(question: Question) -> object:
        try:
            with through_kubectl(*way, own_server(*way) if module.params["own_server"] else "") as api:
                found = work(api, question)
        except ApiError as error:
            found = error.failure
        if isinstance(found, Failure):
            failure = found if module.params["own_server"] else explained(found, *way)
            module.fail_json(failure.message, cause=failure.cause)
        return found

    interrupt_with_the_caller()
    module.answer(exchanged_by(work)[0], observe)
