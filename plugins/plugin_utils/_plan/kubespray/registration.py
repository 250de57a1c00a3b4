# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The variable that makes a kubelet register with one more taint, and keeps all that the user has set.

Only one list of taints counts: that of the last flag, or without a flag that of the configuration file.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Container, Mapping
from itertools import pairwise
from typing import Any

from ....module_utils._core.errors import InputError
from ....module_utils._kube.daemonsets import Taint
from ..._ansible.variables import Failure, Variables
from .checkout import Kubespray

_FLAG, _KEY = "--register-with-taints", "registerWithTaints"
# In the order in which they are written. Up to 2.26 kubespray has the second of each, for workers alone.
_FLAGS = ("kubelet_custom_flags", "kubelet_node_custom_flags")
_CONFIGS = ("kubelet_config_extra_args", "kubelet_node_config_extra_args")


def registering_with(taint: Taint, kubespray: Kubespray, variables: Variables, fixed: Container[str]) -> dict[str, Any]:
    """The one variable to set. Those in `fixed` were given with -e, which nothing outranks."""
    templates = "".join(
        path.read_text(errors="replace") for path in kubespray.path.glob("roles/kubernetes/node/templates/kubelet*")
    )
    values = {name: variables.attempt(name) if name in variables else None for name in (*_FLAGS, *_CONFIGS)}
    values = {name: value for name, value in values.items() if name in templates}
    for name, value in values.items():
        if isinstance(value, Failure) and "taints" in str(variables.written(name)).lower():
            raise InputError(f"scaleguard_quarantine must add to the taints in {name}, but {value.reason}")
    flagged = {name: taints for name in _FLAGS if (taints := _in_flags(values.get(name))) is not None}
    if _FLAG in templates and (given := variables.optional("node_taints")):  # 2.24
        flagged = {"": list(map(str, given)), **flagged}
    configured = {name: entries for name in _CONFIGS if (entries := _in_config(values.get(name))) is not None}

    def is_free(name: str) -> bool:
        return name in values and name not in fixed and not isinstance(values[name], Failure)

    own = list(configured.values())[-1] if configured else []
    # The key must not stand twice in the file.
    for name in [] if flagged else filter(is_free, list(configured)[-1:] or _CONFIGS):
        kept = [each for each in own if each.get("key") != taint.key]
        return {name: {**(values[name] or {}), _KEY: [*kept, {"key": taint.key, "effect": taint.effect}]}}
    texts = list(flagged.values())[-1] if flagged else [str(Taint(**_fields(each))) for each in own]
    for name in filter(is_free, _FLAGS[_FLAGS[1] in flagged :]):
        flags = [values[name]] if isinstance(values[name], str) else values[name] or []
        return {name: [*flags, f"{_FLAG}={','.join(dict.fromkeys((*texts, str(taint))))}"]}
    names = " or ".join(name for name in values if name in _FLAGS or not flagged) or "the kubelet's flags"
    raise InputError(
        f"scaleguard_quarantine must add a taint to {names}, and cannot: set it in the inventory and not with -e, "
        "from nothing that kubespray defines at run time"
    )


def _in_flags(value: object) -> list[str] | None:
    """The taints of the last such flag."""
    text = " ".join(map(str, value)) if isinstance(value, list) else value if isinstance(value, str) else ""
    words = [part for word in shlex.split(text) for part in re.split(f"(?<=^{_FLAG})=", word)]
    lists = [following for word, following in pairwise(words) if word == _FLAG]
    return list(filter(None, lists[-1].split(","))) if lists else None


def _in_config(value: object) -> list[Mapping[str, Any]] | None:
    return list(value[_KEY] or ()) if isinstance(value, Mapping) and _KEY in value else None


def _fields(entry: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(entry.get(name) or "") for name in ("key", "value", "effect")}
