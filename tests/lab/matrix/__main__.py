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
from tests.lab.matrix.results import Half


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.lab.matrix")
    parser.add_argument("verb", choices=("run", "show", "table"), help="run what lacks a result; compare; write docs")
    parser.add_argument(
        "patterns", nargs="*", metavar="GLOB", help="names of cases, checks or shapes of the lab; by default all"
    )
    parser.add_argument("--half", choices=[half.value for half in Half], help="run only this half")
    parser.add_argument("--again", action="store_true", help="run also what has a result")
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time")
    options = parser.parse_intermixed_args()
    try:
        if options.verb == "table":
            table.write(_rows(CASES))
            return 0
        cases = _chosen(options.patterns)
        if options.verb == "run":
            halves = [Half(options.half)] if options.half else list(Half)
            if to_do := schedule.jobs(cases, halves, again=options.again):
                schedule.work(Path(os.environ["KUBESPRAY_DIR"]), to_do, options.jobs)
    except (hosts.LabError, LookupError) as error:
        parser.exit(1, f"{error}\n")
    rows = _rows(cases)
    _show(rows)
    return int(any(row.outcome is not Outcome.AGREES for row in rows))


def _chosen(patterns: Sequence[str]) -> list[Case]:
    chosen = []
    for pattern in patterns or ["*"]:
        matches = [
            case for case in CASES if any(fnmatchcase(name, pattern) for name in (case.name, case.check, case.shape))
        ]
        if not matches:
            raise LookupError(f"no case or check matches {pattern}; `show` lists the cases")
        chosen += matches
    return list(dict.fromkeys(chosen))


def _rows(cases: Sequence[Case]) -> list[Row]:
    return [
        Row(case, results.load(Half.SCALE, HOSTS[case.host]), results.load(Half.PRE_SCALE, HOSTS[case.host]))
        for case in cases
    ]


def _show(rows: Sequence[Row]) -> None:
    for row in rows:
        print(f"{row.case.name}: {row.outcome.value}")
        if row.scale:
            print(f"    scale.yml {table.did(row.scale)[0]}")
        if row.pre_scale:
            print(f"    pre_scale {table.said(row.pre_scale)}")
    print(table.totals(rows))


if __name__ == "__main__":
    sys.exit(main())
