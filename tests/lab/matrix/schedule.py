"""Which runs are still to do, and doing them side by side."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from tests.lab.hosts import Lab, LabError, Outage, Shape, kubespray_lab, outages
from tests.lab.matrix import halves, results
from tests.lab.matrix.case import Case, grouped
from tests.lab.matrix.cases import HOSTS
from tests.lab.matrix.results import Half


@dataclass(frozen=True)
class Job:
    half: Half
    hosts: tuple[str, ...]

    @property
    def case(self) -> Case:
        """Any of its cases: all need the same cluster."""
        return HOSTS[self.hosts[0]][0]

    def __str__(self) -> str:
        return f"{self.half.value}: {', '.join(self.hosts)}"


def jobs(cases: Sequence[Case], wanted: Collection[Half], *, again: bool) -> list[Job]:
    """The runs that `cases` lack a result of. pre_scale is cheap, so there each host has a run of its own."""

    def lacking(half: Half) -> list[Case]:
        return [case for case in cases if half in wanted and (again or not results.load(half, HOSTS[case.host]))]

    alone = [Job(Half.PRE_SCALE, (host,)) for host in grouped(lacking(Half.PRE_SCALE), lambda case: case.host)]
    parties = grouped(lacking(Half.SCALE), lambda case: case.party).values()
    return alone + [Job(Half.SCALE, tuple(grouped(party, lambda case: case.host))) for party in parties]


def work(checkout: Path, to_do: Sequence[Job], at_once: int) -> None:
    """One lab at a time, and in it one outage at a time."""
    for shape in Shape:
        if any(job.case.shape is shape for job in to_do):
            with kubespray_lab(checkout, shape) as lab:
                for outage in Outage:
                    if batch := [job for job in to_do if (job.case.shape, job.case.outage) == (shape, outage)]:
                        with outages.during(lab, outage):
                            _side_by_side(lab, batch, at_once)


def _side_by_side(lab: Lab, to_do: Sequence[Job], at_once: int) -> None:
    """A job that the lab cannot do leaves no result, and does not stop the others."""
    with ProcessPoolExecutor(at_once) as pool:
        futures = {pool.submit(_do, lab.name, job): job for job in to_do}
        try:
            for number, future in enumerate(as_completed(futures), 1):
                print(f"[{number}/{len(to_do)}] {futures[future]}: {future.result()}", flush=True)
        finally:
            pool.shutdown(cancel_futures=True)


def _do(lab: str, job: Job) -> str:
    try:
        halves.run(job.half, Lab(lab), {host: HOSTS[host] for host in job.hosts})
    except (LabError, LookupError) as error:
        return f"no result: {error}"
    return "done"
