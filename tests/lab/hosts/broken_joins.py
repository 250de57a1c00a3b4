"""The hosts of the scenario post_scale: real joins, each with a fault that touches no other host."""

from __future__ import annotations

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from tests.lab.hosts import Host, Lab, Part, attach, images, kubeadm, mirror
from tests.lab.process import wait_until

_GROUP = "system:bootstrappers:unapproved"
# All that kubeadm grants its own group, but for the automatic approval.
_RIGHTS = (
    ("clusterrolebinding", "--clusterrole=system:node-bootstrapper"),
    ("clusterrolebinding", "--clusterrole=kubeadm:get-nodes"),
    ("rolebinding", "--role=kubeadm:nodes-kubeadm-config"),
    ("rolebinding", "--role=kubeadm:kubelet-config"),
)
_PATIENCE = 120


def prepare(lab: Lab, host: Host, *without: Part) -> None:
    lab.prepare(host, without=without)
    # In a cluster that kubespray built, the kubelet looks for the CA in ssl/, and kube-proxy for the API on localhost.
    host.run("mkdir -p /etc/kubernetes; ln -s pki /etc/kubernetes/ssl")
    proxy = f"/lib/systemd/systemd-socket-proxyd {kubeadm.API_ENDPOINT}"
    host.run(f"systemd-run --unit=api-proxy --socket-property=ListenStream=127.0.0.1:6443 {proxy}")


def healthy(lab: Lab, host: Host, *without: Part) -> None:
    prepare(lab, host, *without)
    lab.join(host, patience=_PATIENCE)


def token_refused(lab: Lab, host: Host) -> None:
    prepare(lab, host)
    lab.join(host, token=lab.expired_token(), patience=3, check=False)


def csr_not_approved(lab: Lab, host: Host) -> None:
    prepare(lab, host)
    bindings = [f"{kind}/{host.name}-{number}" for number, (kind, _role) in enumerate(_RIGHTS)]
    for binding, (_kind, role) in zip(bindings, _RIGHTS, strict=True):
        lab.kubectl("--namespace=kube-system", "create", *binding.split("/"), role, f"--group={_GROUP}")
    token = lab.control_plane.run(f"kubeadm token create --ttl 30m --groups {_GROUP}").stdout.strip()
    lab.join(host, token=token, patience=15, check=False)

    def requests() -> list[str]:
        mine = f'{{.items[?(@.spec.username=="system:bootstrap:{token[:6]}")].metadata.name}}'
        return [f"csr/{name}" for name in lab.kubectl("get", "csr", f"--output=jsonpath={mine}").stdout.split()]

    wait_until(lambda: bool(requests()), "a certificate request", _PATIENCE, 1)
    _tie_to_scenario(lab, [*bindings, *requests(), f"secret/bootstrap-token-{token[:6]}"])


def _tie_to_scenario(lab: Lab, objects: list[str]) -> None:
    """The garbage collector removes them with the healthy Node."""
    owner = lab.host("post-healthy")
    lab.wait_until_ready(owner)
    uid = lab.kubectl("get", "node", owner.name, "--output=jsonpath={.metadata.uid}").stdout
    patch = {"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Node", "name": owner.name, "uid": uid}]}}
    lab.kubectl("--namespace=kube-system", "patch", *objects, "--type=merge", f"--patch={json.dumps(patch)}")


def kubelet_stopped(lab: Lab, host: Host) -> None:
    healthy(lab, host)
    lab.wait_until_ready(host)
    host.run("systemctl stop kubelet")


def no_kube_proxy_image(lab: Lab, host: Host) -> None:
    prepare(lab, host)
    for image in ("pause:3.10.1", f"pod-network:{images.TAG}"):
        host.run(f"ctr --namespace k8s.io images pull --plain-http {mirror.REGISTRY}/{image}")
    host.block_outgoing(5000, verdict="reject")
    lab.join(host, patience=_PATIENCE)


def kubelet_firewalled(lab: Lab, host: Host) -> None:
    host.block_incoming(10250)
    healthy(lab, host)


FAULTS: dict[str, Callable[[Lab, Host], None]] = {
    "post-healthy": healthy,
    "post-stopped": kubelet_stopped,
    "post-csr": csr_not_approved,
    "post-image": no_kube_proxy_image,
    "post-firewall": kubelet_firewalled,
    "post-cni-binary": lambda lab, host: healthy(lab, host, Part.CNI_PLUGINS),
    "post-no-cni": lambda lab, host: healthy(lab, host, Part.CNI_CONFIG),
    "post-spec": healthy,  # its inventory asks for another version, and a label
    "post-token": token_refused,
    "post-never-joined": prepare,
}


def main() -> None:
    lab = attach()
    with ThreadPoolExecutor(len(FAULTS)) as pool:
        for done in [pool.submit(fault, lab, lab.host(name)) for name, fault in FAULTS.items()]:
            done.result()


if __name__ == "__main__":
    main()
