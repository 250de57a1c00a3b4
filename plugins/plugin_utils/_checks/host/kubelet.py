# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the kubelet would start with the flags and the configuration that kubespray gives it.

The flags and gates come from a table that `make kubelet-options` makes from the real programs. A configuration key that
the kubelet does not know is no finding, as the kubelet only logs it.
"""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem
from ....module_utils._core.quantities import quantity, threshold
from ....module_utils._core.tables import at
from ....module_utils._core.versions import Version
from ....module_utils._probes.host.platform import Platform
from ....module_utils._probes.host.system import System
from ..._engine.checks import check
from ..._inputs.pre_scale.host_state import Volumes
from ..._plan.kubelet import CONFIGURATION, STRAY, Kubelet, options_near
from ..._plan.needs import MIB, Needs, Use

_EXITS = "the kubelet exits at start"
_GATE_VARIABLES = "kubelet_feature_gates or kube_feature_gates"
# As Go reads a flag's value. YAML's own words for these have become True and False.
_TRUTH = dict.fromkeys(("1", "t", "true"), True) | dict.fromkeys(("0", "f", "false"), False)
_SIGNALS = {"memory": "memory.available", "ephemeral-storage": "nodefs.available"}
_ALL_SIGNALS = (
    *(f"{name}.available" for name in ("memory", "allocatableMemory", "pid", "nodefs", "imagefs", "containerfs")),
    *(f"{name}.inodesFree" for name in ("nodefs", "imagefs", "containerfs")),
)
_OWN_NAMESPACES = ("kubernetes.io", "k8s.io")
_OPEN_NAMESPACES = ("kubelet.kubernetes.io", "node.kubernetes.io")
_OPEN_LABELS = (
    *(f"kubernetes.io/{name}" for name in ("hostname", "arch", "os")),
    *(f"beta.kubernetes.io/{name}" for name in ("arch", "os", "instance-type")),
    *(f"{place}.kubernetes.io/{name}" for place in ("topology", "failure-domain.beta") for name in ("region", "zone")),
)


@check(
    "host.kubelet",
    "This kubelet version accepts its flags, feature gates and configuration, and the reservations fit the host.",
    fix="Correct `kubelet_custom_flags`, `kubelet_feature_gates`, `kubelet_config_extra_args` or the reservation that "
    "is named.",
)
def kubelet(given: Kubelet, needs: Needs, host: System, volumes: Volumes, platform: Platform) -> Iterator[Finding]:
    disk = next(volumes[each.path].size for each in needs.directories if each.use is Use.KUBELET)
    capacity = {"cpu": host.cpus, "memory": host.memory_mb * MIB, "ephemeral-storage": disk}
    return or_else(
        passed("the kubelet's flags, feature gates and reservations will do"),
        _syntax(given),
        _options(given),
        _labels(given),
        _thresholds(given),
        _conflicts(given, platform),
        *(_reserved(given, resource, total) for resource, total in capacity.items()),
    )


def _syntax(given: Kubelet) -> Iterator[Finding]:
    if STRAY in given.flags:
        message = f"the kubelet's command line will have a word that is no flag, so {_EXITS}"
        fix = "write kubelet_custom_flags as a list, with two dashes before each flag"
        yield problem(Status.FAIL, "malformed", message, fix=fix, subject="kubelet_custom_flags")
    if given.bad_line:
        message = f"{CONFIGURATION} will not be valid YAML (line {given.bad_line}), so {_EXITS}"
        fix = f"correct the variable of that line; an entry of {_GATE_VARIABLES} has the form Name=true"
        yield problem(Status.FAIL, "malformed", message, fix=fix, subject=CONFIGURATION)
    elif not isinstance(given.configuration.get("featureGates") or {}, dict):
        message, fix = f"the feature gates lack a value, so {_EXITS}", f"write each of {_GATE_VARIABLES} as Name=true"
        yield problem(Status.FAIL, "malformed", message, fix=fix, subject="featureGates")


def _options(given: Kubelet) -> Iterator[Finding]:
    if given.version is None:
        return
    known = options_near(given.version.minor)
    is_covered = known.minor == given.version.minor
    status = Status.FAIL if is_covered else Status.WARN
    effect = f"so {_EXITS}" if is_covered else f"and {given.version} may be the same; then {_EXITS}"

    def refused(cause: str, name: str, seen: str, variables: str, among: frozenset[str]) -> Finding:
        near = "".join(f"; did you mean {each}?" for each in get_close_matches(name, among, n=1, cutoff=0.9))
        message = f"kubelet 1.{known.minor} {seen}, {effect}"
        return problem(status, cause, message, fix=f"remove {name} from {variables}{near}", subject=name)

    for name in (name for name in given.flags if name not in known.flags and name != STRAY):
        yield refused("unknown_flag", name, f"has no flag --{name}", "kubelet_custom_flags", known.flags)
    for name, text in given.gates.items():
        value = _TRUTH.get(text.lower())
        if name not in known.gates:
            yield refused("unknown_gate", name, f"has no feature gate {name}", _GATE_VARIABLES, known.gates)
        elif value is None:
            message, fix = f"the gate {name} is neither true nor false, so {_EXITS}", f"correct {_GATE_VARIABLES}"
            yield problem(Status.FAIL, "bad_value", message, fix=fix, subject=name)
        elif name in (known.always_off if value else known.always_on):
            seen = f"has the gate {name} locked to {str(not value).lower()}"
            yield refused("locked_gate", name, seen, _GATE_VARIABLES, frozenset())


def _labels(given: Kubelet) -> Iterator[Finding]:
    def is_in(label: str, namespaces: tuple[str, ...]) -> bool:
        return f".{label.rpartition('/')[0]}".endswith(tuple(f".{each}" for each in namespaces))

    for label in given.pairs("", "node-labels"):
        if is_in(label, _OWN_NAMESPACES) and not is_in(label, _OPEN_NAMESPACES) and label not in _OPEN_LABELS:
            message = f"a kubelet may not give itself the label {label}, so {_EXITS}"
            fix = "move it from --node-labels in kubelet_custom_flags to node_labels"
            yield problem(Status.FAIL, "reserved_label", message, fix=fix, subject=label)


def _conflicts(given: Kubelet, platform: Platform) -> Iterator[Finding]:
    def conflict(key: str, seen: str, fix: str) -> Finding:
        return problem(Status.FAIL, "conflict", f"{seen}, so {_EXITS}", fix=fix, subject=key)

    configuration = given.configuration
    has_swap = (
        given.version and given.version >= Version(1, 30) and _TRUTH.get(given.gates.get("NodeSwap", "1").lower())
    )
    if has_swap and platform.cgroup_version == 1 and at(configuration, "memorySwap", "swapBehavior") == "LimitedSwap":
        fix = "set kubelet_swap_behavior: NoSwap, or boot the host with cgroup v2"
        yield conflict("swapBehavior", "LimitedSwap needs cgroup v2, and the host has v1", fix)
    low, high = (
        given.flags.get(f"image-gc-{end}-threshold", configuration.get(f"imageGC{end.title()}ThresholdPercent", usual))
        for end, usual in (("low", 80), ("high", 85))
    )
    if str(low).isdecimal() and str(high).isdecimal() and int(low) >= int(high):
        seen = f"the low threshold for removing images, {low}, is not below the high one, {high}"
        yield conflict("imageGCLowThresholdPercent", seen, "lower kubelet_image_gc_low_threshold")
    flag = given.flags.get("enforce-node-allocatable")
    enforced = configuration.get("enforceNodeAllocatable") or () if flag is None else flag.split(",")
    for scope in ("kube", "system"):
        has_cgroup = given.flags.get(f"{scope}-reserved-cgroup") or configuration.get(f"{scope}ReservedCgroup")
        if f"{scope}-reserved" in enforced and not has_cgroup:
            fix = f"set {scope}_reserved: true, or take {scope}-reserved out of kubelet_enforce_node_allocatable"
            yield conflict(f"{scope}ReservedCgroup", f"{scope}-reserved is to be enforced, and has no cgroup", fix)


def _thresholds(given: Kubelet) -> Iterator[Finding]:
    for signal, text in given.eviction.items():
        if signal not in _ALL_SIGNALS or (amount := threshold(text, 1)) is None or amount < 0:
            message = f"eviction_hard has {signal}: {text}; expected a signal and a share or size, so {_EXITS}"
            fix = "write it like memory.available: 100Mi, or nodefs.available: 10%"
            yield problem(Status.FAIL, "bad_value", message, fix=fix, subject=signal)


def _reserved(given: Kubelet, resource: str, total: float) -> Iterator[Finding]:
    texts = {
        f"{scope}_{resource.replace('-', '_')}_reserved": text
        for scope in ("kube", "system")
        if (text := given.pairs(f"{scope}Reserved", f"{scope}-reserved").get(resource))
    }
    amounts = {name: quantity(text) for name, text in texts.items()}
    for name in (name for name, amount in amounts.items() if amount is None or amount < 0):
        message = f"{name} is {texts[name]}, which is no quantity such as 500m, 256Mi or 1G, so {_EXITS}"
        yield problem(Status.FAIL, "bad_value", message, fix=f"correct {name}", subject=name)
    if text := given.eviction.get(_SIGNALS.get(resource, "")):
        name = f"{_SIGNALS[resource]} in eviction_hard"
        texts[name], amounts[name] = text, threshold(text, total)
    is_replaced = resource == "cpu" and (
        given.configuration.get("reservedSystemCPUs") or "reserved-cpus" in given.flags
    )
    if total and not is_replaced and sum(amount or 0 for amount in amounts.values()) > total:
        has = f"{total:.0f} CPUs" if resource == "cpu" else f"{total // MIB:.0f} MiB"
        parts = ", ".join(f"{name} {text}" for name, text in texts.items())
        message = f"more {resource} is reserved than the host's {has} ({parts}), so {_EXITS}"
        fix = f"lower {max(amounts, key=lambda name: amounts[name] or 0)} for this host"
        yield problem(Status.FAIL, "over_reserved", message, fix=fix, subject=resource)
