# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the tokens of an autoscaler's machines are valid."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.findings import Finding, Status, passed, problem, skipped
from ....module_utils._kube.watch.model import (
    KUBEADM_CONFIG,
    MACHINE,
    MACHINE_POOL,
    Carrier,
    Ref,
    Validity,
    Watch,
    resource,
)
from ..._engine.checks import check
from ._wording import not_seen, unread

_RENEW = (
    "the kubeadm bootstrap controller should renew it: see that the Cluster is not paused, and read "
    "`kubectl -n capi-kubeadm-bootstrap-system logs deploy/capi-kubeadm-bootstrap-controller-manager`; "
    "then replace the machines that were started with it"
)
_BAD_TOKENS = {
    Validity.REFUSED: ("has expired or was deleted: the API server refuses it", _RENEW),
    Validity.MALFORMED: (
        "is not 6 characters, a dot and 16 characters",
        "remove the token from the KubeadmConfig and its template, so that the bootstrap controller makes one",
    ),
    Validity.UNSIGNED: (
        "has no valid signature in kube-public/cluster-info, so kubeadm will not trust the cluster",
        "give the token the usage signing, and see that kube-controller-manager runs bootstrapsigner",
    ),
}
_UNJUDGED = {
    Validity.OTHER_PROVIDER: "is not bootstrapped by a KubeadmConfig",
    Validity.NO_TOKEN: "has no token in its KubeadmConfig",
    Validity.OTHER_CLUSTER: "joins the cluster {cluster}; look for {token} in `kubeadm token list` there",
}


@check(
    "join.token",
    "The bootstrap token that a waiting Machine or a MachinePool carries is valid.",
    fix="See that the Cluster is not paused, and that the kubeadm bootstrap controller and bootstrapsigner run. Then "
    "replace the machines that were started with the token.",
)
def token(watch: Watch) -> Iterator[Finding]:
    yield from map(_carried, watch.carriers)
    for kind in (MACHINE, MACHINE_POOL):
        if not watch.has_read(resource(kind)):
            yield not_seen(watch, resource(kind))
        elif not any(each.ref.kind == kind for each in watch.carriers):
            yield skipped("none_waiting", f"no {kind.name} needs a token", subject=resource(kind))


def _carried(carrier: Carrier) -> Finding:
    ref, validity = carrier.ref, carrier.validity
    if carrier.failure:
        return unread(f"the token of {ref}", carrier.failure)
    if validity is Validity.VALID:
        return passed(f"the API server accepts token {carrier.token_id}", subject=str(ref))
    if validity in _UNJUDGED:
        why = _UNJUDGED[validity].format(cluster=carrier.cluster, token=carrier.token_id)
        return skipped(validity.value, f"{ref} {why}", subject=str(ref))
    state, fix = _BAD_TOKENS[validity]
    which = f"token {carrier.token_id}" if carrier.token_id else "the token"
    message = f"{which} of {ref}, in {Ref(KUBEADM_CONFIG, carrier.config)}, {state}"
    return problem(
        Status.FAIL if carrier.waiting else Status.WARN,
        validity.value,
        message if carrier.waiting else f"{message}; its next scale-up will fail",
        fix=fix,
        subject=str(ref),
        kind=ref.kind.name,
        name=carrier.owner,
    )
