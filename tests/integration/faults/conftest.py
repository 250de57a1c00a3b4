# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

import tempfile
from pathlib import Path

import pytest

from tests.lab.traces import Traces

CANARIES = "/api/v1/namespaces/kube-system/secrets?labelSelector=scaleguard.kube/canary"


@pytest.fixture
def traces():
    with tempfile.TemporaryDirectory() as directory:
        yield Traces(Path(directory))


@pytest.fixture
def canaries(cluster):
    """Lists the canary tokens' Secrets."""
    yield lambda: cluster.api.get(CANARIES)["items"]
    cluster.api.request("DELETE", CANARIES)
