# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The report's files."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ...module_utils._core.errors import InputError
from .as_json import as_json
from .as_junit import as_junit
from .as_markdown import as_markdown
from .missing_lists import lists_of, missing_lists
from .model import Report

_WRITERS = {"json": as_json, "xml": as_junit, "md": as_markdown}


def write_reports(report: Report, directory: str) -> None:
    texts = {f"{report.stage}.{end}": render(report) for end, render in _WRITERS.items()} | missing_lists(report)
    _remove((name for name in lists_of(report.stage) if name not in texts), directory)
    write_atomically({Path(directory, name): text for name, text in texts.items()})


def remove_reports(stage: str, directory: str) -> None:
    """So that an earlier run's verdict is not taken for that of a run which ends without one."""
    _remove((*(f"{stage}.{suffix}" for suffix in _WRITERS), *lists_of(stage)), directory)


def _remove(names: Iterable[str], directory: str) -> None:
    for name in names:
        path = Path(directory, name)
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"{path} cannot be replaced: {error.strerror}") from error


def write_atomically(texts: Mapping[Path, str]) -> None:
    """A reader sees a whole file or none, also when two runs write at once. On a full disk no file is replaced."""
    drafts = {path: path.with_name(f".{path.name}.{uuid.uuid4().hex}") for path in texts}
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(texts[path], encoding="utf-8")
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
