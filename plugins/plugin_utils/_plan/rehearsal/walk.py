# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Rehearses a playbook: follows its tasks on the controller with each host's variables and facts, and runs none.

What a module would register is unknown, and so is what is computed from it. A task under an unknown condition may run,
and what it sets becomes unknown. `failed_when` excuses any failure of its module. A module of another collection is
taken to set facts only if its name ends in `_facts`.

In remove-node.yml, a host with `reset_nodes: false` is walked with its cached facts alone, as kubespray gathers none
for it.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ....module_utils._core.errors import InputError, located
from ....module_utils._probes.host.facts import HostFacts
from ..._ansible.controller import roles_path
from ..._ansible.inventory import Inventory
from ..._ansible.jinja_plugins import keep_quiet
from ..._ansible.playbook import Playbook
from ..._ansible.templates import is_template
from .checkout_files import CheckoutFiles
from .context import Context, listed
from .hosts import CONTROLLER_NAMES, Hosts
from .model import Failure, Place, Rehearsal, Runs
from .play import PlayWalker
from .record import Record
from .templates import value_of
from .values import BAD_FILE, Fault, gap_in


class _CannotGoOnError(Exception):
    """Its message says why."""


class _BadPlaybookError(Exception):
    def __init__(self, message: str, place: Place) -> None:
        super().__init__(message)
        self.place = place


def rehearse(
    inventory: Inventory, playbook: Playbook, path: Path, facts: Mapping[str, HostFacts], seconds: float
) -> Rehearsal:
    """For those hosts in the limit that have `facts`. It changes the inventory, so it needs a process of its own."""
    keep_quiet()
    hosts = Hosts(inventory, playbook, facts)
    files, records = CheckoutFiles(path.parent, playbook, roles_path()), {host: Record(host) for host in hosts.walked}
    deadline, last, stopped = time.monotonic() + seconds, files.shown(path), ""

    def at(place: Place) -> None:
        nonlocal last
        last = str(place)
        hosts.memory.reads[0].clear()
        if time.monotonic() > deadline:
            raise _CannotGoOnError("it ran out of time")

    try:
        for play, context in _plays(files, path, Context((path.parent,))):
            last = str(files.place(play, "", ""))
            named = _members(play, context, hosts)
            for controller in set(named).intersection(CONTROLLER_NAMES).difference(hosts.walked):
                hosts[controller].may_have_any = True
                hosts.changed()
            members = [host for host in named if host in hosts.in_limit]
            if not hosts.walked.isdisjoint(members):
                PlayWalker(hosts, records, files, at).walk(play, context, members)
    except _BadPlaybookError as error:
        stopped = f"at {last}, as {error}"
        fault = Fault(BAD_FILE, f"cannot be loaded: {error}")
        records[min(records)].fail(Failure(error.place, fault, Runs.CERTAINLY, once=True))
    except (_CannotGoOnError, InputError) as error:
        stopped = f"at {last}, as {error}"
    except Exception as error:  # noqa: BLE001 - what was found so far stands
        stopped = f"at {last}, as it failed with {located(error)}"
    return Rehearsal({host: record.result() for host, record in records.items()}, path.name, stopped)


def _plays(files: CheckoutFiles, path: Path, around: Context) -> Iterator[tuple[Mapping[str, Any], Context]]:
    try:
        entries = listed(files.read(path))
    except InputError as error:
        raise _BadPlaybookError(str(error), Place(files.shown(path), 1, path.name, "import_playbook")) from None
    for entry in entries:
        imported = next((value for key, value in entry.items() if key.rpartition(".")[2] == "import_playbook"), None)
        if imported is None:
            own = Context((path.parent,), around.conditions, around.tags).in_file(path).inside(entry)
            yield entry, own.inside({"vars": around.variables})
        elif is_template(imported) or not (path.parent / imported).is_file():
            raise _CannotGoOnError(f"the playbook that {files.place(entry, '', '')} imports was not found")
        else:
            yield from _plays(files, path.parent / imported, around.inside(entry))


def _members(play: Mapping[str, Any], context: Context, hosts: Hosts) -> list[str]:
    scope = hosts[min(hosts.walked)].scope({}, (), context.variables, ())
    patterns = value_of(play.get("hosts"), scope)
    if gap_in(patterns):
        raise _CannotGoOnError("the hosts of that play are not known")
    return hosts.inventory.matching(patterns)
