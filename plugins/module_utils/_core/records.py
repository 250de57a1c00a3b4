# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Dataclasses to plain data and back, for the way between controller and host."""

from __future__ import annotations

import dataclasses
from enum import Enum
from functools import lru_cache
from typing import Any, Callable, Type, TypeVar, Union, cast, get_args, get_origin, get_type_hints

Record = TypeVar("Record")

_hints = lru_cache(maxsize=None)(get_type_hints)


def to_plain(value: object) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [to_plain(item) for item in value]
    return value


def from_plain(kind: Type[Record], value: object) -> Record:
    """Undo `to_plain`. Fields may be scalars, enums, dataclasses, `Optional[X]`, `Tuple[X, ...]` or `Dict[str, X]`."""
    return cast("Record", _build(kind, value))


def _build(kind: Any, value: Any) -> object:
    if value is None:
        return None
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Union:
        return _build(arguments[0], value)
    if origin is tuple:
        return tuple(_build(arguments[0], item) for item in value)
    if origin is dict:
        return {str(key): _build(arguments[1], item) for key, item in value.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return kind(**{name: _build(_hints(kind)[name], item) for name, item in value.items()})
    return value if kind is object else kind(value)


def exchanged_by(work: Callable[..., object]) -> tuple[Any, Any]:
    """The types of the question that `work` takes last, and of the answer that it returns."""
    *_others, question, answer = work.__annotations__.values()
    return work.__globals__[question], work.__globals__[answer]
