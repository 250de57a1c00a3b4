# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Runs integration tests on every supported ansible-core: `python -m tests.lab.cores [--all] [2.16 ...]`."""

from __future__ import annotations

import argparse
import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import distributions, version
from pathlib import Path

from packaging.version import Version
from uv import find_uv_bin

from tests.lab import conda
from tests.lab.state import CHECKOUT, cached


@dataclass(frozen=True)
class Core:
    version: str
    python: str
    """The controller's. The table spreads them from the oldest that a core supports to a recent one."""

    @property
    def minor(self) -> str:
        return self.version.rpartition(".")[0]


CORES = (
    Core("2.16.20", "3.10"),
    Core("2.17.14", "3.11"),
    Core("2.18.19", "3.12"),
    Core("2.19.15", "3.13"),
    Core("2.20.10", "3.12"),
    Core("2.21.6", "3.13"),
    Core("2.22.0", "3.14"),
)

# At the versions of the test tools, so that only ansible-core and Python differ from `make test`.
_LIBRARIES = ("cryptography", "jmespath", "kubernetes", "mitogen", "netaddr", "promql-parser")

_TESTS = Path("tests/integration")
_SUBSET = (
    # Every playbook and every module, through kubectl.
    "set_ups/test_old_site.py",
    "set_ups/test_runner.py::test_a_failing_verdict_is_an_artifact_too",
    "pre_scale/test_secrets.py::test_planted_secrets_appear_nowhere[client]",
    "pre_scale/test_gate.py::test_stop_holds_back_every_host_whatever_the_tags",
    "pre_scale/test_gate.py::test_drop_hosts_goes_on_with_the_good_host_and_still_fails",
    "pre_scale/test_bad_input.py::test_bad_hosts_do_not_hide_a_good_one",
    "pre_scale/test_bad_input.py::test_with_every_host_dead_there_is_still_a_report",
    "pre_scale/test_bad_input.py::test_the_checks_cannot_be_skipped_by_their_tag",
    "rehearsal",
    "test_token_check.py::test_the_modules_work_alone_in_a_playbook",
    "test_plan_variables.py::test_facts_stay_text_and_errors_quote_no_secret",
)


def environment_in_use() -> Path:
    """The one whose ansible-core runs the tests' playbooks."""
    return Path(os.environ.get("SCALEGUARD_TEST_ANSIBLE") or sys.prefix).absolute()


def in_use() -> Version:
    libraries = [str(path) for path in environment_in_use().glob("lib/python3*/site-packages")]
    return Version(next(iter(distributions(name="ansible-core", path=libraries))).version)


def virtualenv(core: Core) -> Path:
    python = conda.python(core.python)
    requirements = [f"ansible-core=={core.version}", *(f"{name}=={version(name)}" for name in _LIBRARIES)]
    key = hashlib.sha256(" ".join([str(python), *requirements]).encode()).hexdigest()[:12]

    def build(path: Path) -> None:
        uv = [find_uv_bin(), "--quiet", "--no-config"]
        subprocess.run([*uv, "venv", "--python", python, path], check=True)
        subprocess.run([*uv, "pip", "install", "--python", path, "--compile-bytecode", *requirements], check=True)

    return cached(f"core-{core.version}-{key}", build)


def passes(core: Core, tests: Sequence[str]) -> bool:
    """Print one line, and under it what pytest said if a test failed."""
    title = f"ansible-core {core.version:<8} Python {core.python}"
    try:
        environment = os.environ | {"SCALEGUARD_TEST_ANSIBLE": str(virtualenv(core))}
    except Exception as error:  # noqa: BLE001 - rattler's errors have no common base, and the other cores go on
        print(f"{title}  FAIL  it could not be installed: {error}", flush=True)
        return False
    command = [sys.executable, "-m", "pytest", "--quiet", "--tb=short", "-p", "no:cacheprovider", *tests]
    result = subprocess.run(
        command, cwd=CHECKOUT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    details, _unused, counts = result.stdout.strip().rpartition("\n")
    print(f"{title}  FAIL  {counts}\n{details}" if result.returncode else f"{title}  ok    {counts}", flush=True)
    return not result.returncode


def main(arguments: Sequence[str]) -> int:
    by_minor = {core.minor: core for core in CORES}
    parser = argparse.ArgumentParser(prog="python -m tests.lab.cores", description=__doc__)
    parser.add_argument("minors", nargs="*", metavar="MINOR", help=f"of {', '.join(by_minor)}; by default all")
    parser.add_argument("--all", action="store_true", help=f"run the whole of {_TESTS}, not a subset")
    parser.add_argument("--jobs", type=int, default=2, help="how many cores are tested at a time (default: 2)")
    options = parser.parse_args(arguments)
    if unknown := [minor for minor in options.minors if minor not in by_minor]:
        parser.error(f"{unknown[0]} is none of {', '.join(by_minor)}")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    tests = [str(_TESTS)] if options.all else [f"{_TESTS}/{test}" for test in _SUBSET]
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda minor: passes(by_minor[minor], tests), options.minors or by_minor))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
