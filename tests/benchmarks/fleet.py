# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""pre_scale for many new hosts over SSH, against Ansible's own fact gathering and against loops of `uri`."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.benchmarks.figure import Figure
from tests.benchmarks.lab_runs import PRE_SCALE, seconds
from tests.lab.hosts import Host, Lab
from tests.lab.reports import Report

FEW, MANY = 20, 100
_URI_LOOPS = Path(__file__).with_name("uri_loops.yml")
_TWO_PINGS = Path(__file__).with_name("two_pings.yml")


def figures(lab: Lab, rounds: int) -> Iterator[Figure]:
    with ExitStack() as cleanup:
        few = _boot(lab, FEW, cleanup)
        artifacts = _artifacts(lab, few[0])
        loops = (_URI_LOOPS, "-e", json.dumps(artifacts))
        runs = [(*_pair(lab, few), seconds(lab, few, *loops)) for _round in range(rounds)]
        gate, setup, looped = zip(*runs, strict=True)
        pings = [seconds(lab, few, _TWO_PINGS) for _round in range(rounds)]
        yield Figure(f"`pre_scale`, {FEW} new hosts", gate, "`ansible -m setup`", setup, at_most=1.3)
        count = sum(map(len, artifacts.values()))
        yield Figure("the same", gate, f"`uri` loops over its {count} artifacts", looped, at_most=0.2)
        yield Figure("the floor for that: two `ping` calls", pings, "the same loops", looped)

        many = [*few, *_boot(lab, MANY - FEW, cleanup)]
        larger, setup = zip(*(_pair(lab, many) for _round in range(rounds)), strict=True)
        yield Figure(f"`pre_scale`, {MANY} new hosts", larger, "`ansible -m setup`", setup, at_most=1.3)
        yield Figure("the same", larger, f"{FEW} new hosts", gate, at_most=MANY / FEW)


def _boot(lab: Lab, count: int, cleanup: ExitStack) -> list[Host]:
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda _number: cleanup.enter_context(lab.new_host()), range(count)))


def _pair(lab: Lab, new: Sequence[Host]) -> tuple[float, float]:
    return seconds(lab, new, PRE_SCALE), seconds(lab, new, "all", "-m", "setup", program="ansible")


def _artifacts(lab: Lab, host: Host) -> dict[str, list[str]]:
    """The URLs of the files and manifests that pre_scale tries."""
    with tempfile.TemporaryDirectory() as reports:
        seconds(lab, [host], PRE_SCALE, "-e", f"scaleguard_report_dir={reports}")
        report = Report.read(Path(reports, "pre_scale.json"))
    images = (finding["evidence"]["reference"] for finding in report.of("artifact.image", "pass"))
    return {
        "scaleguard_file_urls": [finding["evidence"]["url"] for finding in report.of("artifact.file", "pass")],
        "scaleguard_image_urls": [
            re.sub(r"([^/]+)/(.+):(.+)", r"http://\1/v2/\2/manifests/\3", each) for each in images
        ],
    }
