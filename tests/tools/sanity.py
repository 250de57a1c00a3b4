"""Runs `ansible-test sanity`, which works only in a real directory named ansible_collections/NAMESPACE/NAME."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.lab import conda
from tests.lab.collection import copy_sources
from tests.lab.state import cached

OLDEST_HOST_PYTHON = "3.8"

# ansible-test downloads a get-pip script from a server of its own unless its cache holds one. This one takes the same
# pinned pip from the package index, which the tests need anyway.
_GET_PIP_PATH = ".ansible/test/cache/get_pip_24_2.py"
_GET_PIP = """\
import subprocess, sys

pins = [argument for argument in sys.argv if "==" in argument]
for step in (["ensurepip"], ["pip", "install", *pins], ["pip", "uninstall", "--yes", "setuptools"]):
    subprocess.run([sys.executable, "-m", *step], check=True)
"""


def _create_home(home: Path) -> None:
    (home / _GET_PIP_PATH).parent.mkdir(parents=True)
    (home / _GET_PIP_PATH).write_text(_GET_PIP)
    # ansible-test drops the PIP_ variables, so the user's pip settings can only come from here.
    (home / ".config").mkdir()
    (home / ".config/pip").symlink_to(Path.home() / ".config/pip")


def main(arguments: list[str]) -> int:
    programs = conda.environment(f"python={OLDEST_HOST_PYTHON}", "shellcheck") / "bin"
    environment = os.environ | {
        # ansible-test keeps its virtual environments under HOME, and creates them with the interpreters on PATH.
        "HOME": str(cached("ansible-test-home", _create_home)),
        "PATH": os.pathsep.join([f"{sys.prefix}/bin", str(programs), os.environ["PATH"]]),
    }
    command = [
        f"{sys.prefix}/bin/ansible-test",
        "sanity",
        f"--target-python={OLDEST_HOST_PYTHON}@{programs}/python",
        f"--target-python={sys.version_info.major}.{sys.version_info.minor}@{sys.executable}",
        *arguments,
    ]
    with tempfile.TemporaryDirectory(prefix="scaleguard-sanity-") as scratch:
        return subprocess.run(command, cwd=copy_sources(Path(scratch)), env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
