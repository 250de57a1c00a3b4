# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a new host, and what is already on it, suits the versions that it will get."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Iterator

from .._core.findings import Finding, Status, check, passed, problem, skipped
from .._core.versions import Version, find_version
from .._probes.host.platform import RUNTIME_PROGRAMS
from .version import no_version

if TYPE_CHECKING:
    from .._core.pins import Pins
    from .._probes.host.platform import Platform

_IGNORE = "add SystemVerification to kubeadm_ignore_preflight_errors"


def as_it_will_be(pins: Pins, host: Platform) -> Pins:
    """The pins, with what is installed in place of those that nothing will install."""
    if not pins.installs_kubernetes and not pins.kube_version:
        pins = replace(pins, kube_version=host.programs.get("kubelet", ""))
    if not pins.installs_runtime:
        found = next((name for name, program in RUNTIME_PROGRAMS.items() if program in host.programs), "")
        runtime = pins.runtime or found
        pins = replace(pins, runtime=runtime, runtime_version=host.programs.get(RUNTIME_PROGRAMS.get(runtime, ""), ""))
    return pins


@check(
    "version.installed",
    "What is already on the host, and will not be replaced, fits the pins.",
    fix="Install the kubeadm, kubelet or runtime that suits `kube_version`, or correct that. For a missing runtime, "
    "`deploy_container_engine: true` also does.",
)
def installed(pins: Pins, host: Platform) -> Iterator[Finding]:
    if pins.installs_kubernetes and pins.installs_runtime:
        yield skipped("replaced", "kubespray installs the runtime, kubeadm and the kubelet itself")
    if not pins.installs_kubernetes:
        for name in ("kubeadm", "kubelet"):
            yield _kubernetes_program(name, find_version(pins.kube_version), host)
    if not pins.installs_runtime:
        yield _runtime(pins, host)


def _kubernetes_program(name: str, wanted: Version | None, host: Platform) -> Finding:
    if name not in host.programs:
        return skipped("not_installed", f"{name} is not installed yet", subject=name)
    found = find_version(host.programs[name])
    if found is None:
        return _mute(name)
    if wanted is None or found == wanted:
        return passed(f"{name} {found} is installed", subject=name)
    status, cause = (Status.WARN, "other_patch") if found.series == wanted.series else (Status.FAIL, "other_minor")
    message = f"{name} {found} is installed; expected {wanted}"
    return problem(status, cause, message, fix=f"install {name} {wanted}, or correct kube_version", subject=name)


def _runtime(pins: Pins, host: Platform) -> Finding:
    program = RUNTIME_PROGRAMS.get(pins.runtime, "")
    if program in host.programs:
        found, wanted = find_version(host.programs[program]), find_version(pins.kube_version)
        if found is None:
            return _mute(program)
        if pins.runtime == "crio" and wanted and found.series != wanted.series:
            message = f"CRI-O {found} is installed, and is made for Kubernetes {found.major}.{found.minor}"
            fix = f"install CRI-O {wanted.major}.{wanted.minor}"
            return problem(Status.WARN, "other_minor", message, fix=fix, subject=program)
        return passed(f"{program} {found} is installed", subject=program)
    if not pins.installs_kubernetes:
        return skipped("not_installed", "no container runtime is installed yet", subject="runtime")
    message = f"{program} is not installed, and deploy_container_engine is false"
    fix = f"install {pins.runtime}, or set deploy_container_engine: true"
    return problem(Status.FAIL, "missing", message, fix=fix, subject=program)


def _mute(program: str) -> Finding:
    message = f"{program} is installed, but does not tell its version"
    return problem(Status.UNKNOWN, "no_version", message, fix=f"reinstall {program}", subject=program)


@check(
    "version.platform",
    "The cgroup version, kernel, glibc and containerd suit that Kubernetes version.",
    fix="Boot with cgroup v2 or a newer kernel, or raise `containerd_version`. For an old glibc, set "
    "`containerd_static_binary: true`.",
)
def platform(pins: Pins, host: Platform) -> Iterator[Finding]:
    kubernetes = find_version(pins.kube_version)
    if kubernetes is None:
        yield no_version()
        return
    verified = not {"systemverification", "all"} & {each.lower() for each in pins.ignored_preflight_errors}
    yield _cgroups(kubernetes, pins, host, verified=verified)
    yield _kernel(kubernetes, host, verified=verified)
    containerd = find_version(pins.runtime_version) if pins.runtime == "containerd" else None
    if containerd:
        yield _containerd(kubernetes, containerd)
    if containerd and pins.installs_runtime and not pins.runtime_static:
        yield _glibc(containerd, host)


def _cgroups(kubernetes: Version, pins: Pins, host: Platform, *, verified: bool) -> Finding:
    if not host.cgroup_version:
        message = "neither cgroup v2 nor the memory controller of cgroup v1 is mounted at /sys/fs/cgroup"
        fix = "boot the host with systemd.unified_cgroup_hierarchy=1"
        return problem(Status.FAIL, "no_cgroups", message, fix=fix, subject="cgroups")
    if missing := host.missing_controllers:
        # The kubelet needs these itself, whatever kubeadm is told to ignore.
        vital = {"cpu", "memory"} if host.cgroup_version == 2 else {"cpu", "cpuset", "memory"}
        status = Status.FAIL if verified or vital.intersection(missing) else Status.WARN
        message = f"cgroup v{host.cgroup_version} lacks the controller {', '.join(missing)}, which Kubernetes requires"
        fix = f"boot with cgroup_enable={missing[0]} and without cgroup_disable; in a container, delegate it"
        return problem(status, "no_controller", message, fix=fix, subject="cgroups")
    lacking = ["set kubelet_fail_cgroup_v1: false"] * pins.fail_cgroup_v1 + [_IGNORE] * verified
    if host.cgroup_version == 1 and kubernetes >= Version(1, 35) and lacking:
        message = f"the host uses cgroup v1, which Kubernetes {kubernetes} refuses"
        fix = f"boot the host with systemd.unified_cgroup_hierarchy=1; or {' and '.join(lacking)}"
        return problem(Status.FAIL, "cgroup_v1", message, fix=fix, subject="cgroups")
    return passed(f"cgroup v{host.cgroup_version} will be accepted", subject="cgroups")


def _kernel(kubernetes: Version, host: Platform, *, verified: bool) -> Finding:
    """kubeadm 1.32 and 1.33 refuse a kernel before 4.19. Later ones expect 5.4, and only warn."""
    kernel = find_version(host.kernel) or Version(0, 0)
    floor = (
        Version(3, 10)
        if kubernetes < Version(1, 32)
        else Version(4, 19)
        if kubernetes < Version(1, 34)
        else Version(5, 4)
    )
    if kernel >= floor or not verified:
        return passed(f"kernel {host.kernel} will be accepted", subject="kernel")
    status, verb = (Status.FAIL, "requires") if kubernetes < Version(1, 34) else (Status.WARN, "expects")
    message = f"the kernel is {host.kernel}; kubeadm {kubernetes} {verb} {floor.major}.{floor.minor} or later"
    return problem(status, "old_kernel", message, fix=f"upgrade the kernel, or {_IGNORE}", subject="kernel")


def _containerd(kubernetes: Version, containerd: Version) -> Finding:
    def unfit(status: Status, message: str, needed: str) -> Finding:
        fix = f"use containerd {needed} or later (containerd_version)"
        return problem(status, "old_containerd", f"containerd {containerd} {message}", fix=fix, subject="containerd")

    if containerd < Version(1, 6) and kubernetes >= Version(1, 26):
        return unfit(Status.FAIL, f"lacks CRI v1, the only version that kubelet {kubernetes} speaks", "1.6")
    if containerd < Version(2, 0) and kubernetes >= Version(1, 38):
        return unfit(Status.FAIL, f"lacks the CRI call RuntimeConfig, which kubelet {kubernetes} requires", "2.0")
    if containerd < Version(2, 0) and kubernetes >= Version(1, 36):
        return unfit(Status.WARN, f"is not supported with Kubernetes {kubernetes}, and stops working at 1.38", "2.2")
    return passed(f"containerd {containerd} suits Kubernetes {kubernetes}", subject="containerd")


def _glibc(containerd: Version, host: Platform) -> Finding:
    """From 2.0.5, containerd's releases are built on Ubuntu 22.04, and bind symbols of glibc 2.34."""
    if containerd < Version(2, 0, 5) or (find_version(host.glibc) or Version(0, 0)) >= Version(2, 34):
        return passed(f"the C library suits containerd {containerd}", subject="glibc")
    message = f"containerd {containerd} needs glibc 2.34; the host has {host.glibc or 'another C library'}"
    return problem(Status.FAIL, "old_glibc", message, fix="set containerd_static_binary: true", subject="glibc")
