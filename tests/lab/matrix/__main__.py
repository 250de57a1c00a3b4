"""The command line of the matrix."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from tests.lab import hosts
from tests.lab.matrix import results, schedule, table
from tests.lab.matrix.case import Case
from tests.lab.matrix.cases import CASES, HOSTS
from tests.lab.matrix.comparison import Outcome, Row
from tests.lab.matrix.removal import results as removal_results
from tests.lab.matrix.removal import run as removal_run
from tests.lab.matrix.removal import table as removal_table
from tests.lab.matrix.removal.case import Case as Removal
from tests.lab.matrix.removal.cases import CASES as REMOVALS
from tests.lab.matrix.results import Half


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.lab.matrix")
    parser.add_argument("verb", choices=("run", "show", "table"), help="run what lacks a result; compare; write docs")
    parser.add_argument(
        "patterns", nargs="*", metavar="GLOB", help="cases, checks, shapes of the lab, or `removal`; by default all"
    )
    parser.add_argument("--half", choices=[half.value for half in Half], help="run only this half")
    parser.add_argument("--again", action="store_true", help="run also what has a result")
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time")
    options = parser.parse_intermixed_args()
    try:
        cases, removals = _chosen(options.patterns)
        if options.verb == "table":
            if cases:
                table.write(_rows(CASES))
            if removals:
                removal_table.write(REMOVALS)
            return 0
        if options.verb == "run":
            halves = [Half(options.half)] if options.half else list(Half)
            if to_do := schedule.jobs(cases, halves, again=options.again):
                schedule.work(Path(os.environ["KUBESPRAY_DIR"]), to_do, options.jobs)
            unrun = [case for case in removals if options.again or not removal_results.load(case)]
            if unrun and not options.half:
                removal_run.work(Path(os.environ["KUBESPRAY_DIR"]), unrun)
    except (hosts.LabError, LookupError) as error:
        parser.exit(1, f"{error}\n")
    rows = _rows(cases)
    if rows:
        _show(rows)
    if removals:
        print(removal_table.render(removals))
    outcomes = [removal_results.outcome(case, removal_results.load(case)) for case in removals]
    return int(any(each is not Outcome.AGREES for each in (*(row.outcome for row in rows), *outcomes)))


def _chosen(patterns: Sequence[str]) -> tuple[list[Case], list[Removal]]:
    cases: list[Case] = []
    removals: list[Removal] = []
    for pattern in patterns or ["*"]:
        scaling = [case for case in CASES if _matches(pattern, case.name, case.check, case.shape)]
        removing = [case for case in REMOVALS if _matches(pattern, case.name, case.check, case.party, "removal")]
        if not (scaling or removing):
            raise LookupError(f"no case or check matches {pattern}; `show` lists the cases")
        cases, removals = cases + scaling, removals + removing
    return list(dict.fromkeys(cases)), list(dict.fromkeys(removals))


def _matches(pattern: str, *names: str) -> bool:
    return any(fnmatchcase(name, pattern) for name in names)


def _rows(cases: Sequence[Case]) -> list[Row]:
    return [
        Row(case, results.load(Half.SCALE, HOSTS[case.host]), results.load(Half.PRE_SCALE, HOSTS[case.host]))
        for case in cases
    ]


def _show(rows: Sequence[Row]) -> None:
    for row in rows:
        print(f"{row.case.name}: {row.outcome.value}\n    {row.case.summary}")
        if row.scale:
            print(f"    scale.yml {table.did(row.scale)}; {table.took(row.scale)}")
        if row.pre_scale:
            print(f"    pre_scale {table.said(row.pre_scale)}; {table.took(row.pre_scale)}")
    print(table.totals(rows))


if __name__ == "__main__":
    sys.exit(main())
