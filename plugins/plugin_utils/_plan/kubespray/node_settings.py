# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What kubespray will be refused, or will pass over, when it labels and taints a Node."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from .checkout import Kubespray
from .variables import HostVariables

_NAME = re.compile(r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?", re.ASCII)
_PREFIX = re.compile(r"(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*")
_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
_RULE = "up to 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end"


@dataclass(frozen=True)
class BadEntry:
    variable: str
    text: str
    why: str
    is_refused: bool = True
    """False if it is only passed over."""


def bad_entries(variables: HostVariables, kubespray: Kubespray) -> Iterator[BadEntry]:
    labels, taints = variables.node_labels, variables.node_taints
    for text in (f"{key}={value}" for key, value in (labels.items() if isinstance(labels, dict) else ())):
        if why := next(filter(None, map(_bad_label, _words(text))), ""):
            yield BadEntry("node_labels", text, why)
    if taints and not isinstance(taints, list):
        yield BadEntry(
            "node_taints", str(taints), "it is not a list", is_refused=not kubespray.features.passes_over_odd_taints
        )
    for text in map(str, taints if isinstance(taints, list) else ()):
        words = text.split(",") if kubespray.features.registers_taints else _words(text)
        if why := next(filter(None, map(_bad_taint, words)), ""):
            yield BadEntry("node_taints", text, why)


def _words(text: str) -> list[str]:
    """As the module `command` cuts it."""
    try:
        return shlex.split(text)
    except ValueError:
        return [text]


def _bad_label(word: str) -> str:
    key, equals, value = word.partition("=")
    return _bad_pair(key, value) if equals else f"a value has {_RULE}"


def _bad_taint(word: str) -> str:
    if word.endswith("-"):  # it removes one
        return ""
    pair, _colon, effect = word.partition(":")
    key, _equals, value = pair.partition("=")
    return (
        _bad_pair(key, value) if effect in _EFFECTS else f"it must end in :{', :'.join(_EFFECTS[:2])} or :{_EFFECTS[2]}"
    )


def _bad_pair(key: str, value: str) -> str:
    prefix, slash, name = key.rpartition("/")
    if not _NAME.fullmatch(name) or (slash and not _PREFIX.fullmatch(prefix)):
        return f"a key has {_RULE}, and may follow a DNS name and a slash"
    return f"a value has {_RULE}" if value and not _NAME.fullmatch(value) else ""
