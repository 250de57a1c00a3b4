# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""`make bench`: prints the table of docs/performance.md. A missed target is shown, and is no error."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterable
from pathlib import Path

from tests.benchmarks import fleet, gate, large_cluster, node_wait, proof, removal
from tests.benchmarks.figure import HEADING, Figure
from tests.lab.hosts import kubespray_lab

IN_LAB = {"gate": gate.figures, "fleet": fleet.figures, "proof": proof.figures, "removal": removal.in_lab}
ON_LOOPBACK = {
    "large_cluster": large_cluster.figures,
    "post_scale": large_cluster.afterwards,
    "node_wait": node_wait.figures,
    "large_removal": removal.on_loopback,
}
NAMES = (*IN_LAB, *ON_LOOPBACK)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; by default all")
    parser.add_argument("--rounds", type=int, default=3, help="pairs of runs for each ratio")
    options = parser.parse_args()
    names = options.names or NAMES
    if unknown := [name for name in names if name not in NAMES]:
        parser.error(f"there is no benchmark {unknown[0]}")
    checkout = Path(os.environ["KUBESPRAY_DIR"]).resolve()
    print(f"{os.cpu_count()} cores; {options.rounds} rounds\n\n{HEADING}", flush=True)
    if chosen := [figures for name, figures in IN_LAB.items() if name in names]:
        with kubespray_lab(checkout) as lab:
            _show(figure for figures in chosen for figure in figures(lab, options.rounds))
    for name in filter(names.__contains__, ON_LOOPBACK):
        _show(ON_LOOPBACK[name](checkout, options.rounds))


def _show(figures: Iterable[Figure]) -> None:
    for figure in figures:
        print(figure, flush=True)


if __name__ == "__main__":
    main()
