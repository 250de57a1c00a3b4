# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What is known of metrics' names: who exports them, which appear late, and which have been retired."""

from __future__ import annotations

_SOURCES = {
    "operator_node": "karpenter_",
    "cluster_autoscaler_": "cluster_autoscaler_",
    "authentication_": "apiserver_",
    "authorization_": "apiserver_",
}
_COUNTING = ("_total", "_count", "_sum", "_bucket")
_ONLY_IN_TROUBLE = ("scaleguard_join_problem", "kube_certificatesigningrequest_", "operator_node", "authentication_")
_ONLY_IF_SET_UP = "scaleguard_as_new_"
_UNITS = ("_total", "_seconds", "_bytes", "_seconds_total", "_bytes_total")

_TRANSITIONS = 'operator_nodeclaim_status_condition_transitions_total{{type="{}",status="True"}}'
_CLAIMS = {
    **{verb: f"karpenter_nodeclaims_{verb}_total" for verb in ("created", "terminated", "disrupted")},
    **{verb: _TRANSITIONS.format(verb.title()) for verb in ("launched", "registered", "initialized", "drifted")},
}
# Karpenter renamed its metrics in 0.32 and again in 1.0. Each old name leads straight to today's.
RETIRED = {
    **{f"karpenter_{noun}_{verb}": new for noun in ("machines", "nodeclaims") for verb, new in _CLAIMS.items()},
    **{f"karpenter_nodes_{verb}": f"karpenter_nodes_{verb}_total" for verb in ("created", "terminated")},
    **{
        f"karpenter_{noun}_{what}": f"karpenter_nodepools_{what}"
        for noun in ("provisioners", "nodepool")
        for what in ("usage", "limit")
    },
    **{
        f"karpenter_{what}_time_seconds{part}": f"karpenter_{what}_duration_seconds{part}"
        for what in ("nodes_termination", "pods_startup")
        for part in ("", "_count", "_sum")
    },
    "karpenter_provisioner_scheduling_queue_depth": "karpenter_scheduler_queue_depth",
    "karpenter_disruption_eligible_nodes": "karpenter_voluntary_disruption_eligible_nodes",
    "karpenter_disruption_actions_performed_total": "karpenter_voluntary_disruption_decisions_total",
    "karpenter_deprovisioning_actions_performed": "karpenter_voluntary_disruption_decisions_total",
}
# Versions in use still export these, so their absence means nothing unless the source is scraped.
RETIRING = {
    "cluster_autoscaler_old_unregistered_nodes_removed_count": (
        'cluster_autoscaler_nodes_deleted_total{reason="old_unregistered"}'
    ),
}


def source_of(name: str) -> str:
    """How the names of its exporter's other metrics begin."""
    known = (source for prefix, source in _SOURCES.items() if name.startswith(prefix))
    return next(known, "".join(name.partition("_")[:2]))


def appears_late(name: str) -> bool:
    """A counter or histogram with labels is not exported before it has counted."""
    return name.endswith(_COUNTING) or name.startswith((*_ONLY_IN_TROUBLE, _ONLY_IF_SET_UP))


def may_be_empty(gauge: str) -> bool:
    """It has a series for each object, and there may be none. kube-state-metrics declares it even then."""
    return gauge.startswith(("kube_", *_ONLY_IN_TROUBLE, _ONLY_IF_SET_UP))


def with_units(name: str) -> tuple[str, ...]:
    """The commonest renaming."""
    return tuple(name + unit for unit in _UNITS)
