"""pre_scale on real hosts: the healthy one of converge.yml, and the cases of the agreement matrix."""

import json
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from tests.lab.matrix import bench, halves
from tests.lab.matrix.cases import CASES, HOSTS
from tests.lab.matrix.said import Said
from tests.lab.state import STAND_IN

testinfra_hosts = ["ansible://kube_node"]

LISTING = (Path(__file__).parents[1] / "list-files.sh").read_text()
BEFORE = "/run/files-before"
CHANGED = f"({LISTING}) | diff {BEFORE} - 2>&1 || true"

FIVE_FAULTS = {
    "first": ("file_missing", "disk_full"),
    "second": ("api_port_dropped", "ip_not_on_host"),
    "third": ("token_expired",),
}
SHOWN = {label: cases for label, cases in HOSTS.items() if not any(case.only_with_kubespray for case in cases)}


@dataclass(frozen=True)
class Checked:
    exit_code: int
    said: dict[str, Said]
    changed: dict[str, str]


def check(lab, hosts, home):
    with bench.set_up(lab, hosts, STAND_IN, home) as ready:
        for new in ready.newcomers.values():
            new.host.run(f"({LISTING}) > {BEFORE}")
        run = halves.pre_scale(ready)
        assert halves.report_path(ready).exists(), run.output
        print(run.output)
        report = halves.report_path(ready).read_text()
        return Checked(
            run.exit_code,
            {label: Said.about(new.name, report) for label, new in ready.newcomers.items()},
            {label: new.host.run(CHANGED).stdout for label, new in ready.newcomers.items()},
        )


@pytest.fixture(scope="module")
def run_of(lab, tmp_path_factory):
    """The run that has a host: one for all the broken hosts, one for all the odd ones, and one for each loner."""

    def company(label):
        first = SHOWN[label][0]
        return label if first.alone else first.is_broken

    @cache
    def run(key):
        hosts = {label: cases for label, cases in SHOWN.items() if company(label) == key}
        return check(lab, hosts, tmp_path_factory.mktemp("run"))

    return lambda label: run(company(label))


def test_prepared_host_passes_without_kubespray_and_without_warning(lab, host):
    report = json.loads((Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"]) / "report/pre_scale.json").read_text())

    causes = [each["cause"] for each in report["findings"] if each["status"] not in ("pass", "skip")]
    # A plain join is indeed at risk in a cluster that kubespray built.
    assert causes == (["built_by_kubespray"] if lab.cluster.kubespray_dir else [])
    assert list(report["hosts"]) == [host.check_output("hostname")]


def test_prepared_host_is_unchanged(host):
    assert host.check_output(CHANGED) == ""


@pytest.mark.parametrize("case", [case for case in CASES if case.is_broken], ids=lambda case: case.name)
def test_fault_is_named_and_blocks(run_of, case):
    if case.only_with_kubespray:
        pytest.skip(f"only in make matrix: {case.only_with_kubespray}")
    run = run_of(case.host)

    assert (case.check, case.cause) in run.said[case.host].failures
    assert run.exit_code != 0


@pytest.mark.parametrize("label", [label for label, cases in SHOWN.items() if not cases[0].is_broken])
def test_working_host_passes_with_only_the_warnings_it_earns(run_of, label):
    earned = frozenset((case.check, case.cause) for case in HOSTS[label] if case.check)
    run = run_of(label)

    assert run.said[label] == Said(failures=frozenset(), unknowns=frozenset(), warnings=earned)
    assert run.exit_code == 0


@pytest.mark.parametrize("label", SHOWN)
def test_files_are_unchanged(run_of, label):
    assert run_of(label).changed[label] == ""


def test_five_faults_on_three_hosts_are_all_reported(lab, tmp_path):
    hosts = {label: [case for case in CASES if case.name in names] for label, names in FIVE_FAULTS.items()}
    expected = {label: {(case.check, case.cause) for case in cases} for label, cases in hosts.items()}

    run = check(lab, hosts, tmp_path)

    assert len(set().union(*expected.values())) == 5
    assert {label: run.said[label].failures & expected[label] for label in hosts} == expected
    assert run.exit_code != 0
