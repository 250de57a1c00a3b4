"""Cases set up on fresh lab hosts, with an inventory, ready for a playbook."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.lab.hosts import Lab, Result, downloads, inventory, tree
from tests.lab.matrix.case import Case
from tests.lab.matrix.newcomer import Invocation, Newcomer
from tests.lab.state import STAND_IN

# The lab's mirror has upstream's paths, which the stand-in does not know.
_STAND_IN_URLS = {
    f"{name}_download_url": path.replace("github", "{{ github_url }}", 1)
    for name, path in (
        ("cni", downloads.CNI),
        ("containerd", downloads.containerd_release("{{ containerd_version }}")),
        ("crictl", downloads.CRICTL),
        ("runc", downloads.RUNC),
    )
}


@dataclass(frozen=True)
class Bench:
    lab: Lab
    home: Path
    invocation: Invocation
    newcomers: Mapping[str, Newcomer]

    def play(self, playbook: str | Path, *arguments: str, timeout: float = 900, **env: str) -> Result:
        """Run `playbook` for the new hosts, as an operator would from the checkout."""
        checkout = self.invocation.checkout
        # The stand-in brings neither requirements nor an ansible.cfg.
        is_real = checkout != STAND_IN
        limit = ",".join(newcomer.name for newcomer in self.newcomers.values())
        return self.lab.playbook(
            *("-i", self.home / "inventory", "-b", playbook, "--limit", limit, *arguments),
            home=self.home,
            kubespray=is_real and (self.invocation.environment_of or checkout),
            cached_facts=self.invocation.cached_facts,
            env={"ANSIBLE_CONFIG": str(checkout / "ansible.cfg"), **env} if is_real else env,
            timeout=timeout,
        )


@contextmanager
def set_up(lab: Lab, hosts: Mapping[str, Sequence[Case]], checkout: Path, home: Path) -> Iterator[Bench]:
    """A fresh host for each entry of `hosts`, with its cases applied. All is taken back at the end of the block."""
    invocation = Invocation(checkout)
    newcomers = {}
    with ExitStack() as cleanup:
        for label, cases in hosts.items():
            host = cleanup.enter_context(lab.new_host(f"{label.replace('_', '-')}-{uuid.uuid4().hex[:4]}"))
            newcomers[label] = Newcomer(lab, host, invocation, cleanup, host.name)
            for case in cases:
                case.set_up(newcomers[label])
        _write_inventory(lab, home / "inventory", invocation, list(newcomers.values()))
        yield Bench(lab, home, invocation, newcomers)


def _write_inventory(lab: Lab, directory: Path, invocation: Invocation, newcomers: Sequence[Newcomer]) -> None:
    with lab.locked("mirror"):
        offline = inventory.kubespray_variables(lab.mirror)
    if invocation.checkout == STAND_IN:
        offline |= _STAND_IN_URLS
    lab.write_inventory(directory, variables=offline | invocation.variables)
    groups = yaml.safe_load((directory / "hosts.yml").read_text())
    groups["all"]["hosts"][lab.control_plane.name] |= invocation.control_plane_variables
    documents = {"hosts.yml": groups}
    for newcomer in newcomers:
        groups["all"]["hosts"][newcomer.name] = {"ansible_host": newcomer.host.address}
        for group in newcomer.groups:
            groups.setdefault(group, {"hosts": {}})["hosts"][newcomer.name] = {}
        documents[f"host_vars/{newcomer.name}.yml"] = newcomer.variables
    groups |= invocation.groups
    tree.write(directory, {name: yaml.safe_dump(data, sort_keys=False) for name, data in documents.items()})
