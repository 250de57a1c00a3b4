# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What the mirror lacks, by upstream address, in the form in which kubespray's contrib/offline scripts read it."""

from __future__ import annotations

from ...module_utils._core.redaction import HIDDEN
from .model import Report

_LISTS = {"missing-files.list": ("artifact.file", "artifact.checksum"), "missing-images.list": ("artifact.image",)}


def lists_of(stage: str) -> dict[str, tuple[str, ...]]:
    """The names of the files, with the checks whose findings go into each."""
    return _LISTS if stage == "pre_scale" else {}


def missing_lists(report: Report) -> dict[str, str]:
    """By file name. There is no empty list, as that would also be written where nothing could be tried."""
    texts = {}
    for name, checks in lists_of(report.stage).items():
        addresses = {str(each.evidence.get("upstream", "")) for each in report.findings if each.check in checks}
        # The scripts stop at the first line that they cannot fetch.
        usable = (each for each in addresses if each and each.isprintable() and HIDDEN not in each)
        if text := "".join(f"{each}\n" for each in sorted(usable)):
            texts[name] = text
    return texts
