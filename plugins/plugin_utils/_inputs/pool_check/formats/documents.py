# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The operator's files. They hold secrets, so an error says where the fault is and never what stands there."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from ansible.module_utils.common.yaml import SafeLoader

from .....module_utils._core.concurrency import side_by_side
from .....module_utils._core.durations import spoken
from .....module_utils._core.errors import InputError

MAX_BYTES = 100 * 10**6
MAX_SECONDS = 300
"""For a pipe, whose writer may be a program that takes its time, or may never come."""
_DEEPEST_YAML = 200
_LARGEST_TEMPLATE = 4 * 2**20
"""ARM's limit."""


@dataclass(frozen=True)
class Field:
    """A place in a document. One that is absent reads as empty, and one of another type is an InputError."""

    value: Any
    file: str
    path: str = ""

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> Field:
        return Field(self._as(dict, "a mapping").get(key), self.file, f"{self.path}.{key}".lstrip("."))

    def entries(self) -> dict[str, Field]:
        return {key: self[key] for key in self._as(dict, "a mapping")}

    def elements(self) -> list[Field]:
        return [Field(each, self.file, f"{self.path}[{at}]") for at, each in enumerate(self._as(list, "a list"))]

    def text(self) -> str:
        return str(self._as(str, "text")).strip()

    def name(self) -> str:
        if not self.text():
            raise self.error("is missing")
        return self.text()

    def number(self) -> int:
        digits = re.fullmatch(r"\s*([0-9]{1,9})(\.0)?\s*", str(self.value) if self._is_scalar else "")
        if not digits:
            raise self.error("is not a whole number" if self else "is missing")
        return int(digits[1])

    def error(self, fault: str) -> InputError:
        return InputError(f"{self.file}: {self.path or 'the document'} {fault}")

    @property
    def _is_scalar(self) -> bool:
        return isinstance(self.value, int | float | str)

    def _as(self, kind: type, noun: str) -> Any:
        if self and not isinstance(self.value, kind):
            raise self.error(f"is not {noun}")
        return self.value or kind()


class _TextLoader(SafeLoader):
    """Leaves scalars as they were typed: Kubernetes 1.30 is not 1.3, and the label `gpu: no` is not False."""


for _tag in ("bool", "int", "float", "timestamp"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", _TextLoader.construct_scalar)


def read_bytes(path: str) -> bytes:
    def give_up(_path: str) -> bytes:
        raise InputError(f"{path} had not ended after {spoken(MAX_SECONDS)}; save it as a regular file first")

    return side_by_side(_read, [path], timeout=MAX_SECONDS, late=give_up)[0]


def _read(path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 10**6} MB, the most that pool_check reads")
    return data


def read_documents(path: str) -> tuple[list[Field], str]:
    """The one document of a JSON file, or each of a YAML file, and the file's encoding."""
    data = read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        raise InputError(f"{path} is a binary plan, or another zip archive; run terraform show -json on it")
    try:
        text = data.decode(encoding := json.detect_encoding(data))
        text = text[text.find("\n") :] if text.startswith("Bicep CLI ") else text  # az prints it for a .bicepparam
        _refuse_other_forms(path, text)
        is_json = text.lstrip().startswith(("{", "//", "/*"))
        documents = [_load_json(text)] if is_json else _load_yaml(text)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 or UTF-16 text; save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: not valid JSON ({error.msg.removesuffix(' at')}); expected one document,"
            " as terraform show -json, bicep build and az write it"
        ) from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else path
        raise InputError(
            f"{where}: neither JSON nor valid YAML; look there for a tab, a wrong indent, an open quote,"
            " a no-break space, a code fence or a program's log output"
        ) from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a plan, a template or a cluster's YAML") from None
    except ValueError:
        raise InputError(f"{path} holds a value that cannot be read, such as a number of thousands of digits") from None
    return [Field(document, path) for document in documents if isinstance(document, dict)], encoding


def _refuse_other_forms(path: str, text: str) -> None:
    """The files that are easily taken for the right one."""
    if path.endswith(".bicep"):
        raise InputError(f"{path} is Bicep's source; run bicep build on it, and give the JSON")
    if path.endswith(".bicepparam"):
        raise InputError(f"{path} is Bicep's source; run bicep build-params on it, and give the JSON")
    if not text.lstrip().startswith("{") and re.search(r"(?m)^\S*Resource changes: \w", text):
        raise InputError(f"{path} is what-if's text for people; run it again with --no-pretty-print")


def _load_json(text: str) -> object:
    """An ARM template may have comments, and line breaks inside strings. The parser tells where a comment starts."""
    while True:
        try:
            return json.loads(text, strict=False)
        except json.JSONDecodeError as error:  # noqa: PERF203
            comment = re.compile(r"//.*|(?s:/\*.*?\*/)").match(text, error.pos)
            if not comment or len(text) > _LARGEST_TEMPLATE:
                raise
            text = text[: error.pos] + " " + "\n" * comment[0].count("\n") + text[comment.end() :]


def _load_yaml(text: str) -> list[object]:
    """The loader recurses in C, where too deep a document crashes PyYAML 6.0.2. The parser alone does not recurse."""
    depth = 0
    for event in yaml.parse(text, _TextLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST_YAML:
            raise RecursionError
    return list(yaml.load_all(text, _TextLoader))
