# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the controller can run this kubespray."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._core.versions import find_version
from ....module_utils._core.wording import some
from ..._engine.checks import check
from ..._plan.kubespray.toolchain import Package, Toolchain

with suppress(ImportError):  # ansible-core requires it, but ansible-test imports plugins without
    from packaging.specifiers import SpecifierSet

_ASSERTED = "netaddr"
"""The one package that kubespray's first play asserts, and its address filters use. Few settings need the others."""


@check(
    "kubespray.toolchain",
    "ansible-core, the collections and the Python requirements are those of this checkout.",
    fix="Run from a virtual environment made from the checkout's requirements.txt.",
)
def toolchain(tools: Toolchain) -> list[Finding]:
    if tools.lowest_core or tools.packages:
        fine = passed(f"ansible-core {tools.core} and the requirements suit this kubespray")
    else:
        fine = skipped("no_requirements", "this kubespray states no requirements")
    return [*_problems(tools), *_native_types(tools)] or [fine]


def _native_types(tools: Toolchain) -> Iterator[Finding]:
    if tools.has_native_types:
        name, root = tools.spoiled_version, "Ansible runs with jinja2_native"
        message = (
            f"{root}, which turns {name or 'a version such as 3.10'} into a number; kubespray is not made for that"
        )
        fix = "take jinja2_native out of ansible.cfg, and unset ANSIBLE_JINJA2_NATIVE"
        status = Status.FAIL if name else Status.WARN
        yield problem(status, "ansible_setting", message, fix=fix, subject="jinja2_native", root=root)


def _problems(tools: Toolchain) -> Iterator[Finding]:
    fix = f"run from a virtual environment made with `pip install -r {tools.requirements}`"
    core, lowest, below = map(find_version, (tools.core, tools.lowest_core, tools.core_below))
    if core and lowest and below and not lowest <= core < below:
        message = (
            f"ansible-core is {tools.core}, but this kubespray accepts only {lowest} up to, not including, {below}"
        )
        given_lowest, given_below = map(find_version, tools.given_bounds)
        is_asserted = not ((given_lowest or lowest) <= core < (given_below or below) or tools.skips_assertion)
        yield problem(
            Status.FAIL if is_asserted else Status.WARN, "ansible_version", message, fix=fix, subject="ansible-core"
        )
    if tools.missing_collections:
        message = f"scale.yml calls collections that are not installed: {some(tools.missing_collections)}"
        yield problem(Status.FAIL, "missing_collection", message, fix=fix)
    for setting in tools.unfit_settings:
        message = f"Ansible runs with {setting}, so kubespray's roles will miss variables that they read"
        undo = "take that setting out of ansible.cfg and the environment"
        yield problem(Status.FAIL, "ansible_setting", message, fix=undo, subject=setting.partition(" ")[0])
    unmet = {package.name: _unmet(package) for package in tools.packages if _unmet(package)}
    if any(package.name == _ASSERTED and not package.installed for package in tools.packages):
        message = f"{unmet.pop(_ASSERTED)} on the controller, and scale.yml fails without it"
        yield problem(Status.FAIL, "missing_package", message, fix=fix, subject=_ASSERTED)
    if unmet:
        message = f"the controller's Python differs from this kubespray's requirements: {'; '.join(unmet.values())}"
        yield problem(Status.WARN, "requirements", message, fix=fix)


def _unmet(package: Package) -> str:
    if not package.installed:
        return f"{package.name} is not installed"
    met = SpecifierSet(package.wanted).contains(package.installed, prereleases=True)
    return "" if met else f"{package.name} is {package.installed}, not {package.wanted.removeprefix('==')}"
