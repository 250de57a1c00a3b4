# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether Ansible can work on a host at all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._core.findings import Finding, Status, passed, problem
from ....module_utils._probes.host.facts import HostFacts
from ..._engine.checks import check, part_of
from ..._engine.inputs import Host
from ..._engine.remote import Unreachable
from ..._inputs.pre_scale.checksums import Probe
from ..._inputs.pre_scale.hosts import Contact
from ..._plan.kubespray.checkout import Kubespray
from ..._plan.kubespray.variables import HostVariables

_REASONS = {
    "timeout": ("the host does not answer", "start the host, open SSH to it, or correct ansible_host"),
    "unreachable": (
        "the host cannot be reached",
        "start the host and its sshd, or correct ansible_host and ansible_port",
    ),
    "host_key": ("the host's key is not trusted", "add the host's key to known_hosts, in place of any old one"),
    "login": ("the login is refused", "put your key on the host, or correct ansible_user"),
    "become": (
        "privilege escalation fails",
        "give ansible_user sudo without a password, or run with --ask-become-pass",
    ),
    "old_python": (
        "the host's Python is too old",
        "point ansible_python_interpreter at one that this ansible-core supports",
    ),
    "no_python": ("the host has no Python", "install python3 on the host, or correct ansible_python_interpreter"),
}


@check(
    "host.access",
    "SSH, privilege escalation and Python work.",
    fix="Make `ansible HOST -b -m ping` work without a prompt from SSH: the address, host key, login, sudo and Python.",
)
def access(host: Host, contact: Contact, probes: Sequence[Probe] | None) -> Iterator[Finding]:
    answer = probes[0].answer if probes else contact.answer
    if isinstance(answer, Unreachable):
        yield why_unreachable(answer, gets_python=contact.gets_python, host=host)
    else:
        yield passed("modules run on the host")


@part_of(access)
def becomes_root(
    facts: HostFacts | None, variables: HostVariables | None, kubespray: Kubespray | None
) -> Iterator[Finding]:
    """A run that only lacks `--become` says nothing of how scale.yml will be started."""
    if not (facts and variables and kubespray) or not facts.facts.get("effective_user_id"):
        return
    if variables.ansible_become_user not in ("", "root") or not variables.ansible_become:
        message = "modules do not run as root, even with --become, and scale.yml needs root"
        fix = "remove ansible_become_user or `ansible_become: false` from the host's variables"
        yield problem(Status.FAIL, "become", message, fix=fix)


def why_unreachable(lost: Unreachable, *, gets_python: bool, host: str) -> Finding:
    if lost.cause == "no_python" and gets_python:
        message = "the host has no Python; kubespray will install it, but the host's own checks had to be skipped"
        fix = "to have them run: install python3, as `scale.yml --tags bootstrap_os` does, and check again"
        return problem(Status.WARN, lost.cause, message, fix=fix, root="the host has no Python yet")
    if lost.cause == "internal_error":
        root = "the host's answer could not be had"
        fix = "run again, with fewer --forks if the controller is short of memory; if it recurs, report this defect"
        return problem(Status.UNKNOWN, lost.cause, f"{root}: {lost.message}", fix=fix, root=root)
    root, fix = _REASONS.get(
        lost.cause, ("a module cannot run on the host", f"`ansible {host} -b -m ping -vvv` shows more")
    )
    return problem(Status.FAIL, lost.cause, f"{root}: {lost.message}", fix=fix, root=root)
