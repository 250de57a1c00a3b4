# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""One pass of the watcher: the cluster and Prometheus are read side by side, and no worker is contacted."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

from ....module_utils._checks.cluster import health
from ....module_utils._core.findings import Finding
from ....module_utils._kube.api import Failure
from ....module_utils._kube.watch.model import NODES, Watch, WatchQuestion
from ....module_utils._kube.watch.reading import PATIENCE, read_watch
from ..._alerts.model import Server
from ..._alerts.prometheus import REQUESTS, parse_address, read_server
from ..._checks.alert import series
from ..._checks.groups import no_node_name
from ..._checks.join import missing, stuck
from ..._checks.join_causes import churn, controller, token
from ..._engine.faults import attempt, blocked_by
from ..._engine.remote import Call, Unreachable
from ..._report.model import Outcome
from ..run import Run

_OF_THE_CLUSTER = (missing, stuck, token, churn, controller)
CHECKS = tuple(each.declared.id for each in (health, *_OF_THE_CLUSTER, series))


@dataclass(frozen=True)
class Sweep:
    outcome: Outcome
    watch: Watch | None


def sweep(run: Run) -> Sweep:
    settings, audit = run.settings(), attempt(partial(_ask_prometheus, run))
    watch = run.cluster.ask("watch_info", read_watch, WatchQuestion(), Watch, seconds=PATIENCE * settings.probe_timeout)
    findings, about = health(run.cluster.via, run.cluster.failures), run.about_kubespray()
    absent: tuple[str, ...] = ()
    if watch is None:
        findings += [each.declared.blocked(findings[0]) for each in _OF_THE_CLUSTER]
    else:
        expected = tuple(dict.fromkeys((*run.inventory.group("kube_control_plane"), *run.inventory.group("kube_node"))))
        absent, grace = _without_node(run, expected, watch), settings.join_grace
        unnamed = {host: why for host in absent if (why := run.why_name_is_in_doubt(host))}
        findings += [replace(missing.declared.own(no_node_name(why)), hosts=(host,)) for host, why in unnamed.items()]
        findings += missing(
            watch, grace, len(expected) - len(unnamed), [host for host in absent if host not in unnamed]
        )
        findings += [*stuck(watch, grace), *token(watch)]
        findings += [*churn(watch, grace), *controller(watch, grace)]
        about["cluster"] = {"version": watch.version, "via": run.cluster.via}
    names = watch.nodes if watch else ()
    return Sweep(Outcome(absent, (*findings, *_audited(audit)), about, by_subject=True, names=names), watch)


def _audited(audit: Call[Server | Failure] | Finding | None) -> list[Finding]:
    if isinstance(audit, Finding):
        return blocked_by(audit, [series.declared])
    server = audit.answer() if audit else None
    return series(Failure(server.cause, f"Prometheus: {server.message}") if isinstance(server, Unreachable) else server)


def _ask_prometheus(run: Run) -> Call[Server | Failure] | None:
    settings = run.settings()
    if not settings.prometheus_url or series.declared.id in settings.skip:
        return None
    address, timeout = parse_address(settings.prometheus_url), settings.probe_timeout
    return run.remote.here(lambda: read_server(address, timeout), seconds=REQUESTS * timeout)


def _without_node(run: Run, expected: tuple[str, ...], watch: Watch) -> tuple[str, ...]:
    """A host's variables are worked out only if no Node has its name, which in a large inventory is rare."""
    if not watch.has_read(NODES):
        return ()
    nodes = frozenset(watch.nodes)
    return tuple(host for host in expected if host.lower() not in nodes and run.node_name(host) not in nodes)
