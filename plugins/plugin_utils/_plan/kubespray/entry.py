# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which of kubespray's playbooks ours imports. Ansible asks while it parses, before any host's variables exist."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ....module_utils._core.errors import InputError
from .checkout import OPTION, Kubespray

SCALE, REMOVE_NODE = "scale.yml", "remove-node.yml"


def playbook_to_import(kubespray: Kubespray, name: str, roles_path: Sequence[Path]) -> str:
    """A checkout's playbooks find their roles by `roles_path` alone, which may lead to another checkout's."""
    if kubespray.source == "collection":
        return f"kubernetes_sigs.kubespray.{Path(name).stem.replace('-', '_')}"
    # Unlike the one in playbooks/, the file at the top has Ansible load the library/ beside it.
    playbook, role = kubespray.path / name, kubespray.defaults_role
    if not playbook.is_file():
        raise InputError(f"the kubespray in {kubespray.path} has no {name}")
    found = next((each / role.name for each in roles_path if (each / role.name).is_dir()), None)
    if found is None or found.resolve() != role.resolve():
        seen = f"would take its roles from {found.parent}" if found else "would not find its roles"
        raise InputError(
            f"{playbook} {seen}; run from {kubespray.path}, or set ANSIBLE_CONFIG={kubespray.path / 'ansible.cfg'}"
        )
    return str(playbook)


def require_same(imported: Kubespray | None, checked: Kubespray | None, host: str) -> None:
    """`checked` is the kubespray that the variables of `host` name."""
    if checked and (imported is None or checked.path.resolve() != imported.path.resolve()):
        runs = f"the one in {imported.path} ({imported.source})" if imported else "none"
        raise InputError(
            f"{OPTION} of {host} names the kubespray in {checked.path}, but this playbook would run {runs}, as "
            f"Ansible imports playbooks before it reads a host's variables; add -e {OPTION}={checked.path}"
        )
    if imported is None:
        raise InputError(
            f"there is no kubespray to run: start from a checkout, name one with -e {OPTION}=DIR, "
            "or install the collection kubernetes_sigs.kubespray"
        )
