# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The first broken link of a join, as the host itself shows it.

The token is that of the join configuration left in /etc/kubernetes, or else `kubeadm_token`. One that was given only on
kubeadm's command line leaves no trace, and shows as `never_joined`. The kubelet's journal counts from when its settings
were written, so that an earlier life of the host is not quoted.
"""

from __future__ import annotations

from urllib.parse import urlsplit

from ....module_utils._checks.arrival import Clues, misnamed, stopped
from ....module_utils._core.findings import Finding
from ....module_utils._http.proxies import is_loopback
from ....module_utils._kube.arrival.symptoms import Symptom, start_symptom_in
from ....module_utils._probes.host.kubelet import Kubelet
from ..._engine.remote import Unreachable
from ..certificates import is_foreign

NOT_INSTALLED = stopped(
    "kubelet_not_installed",
    "the host has no kubelet service",
    "",
    "run scale.yml for this host; if it did run, it failed before it installed the kubelet",
)
_NEEDS_A_PERSON = frozenset(
    {
        *("kubelet_not_installed", "kubelet_stopped", "never_joined", "token_refused", "other_cluster", "other_name"),
        *("cgroup_driver", "cgroup_v1", "swap", "kubelet_option", "over_reserved", "runtime_configuration"),
    }
)


def host_clues(name: str, kubelet: Kubelet | Unreachable | None, cluster_ca: str) -> Clues:
    """`name` is the expected Node's. With None the host was not asked."""
    if kubelet is None:
        return Clues()
    if isinstance(kubelet, Unreachable):
        return Clues(unseen=kubelet.message)
    if kubelet.unreadable:
        return Clues(unseen=kubelet.unreadable)
    # Until kubeadm has configured it, a kubelet only complains of that.
    journal = kubelet.journal if kubelet.configured else tuple(filter(None, [kubelet.first_fault]))
    return Clues(journal=journal, fault=_fault(name, kubelet, cluster_ca))


def is_hopeless(clues: Clues) -> bool:
    """Whether waiting cannot fix what is wrong."""
    return clues.fault is not None and clues.fault.cause in _NEEDS_A_PERSON


def _fault(name: str, kubelet: Kubelet, cluster_ca: str) -> Finding | None:
    has_failed = not (kubelet.configured or kubelet.joining or kubelet.unit.running)
    if has_failed and (symptom := start_symptom_in([kubelet.first_fault])):
        return stopped(
            symptom.cause, f"the host has not joined, as {symptom.meaning}", "", f"{symptom.fix}; then run again"
        )
    if not kubelet.unit.installed:
        return NOT_INSTALLED
    if kubelet.ca and is_foreign(kubelet.ca, cluster_ca):
        fix = "remove the host from that cluster, reset it (reset.yml, or kubeadm reset), and join it again"
        detail = f"its kubelet.conf trusts another CA, at {kubelet.server}; scale.yml skips the join of such a host"
        return stopped("other_cluster", "the host belongs to another cluster", detail, fix)
    if kubelet.configured and kubelet.certified_as not in ("", name):
        return misnamed(name, kubelet.certified_as)
    if kubelet.configured:
        return _service(kubelet) or _way_in(kubelet)
    if kubelet.joining:
        return _way_in(kubelet) or stopped("joining", "kubeadm is still running on the host", "", "wait for it to end")
    fix = "run scale.yml for this host; if its join has failed, `kubeadm join --v=5` on the host says why"
    return _way_in(kubelet) or stopped("never_joined", "the host has not joined", "its kubelet has no kubeconfig", fix)


def _service(kubelet: Kubelet) -> Finding | None:
    if kubelet.unit.running or kubelet.joining:
        return None
    if not kubelet.unit.crashing:
        return stopped("kubelet_stopped", "the kubelet is not running", "", "on the host: systemctl start kubelet")
    if symptom := _behind(kubelet):
        return stopped(symptom.cause, f"the kubelet keeps exiting, as {symptom.meaning}", "", symptom.fix)
    return stopped("kubelet_crashing", "the kubelet keeps exiting", "", "on the host: journalctl -u kubelet")


def _behind(kubelet: Kubelet) -> Symptom | None:
    """The last start counts. Where that only misses the runtime, the runtime's own reason says more."""
    symptom = start_symptom_in(kubelet.journal)
    return (
        start_symptom_in([*kubelet.journal, kubelet.first_fault])
        if symptom and symptom.cause == "runtime_down"
        else symptom
    )


def _way_in(kubelet: Kubelet) -> Finding | None:
    api_probe = kubelet.api_probe
    if api_probe and api_probe.cause == "path_mtu":
        fix = "give the host's interface an MTU that the path carries; then join again"
        return stopped("path_mtu", "the path to the API server has a smaller MTU than the host", api_probe.detail, fix)
    if api_probe and api_probe.cause:
        # Kubespray's local API proxy is a static pod, so whatever keeps pods from starting closes this way too.
        symptom = start_symptom_in(kubelet.journal) if kubelet.configured else None
        if api_probe.cause == "dns":
            symptom = start_symptom_in([f"lookup {urlsplit(kubelet.server).hostname}"]) or symptom
        if symptom and is_loopback(urlsplit(kubelet.server).hostname or ""):
            root = f"the local API proxy is out of reach, as {symptom.meaning}"
            return stopped(symptom.cause, root, f"{kubelet.server}: {api_probe.detail}", symptom.fix)
        fix = symptom.fix if symptom else "open the way from the host to that address; pre_scale tries each step of it"
        detail = f"{kubelet.server}: {api_probe.detail}" + (f"; {symptom.meaning}" if symptom else "")
        return stopped("api_unreachable", "the host cannot reach the API server", detail, fix)
    if api_probe and api_probe.login_status == 401:
        fix = "remove kubeadm_token from the inventory, or set one from `kubeadm token create`; then join again"
        detail = f"{kubelet.token_id} has expired, was deleted or is mistyped"
        return stopped("token_refused", "the API server refuses the host's bootstrap token", detail, fix)
    return None
