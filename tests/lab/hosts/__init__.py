"""The host lab: real hosts with systemd, sshd, containerd and kubelet, in namespaces. See docs/lab.md.

A lab is named by `--lab`, else by SCALEGUARD_LAB, else after what builds it. Labs run side by side, and many processes
can use one lab at once, with up to 240 workers. `up()` keeps a lab that is running, and rebuilds one whose processes
are gone. `attach()` finds one that is up. `Lab` and `Host` have a method for each command. `lab.kubeconfig` works only
inside the lab's network; `ssh -F` with the ssh_config that `status` names reaches a host from outside.

Each of these faults affects one host or one inventory, so tests that share a lab do not disturb each other:

- Packets lost or refused: `host.block_outgoing(6443)`, `host.block_incoming(22, verdict="reject")`, `host.filter("udp
  dport 4789 drop", "input")`, and `host.unblock()`.
- A file missing: `dl_k8s_io_url` set to `lab.mirror.files_without("kubelet") + "/k8s"`.
- An image missing: `kube_image_repo` set to `lab.mirror.registry_without("kube-proxy")`. A DaemonSet that exists
  already keeps its own image.
- An expired token: `lab.expired_token()`.
- A part not installed: `lab.prepare(host, without=[Part.CNI_CONFIG])`.
- containerd 1.7: the variables of `inventory.containerd_variables(lab.mirror, 1)`.
- An older kubelet: `lab.prepare(host, version="1.33.4")`. A newer one needs a lab of its own, `up("skew",
  version="1.33.4")`, as conda-forge has nothing after 1.34.3.

An outage affects the whole cluster, and needs three control planes: `with outages.during(lab, Outage.FIRST_HOST)`.

A molecule scenario inherits extensions/molecule/config.yml, which brings the lab up and boots a fresh host for each
platform. It leaves the lab up, so finish with `lab down` after running molecule directly. A scenario is a converge.yml,
its tests/, and:

    platforms:
      - {name: cp1, groups: [kube_control_plane]}  # the lab's own, neither booted nor removed
      - {name: my-worker, groups: [kube_node]}     # a name that no other scenario uses

Verifiers get testinfra's `host` and the fixtures `lab` and `fresh_host`. Molecule's own playbooks run outside the lab's
network; use `lab.playbook` where the controller must reach the API server or the mirror.
"""

from tests.lab.hosts import mirror
from tests.lab.hosts.host import Host
from tests.lab.hosts.host_image import SUDO_USER
from tests.lab.hosts.kubeadm import Part
from tests.lab.hosts.lab import Lab, Shape
from tests.lab.hosts.lifecycle import attach, down, kubespray_lab, up
from tests.lab.hosts.outages import Outage
from tests.lab.process import LabError, Result, wait_until

__all__ = [
    "SUDO_USER",
    "Host",
    "Lab",
    "LabError",
    "Outage",
    "Part",
    "Result",
    "Shape",
    "attach",
    "down",
    "kubespray_lab",
    "mirror",
    "up",
    "wait_until",
]
