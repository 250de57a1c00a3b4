"""Pins that kubespray cannot use, and a kubespray that cannot run."""

from tests.lab import kubespray
from tests.lab.hosts import inventory
from tests.lab.matrix.case import broken, odd
from tests.lab.matrix.newcomer import Newcomer


@broken("version.pin", "leading_v")
def leading_v(new: Newcomer) -> None:
    """`kube_version` has a leading `v`."""
    new.set(kube_version=f"v{new.lab.cluster.version}")


@broken("version.pin", "unknown_version")
def version_unknown(new: Newcomer) -> None:
    """`kube_version` is a patch release that this kubespray does not know."""
    new.set(kube_version="1.34.99")


@broken("version.pin", "float")
def version_float(new: Newcomer) -> None:
    """`kube_version: 1.34`, which YAML reads as a number."""
    new.set(kube_version=1.34)


@broken("version.pin", "unknown_version")
def disabled_pin_unknown(new: Newcomer) -> None:
    """`helm_version` is unknown, though Helm is switched off."""
    new.set(helm_version="9.9.9")


@broken(
    "kubespray.toolchain",
    "ansible_version",
    alone=True,
    only_with_kubespray="needs the environment of an older release",
)
def old_environment(new: Newcomer) -> None:
    """The virtual environment is still that of kubespray v2.27.1."""
    new.invocation.environment_of = kubespray.export("v2.27.1")


@broken("kubespray.defect", "containerd_engine", only_with_kubespray="the defect is in its template")
def containerd_template(new: Newcomer) -> None:
    """containerd 1.7 with a `containerd_runc_runtime` that has no `engine`, like kubespray's default."""
    new.set(**inventory.containerd_variables(new.lab.mirror, 1))
    options = {"SystemdCgroup": "true", "BinaryName": "{{ bin_dir }}/runc"}
    runtime = {"name": "runc", "type": "io.containerd.runc.v2", "base_runtime_spec": "cri-base.json"}
    new.set(containerd_runc_runtime={**runtime, "options": options})


@odd("version.drift", "differs", host="used", party="used")
def containerd_1(new: Newcomer) -> None:
    """The host gets containerd 1.7, where the cluster has 2."""
    new.set(**inventory.containerd_variables(new.lab.mirror, 1))
