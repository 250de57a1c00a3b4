"""A rehearsal and a real run of scale.yml on the same hosts, compared task by task."""

from __future__ import annotations

import json
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tests.lab.hosts import Host, Lab
from tests.lab.process import LabError
from tests.lab.state import CHECKOUT


@dataclass(frozen=True)
class Settings:
    variables: Mapping[str, object] = field(default_factory=dict)
    arguments: Sequence[str] = ()
    hosts: int = 1


@dataclass(frozen=True)
class Comparison:
    """Each time that a task runs on a host counts, by that host, file and line.

    One with `run_once` counts for no host: which is first in a group that `group_by` has made differs from run to run.
    """

    ran: Counter[str]
    certain: Counter[str]
    possible: Counter[str]

    @property
    def wrongly_certain(self) -> Counter[str]:
        return self.certain - self.ran

    @property
    def not_certain(self) -> Counter[str]:
        return self.ran - self.certain

    @property
    def wrongly_skipped(self) -> Counter[str]:
        return self.not_certain - self.possible

    @property
    def share(self) -> float:
        return 1 - self.not_certain.total() / self.ran.total()


def trace(lab: Lab, new: Sequence[Host], settings: Settings, playbook: str, work: Path) -> Path:
    """Run `playbook`, which must pass, and return the file with its trace."""
    path, inventory = work / f"{playbook}.jsonl", lab.write_inventory(work / "inventory", new, settings.variables)
    path.unlink(missing_ok=True)
    env = {"ANSIBLE_CALLBACK_PLUGINS": str(CHECKOUT / "tests/fixtures/callback_plugins"), "TASK_TRACE": str(path)}
    limit = ("--limit", ",".join(host.name for host in new))
    run = lab.playbook("-i", inventory, "-b", playbook, *limit, *settings.arguments, home=work, env=env)
    (work / f"{playbook}.log").write_text(run.output)
    if run.exit_code:
        raise LabError(f"{playbook} exited with {run.exit_code}:\n{run.output[-4000:]}")
    return path


def compare(predicted: Path, real: Path, checkout: Path) -> Comparison:
    """`meta` tells a callback nothing, and the facts that a play gathers unasked are no task of any file."""
    entries = [each for each in map(json.loads, real.read_text().splitlines()) if each["module"] != "gather_facts"]
    places = [str(Path(each["ran"]).resolve().relative_to(checkout.resolve())) for each in entries]
    once = {place for place, each in zip(places, entries, strict=True) if each["once"]}

    def key(host: str, place: str) -> str:
        return place if place in once else f"{host} {place}"

    counts: dict[str, Counter[str]] = {"CERTAINLY": Counter(), "POSSIBLY": Counter(), "NO": Counter()}
    for entry in map(json.loads, predicted.read_text().splitlines()):
        for place, runs, module in entry.get("predicted", ()):
            counts[runs][key(entry["host"], place)] += module != "meta"
    ran = Counter(key(each["host"], place) for place, each in zip(places, entries, strict=True))
    return Comparison(ran, +counts["CERTAINLY"], +counts["POSSIBLY"])


def differing_files(predicted: Path, new: Sequence[Host]) -> tuple[int, list[str]]:
    """How many files the rehearsal has rendered whole, and those of them that the real run has written otherwise."""
    entries = {
        entry["host"]: entry["files"]
        for entry in map(json.loads, predicted.read_text().splitlines())
        if "files" in entry
    }
    whole = [(host, path, text) for host in new for path, text in entries[host.name].items() if "\ufffc" not in text]
    return len(whole), [
        f"{host.name} {path}"
        for host, path, text in whole
        if host.run(f"cat {shlex.quote(path)}", check=False).stdout != text
    ]
