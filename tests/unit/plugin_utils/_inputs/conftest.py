import pytest

from tests.lab.set_ups import SetUp, stand_in_with_facts


@pytest.fixture
def set_up(tmp_path):
    return SetUp(tmp_path, stand_in_with_facts(tmp_path / "kubespray"))
