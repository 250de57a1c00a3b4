# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The report's files."""

from __future__ import annotations

import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...module_utils._core.errors import InputError
from .as_json import as_json
from .as_junit import as_junit
from .as_markdown import as_markdown
from .model import Report

_WRITERS = {"json": as_json, "xml": as_junit, "md": as_markdown}


def write_reports(report: Report, directory: str) -> None:
    write_atomically({Path(directory, f"{report.stage}.{end}"): render(report) for end, render in _WRITERS.items()})


def remove_reports(stage: str, directory: str) -> None:
    """So that an earlier run's verdict is not taken for that of a run which ends without one."""
    for suffix in _WRITERS:
        path = Path(directory, f"{stage}.{suffix}")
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
