import subprocess

import yaml

from tests.lab import conda
from tests.lab.cores import CORES
from tests.lab.state import CHECKOUT

WORKFLOWS = CHECKOUT / ".github/workflows"


def test_actionlint_finds_nothing():
    programs = conda.environment("actionlint", "shellcheck") / "bin"
    command = [programs / "actionlint", f"-shellcheck={programs}/shellcheck", *WORKFLOWS.glob("*.yml")]
    result = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_each_supported_core_is_tested():
    tested = yaml.safe_load((WORKFLOWS / "test.yml").read_text())["jobs"]["core"]["strategy"]["matrix"]["core"]
    assert tested == [core.minor for core in CORES]
    assert yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())["requires_ansible"] == f">={tested[0]}.0"
