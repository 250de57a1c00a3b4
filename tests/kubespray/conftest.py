"""The host lab that kubespray built. Tests share it, so each removes the hosts that it added."""

import os
from collections.abc import Iterator

import pytest

from tests.lab.hosts import Lab, down, up
from tests.lab.kubespray import export

LAB, RELEASE = os.environ.get("SCALEGUARD_LAB", "kubespray"), "v2.31.0"


@pytest.fixture(scope="session")
def lab() -> Iterator[Lab]:
    """A lab that is up already is left up, as building one takes minutes."""
    running = Lab(LAB)
    if running.is_up:
        yield running
        return
    try:
        yield up(LAB, kubespray_dir=export(RELEASE))
    finally:
        down(LAB)
