"""Prints how remove.capacity and the real kube-scheduler agree. It fails on a false `fail`, and on a miss."""

from __future__ import annotations

import argparse
import sys
from collections import Counter

from tests.lab.scheduling.generator import generate
from tests.lab.scheduling.trial import bed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.lab.scheduling", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first cluster")
    parser.add_argument("--count", type=int, default=200, help="how many clusters")
    options = parser.parse_args()
    counts, wrong = Counter[tuple[str, str]](), 0
    with bed() as running:
        for seed in range(options.first, options.first + options.count):
            trial = running.try_out(generate(seed))
            counts[trial.verdict, trial.happened] += 1
            if trial.is_false_fail or trial.is_miss or trial.verdict == "warn":
                wrong += trial.verdict != "warn"
                print(f"{seed}: {trial.verdict}, and {trial.happened}: {sorted(trial.said)} {sorted(trial.pending)}")
    print("\n| `remove.capacity` | the scheduler | clusters |\n|---|---|---|")
    for (verdict, happened), count in sorted(counts.items()):
        print(f"| {verdict} | {happened} | {count} |")
    print(f"\nFalse fails and misses: {wrong}")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
