# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What ansible-builder would put into an image for the installed collection."""

import ast
import subprocess
import sys
from importlib.metadata import packages_distributions, requires

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.lab.collection import COLLECTION, install_tarball


def imported_by(collection):
    """The distributions outside the standard library that the plugins import."""
    nodes = [node for path in collection.glob("plugins/**/*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    # typing_extensions is imported only for mypy.
    outside = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names - {"typing_extensions"}
    providers = packages_distributions()
    return {canonicalize_name(providers[name][0]) for name in outside}


def names(requirements):
    return {canonicalize_name(Requirement(each).name) for each in requirements}


def test_introspect_finds_every_library_that_the_plugins_import(tmp_path):
    collections, listing = install_tarball(tmp_path / "collections"), tmp_path / "requirements.txt"

    subprocess.run(
        [f"{sys.prefix}/bin/ansible-builder", "introspect", f"--write-pip={listing}", collections], check=True
    )

    found = names(line.partition("#")[0] for line in listing.read_text().splitlines())
    assert found == {"kubernetes", "promql-parser"}
    brought = names(
        each for library in ("ansible-core", *found) for each in requires(library) or () if "extra" not in each
    )
    assert imported_by(collections / COLLECTION) - brought == {"ansible-core", *found}
