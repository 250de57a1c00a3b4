"""The collection as users get it."""

import pytest

from tests.lab.collection import COLLECTION, install_from_git, install_tarball


@pytest.mark.parametrize("install", [install_tarball, install_from_git])
def test_installs(install, tmp_path):
    installed = install(tmp_path) / COLLECTION
    assert (installed / "MANIFEST.json").is_file()
    assert (installed / "plugins/module_utils/_core/findings.py").is_file()
