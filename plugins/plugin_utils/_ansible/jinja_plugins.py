# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Ansible's filters and tests as plain functions, and the rules by which its templates give values."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import filter_loader, test_loader
from ansible.utils.display import Display
from jinja2 import Environment, StrictUndefined, pass_context, pass_environment, pass_eval_context
from jinja2.nodes import EvalContext

from .templates import MARKS_TRUST, as_template, as_text
from .variables import Variables

_ENVIRONMENT = Environment(undefined=StrictUndefined)  # noqa: S701 - it renders nothing
_FIRST_ARGUMENTS = (
    (vars(pass_environment(lambda: None)), _ENVIRONMENT),
    (vars(pass_eval_context(lambda: None)), EvalContext(_ENVIRONMENT)),
    (vars(pass_context(lambda: None)), _ENVIRONMENT.from_string("").new_context()),
)
# These compute from their arguments alone. A site's own plugin may do anything.
_HARMLESS = ("ansible.builtin.", "ansible.utils.", "ansible.netcommon.", "community.general.")


@dataclass(frozen=True)
class Dialect:
    keeps_types: bool
    """From ansible-core 2.19: a template gives the value of its one expression, and variables are worked out lazily."""
    native: bool
    """Before that, jinja2_native."""
    wants_booleans: bool
    """Whether a condition fails if it gives another type."""
    merges: bool
    extensions: tuple[str, ...]


@cache
def dialect() -> Dialect:
    extensions = constants.DEFAULT_JINJA2_EXTENSIONS or ()
    return Dialect(
        MARKS_TRUST,
        not MARKS_TRUST and bool(constants.DEFAULT_JINJA2_NATIVE),
        not getattr(constants, "ALLOW_BROKEN_CONDITIONALS", True),
        constants.DEFAULT_HASH_BEHAVIOUR == "merge",
        tuple(extensions.replace(" ", "").split(",") if isinstance(extensions, str) else extensions),
    )


@cache
def plugin_function(name: str, *, is_test: bool) -> Callable[..., Any] | None:
    """None if there is no such plugin, or if calling it may have effects."""
    try:
        plugin = (test_loader if is_test else filter_loader).get(name)
    except (AnsibleError, KeyError):
        plugin = None
    if plugin is not None and not plugin.ansible_name.startswith(_HARMLESS):
        return None
    own = _ENVIRONMENT.tests if is_test else _ENVIRONMENT.filters
    function: Any = own.get(name) if plugin is None else plugin.j2_function
    for marks, first in _FIRST_ARGUMENTS:
        if all(getattr(function, mark, None) is value for mark, value in marks.items()):
            return partial(function, first)
    return function  # type: ignore[no-any-return]


def through_ansible(expression: str, arguments: Sequence[object], options: Mapping[str, object]) -> Any:
    """The value of `expression`, which reads `arguments` and `options`, by Ansible's own templating; or a Failure."""
    given = as_text({"arguments": list(arguments), "options": dict(options)})
    value = Variables(DataLoader(), given).evaluate(as_template(f"{{{{ [{expression}] }}}}"))
    return value[0] if isinstance(value, list) else value


def keep_quiet() -> None:
    """For a child process: a plugin's warning may quote its argument, and the real run will give it again."""
    display = Display()
    for method in ("display", "warning", "deprecated", "_warning", "_deprecated"):
        setattr(display, method, lambda *_arguments, **_options: None)
