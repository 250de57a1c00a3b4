"""The Makefile's commands run without pytest's conftest, and so cannot import the collection."""

import re
import sys

import pytest

from tests.lab.process import run
from tests.lab.state import CHECKOUT

MODULES = sorted(set(re.findall(r"python -m (tests[\w.]+)", (CHECKOUT / "Makefile").read_text())))


@pytest.mark.parametrize("module", MODULES)
def test_it_can_be_loaded(module):
    name = f"{module}.__main__" if (CHECKOUT / module.replace(".", "/")).is_dir() else module
    assert run([sys.executable, "-c", f"import {name}"], check=False, cwd=CHECKOUT).stderr == ""
