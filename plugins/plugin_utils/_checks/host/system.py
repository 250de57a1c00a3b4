# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a host's operating system can carry a node.

The rules are those of kubespray's roles kubernetes/preinstall and kubernetes/node. What only an assertion of theirs
demands is a warning under `ignore_assert_errors`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem
from ....module_utils._core.versions import find_version
from ....module_utils._probes.host.facts import HostFacts
from ....module_utils._probes.host.system import ModuleState, System
from ..._engine.checks import check, part_of
from ..._inputs.pre_scale.further import FurtherModules
from ..._inputs.pre_scale.tags import LeftOut
from ..._plan.needs import KernelModule, Needs, SystemNeeds


@check(
    "host.system",
    "systemd, a supported distribution, enough memory, and the kernel modules that will be needed.",
    fix="Use a supported image that boots with systemd, add memory, or install a newer kernel or its extra modules. "
    "Remove a rule in /etc/modprobe.d that disables a module.",
)
def system(needs: Needs, host: System, facts: HostFacts, left_out: LeftOut | None = None) -> Iterator[Finding]:
    asked = replace(needs.system, asserted=False) if left_out and left_out.assertions else needs.system
    return or_else(
        passed("the init system, distribution, memory and kernel modules will do"),
        _asserted(asked, host, str(facts.facts.get("distribution", ""))),
        _modules(needs.system, host),
    )


@part_of(system)
def further_modules(host: FurtherModules) -> Iterator[Finding]:
    modules = tuple(KernelModule(name, "a task of scale.yml", loaded_by_kubespray=True) for name in host.modules)
    return _modules(SystemNeeds(modules=modules), host)


def _asserted(needs: SystemNeeds, host: System, distribution: str) -> Iterator[Finding]:
    status = Status.FAIL if needs.asserted else Status.WARN
    if host.init != "systemd":
        message = f"the init system is {host.init or 'not known'}; expected systemd, which is to run the kubelet"
        yield problem(status, "no_systemd", message, fix="use an image that boots with systemd")
    if not host.has_kernel_log:
        message = "the host has no /dev/kmsg, as in a container, and the kubelet exits at start without it"
        yield problem(
            Status.FAIL, "no_kmsg", message, fix="pass /dev/kmsg into the container, or link it to /dev/console"
        )
    if needs.distributions and distribution not in needs.distributions:
        message = f"the distribution is {distribution}, which is not in kubespray's supported_os_distributions"
        fix = "use a supported distribution, or set allow_unsupported_distribution_setup: true"
        yield problem(status, "distribution", message, fix=fix, subject=distribution)
    if host.memory_mb < needs.memory_mb:
        message = f"the host has {host.memory_mb} MB of memory; kubespray asks for {needs.memory_mb} MB"
        yield problem(status, "memory", message, fix="add memory, or lower minimal_node_memory_mb")
    for feature, oldest in needs.kernels.items():
        found, wanted = find_version(host.kernel), find_version(oldest)
        if found and wanted and found < wanted:
            message = f"the kernel is {host.kernel}; kubespray asks for {oldest} or later for {feature}"
            yield problem(status, "old_kernel", message, fix=f"boot a kernel of {oldest} or later", subject=feature)


def _modules(needs: SystemNeeds, host: System) -> Iterator[Finding]:
    lacking: dict[tuple[str, ModuleState], list[KernelModule]] = defaultdict(list)
    for module in needs.modules:
        state = host.modules[module.name]
        if module.only_if_it_exists and state is not ModuleState.DISABLED:
            continue
        if state is not ModuleState.PRESENT and (state is not ModuleState.UNLISTED or module.loaded_by_kubespray):
            lacking[module.wanted_by, state].append(module)
    for (wanted_by, state), modules in lacking.items():
        status = Status.FAIL if modules[0].loaded_by_kubespray else Status.WARN
        yield lacking_module(status, ", ".join(module.name for module in modules), state, host, wanted_by)


def lacking_module(status: Status, names: str, state: ModuleState, host: System, wanted_by: str) -> Finding:
    if state in (ModuleState.DISABLED, ModuleState.IGNORED):
        cause, seen = "module_disabled", f"an `install` rule of modprobe disables {names}"
        fix = "remove the rule from /etc/modprobe.d"
    else:
        lacks = "has no module" if state is ModuleState.ABSENT else "has no list in /lib/modules for modprobe to find"
        cause, seen = "module_absent", f"kernel {host.kernel} {lacks} {names}"
        fix = "install the kernel's extra modules or boot a generic kernel; after a kernel upgrade, reboot"
    return problem(status, cause, f"{seen}, needed for {wanted_by}", fix=fix, subject=names)
