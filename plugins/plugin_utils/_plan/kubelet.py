# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The flags and the configuration that a kubelet will be started with, and what its version accepts."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from ...module_utils._core.tables import table_at
from ...module_utils._core.versions import Version
from .needs import eviction_thresholds
from .rehearsal.values import HOLE

ENVIRONMENT, CONFIGURATION = "kubelet.env", "kubelet-config.yaml"
STRAY = "(no flag)"
"""It stands among the flags for any word that is neither a flag nor its value."""


@dataclass(frozen=True)
class Kubelet:
    """What is not known yet is left out."""

    version: Version | None
    flags: Mapping[str, str] = field(repr=False)
    """By name, without the dashes."""
    configuration: Mapping[str, Any] = field(repr=False)
    bad_line: int = 0
    """Where the configuration stops being YAML."""

    def pairs(self, key: str, flag: str, separator: str = "=") -> dict[str, str]:
        """A mapping of the configuration, or the flag that replaces it."""
        given = self._of_flag(flag, separator) if flag in self.flags else table_at(self.configuration, key)
        return {str(name): str(value) for name, value in given.items() if HOLE not in f"{name}{value}"}

    @property
    def gates(self) -> dict[str, str]:
        """The flag's are added to the configuration's."""
        return self.pairs("featureGates", "") | self.pairs("", "feature-gates")

    @property
    def eviction(self) -> dict[str, str]:
        by_flag = "eviction-hard" in self.flags
        is_given = by_flag or self.configuration.get("evictionHard") is not None
        given = self.pairs("evictionHard", "eviction-hard", "<") if is_given else None
        merges = self.configuration.get("mergeDefaultEvictionSettings") is True and not by_flag
        return eviction_thresholds(self.version, given, merges=merges)

    def _of_flag(self, flag: str, separator: str) -> dict[str, str]:
        pairs = (each.partition(separator) for each in self.flags[flag].split(",") if each)
        return {name.strip(): value.strip() for name, _separator, value in pairs}


@dataclass(frozen=True)
class Options:
    """What the kubelets of one minor version accept."""

    minor: int
    flags: frozenset[str]
    gates: frozenset[str]
    always_on: frozenset[str]
    always_off: frozenset[str]


def kubelet_of(version: Version | None, environment: str, configuration: str) -> Kubelet | None:
    """From the two files that kubespray writes. None if too little of them is known."""
    try:
        flags = _flags(environment)
    except ValueError:
        return None
    try:
        document = yaml.load(configuration, getattr(yaml, "CSafeLoader", yaml.SafeLoader))  # noqa: S506
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        return None if HOLE in configuration else Kubelet(version, flags, {}, line)
    except (ValueError, yaml.YAMLError):
        return None
    return Kubelet(version, flags, document) if isinstance(document, dict) else None


def _flags(environment: str) -> dict[str, str]:
    """The unit puts each variable of this file on the command line. Some flags may be given twice, and then add up."""
    assignments = shlex.split(environment.replace("\\\n", ""), comments=True)
    words = [word for each in assignments if each.startswith("KUBE") for word in each.partition("=")[2].split()]
    flags: dict[str, str] = {}
    for before, word, following in zip(["=", *words], words, [*words[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        is_value = before.startswith("-") and "=" not in before
        if (word == "-" or not (word.startswith("-") or is_value)) and HOLE not in before + word:
            flags[STRAY] = ""
        if name.startswith("--") and HOLE not in name:
            name = name[2:].replace("_", "-")
            value = value if equals or following.startswith("-") else following
            flags[name] = ",".join(filter(None, (flags.get(name), value.strip("'\""))))
    return flags


@cache
def options_near(minor: int) -> Options:
    """Of that version, or of the nearest one in the table that `make kubelet-options` writes."""
    table = json.loads(Path(__file__).with_name("kubelet_options.json").read_text("utf-8"))
    nearest = min(
        (int(each) for minors in table["flags"] for each in minors.split()), key=lambda each: abs(each - minor)
    )
    names = {
        kind: frozenset(name for minors, row in rows.items() if str(nearest) in minors.split() for name in row.split())
        for kind, rows in table.items()
    }
    return Options(nearest, **names)
