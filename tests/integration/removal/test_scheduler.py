"""remove.capacity against the real kube-scheduler. `make test-scheduler` tries 200 such clusters."""

import pytest

from tests.lab.scheduling.generator import generate
from tests.lab.scheduling.trial import bed


@pytest.fixture(scope="module")
def running():
    with bed() as ready:
        yield ready


@pytest.mark.parametrize("seed", range(8))
def test_the_verdict_is_what_the_scheduler_does(running, seed):
    trial = running.try_out(generate(seed))
    assert (trial.is_false_fail, trial.is_miss, trial.verdict in ("pass", "fail")) == (False, False, True), trial
