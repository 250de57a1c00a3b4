# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the kernel has the settings that the inventory asks for."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem, skipped
from ....module_utils._core.wording import counted
from ..._engine.checks import check
from ..._inputs.pre_scale.host_state import KernelSettings
from ..._plan.needs import Needs

# By how the paths of their settings start. Kubespray loads these modules only after it has written the settings.
_MODULES = {
    "br_netfilter": ("net/bridge/",),
    "nf_conntrack": ("net/netfilter/nf_conntrack_", "net/nf_conntrack_"),
    "ip_vs": ("net/ipv4/vs/",),
    "sctp": ("net/sctp/",),
}
_SWAPPED = str.maketrans("./", "/.")


@check(
    "host.sysctl",
    "The kernel has each setting in additional_sysctl.",
    fix="Correct or remove the entry of `additional_sysctl`. For a setting of a module, load that module first.",
)
def sysctl(needs: Needs, kernel: KernelSettings) -> Iterator[Finding]:
    wanted = needs.system.sysctls
    if not wanted:
        yield skipped("not_needed", "additional_sysctl is empty")
        return
    paths = {f"{folder}/{name}" for folder, names in kernel.items() for name in names.split()}
    # sysctl passes over a pattern that matches nothing, and over the failure of a name that starts with a minus.
    binding = (name for name in wanted if not name.startswith("-") and set(name).isdisjoint("*?["))
    status = Status.WARN if needs.system.ignores_unknown_sysctls else Status.FAIL
    yield from or_else(
        passed(f"the kernel has the {counted(len(wanted), 'setting')} of additional_sysctl"),
        (_absent(name, status, paths) for name in binding if _path(name) not in paths),
    )


def _path(name: str) -> str:
    """The first separator tells which of dot and slash is one: `net.ipv4.conf.eth0/1.x` is of the interface eth0.1."""
    return name.strip().translate(_SWAPPED) if "." in name.partition("/")[0] else name.strip()


def _absent(name: str, status: Status, paths: Collection[str]) -> Finding:
    effect = "scale.yml stops when it applies it" if status is Status.FAIL else "it will have no effect"
    for module, starts in _MODULES.items():
        if _path(name).startswith(starts) and not any(path.startswith(starts) for path in paths):
            message = f"additional_sysctl has {name}, which needs the module {module}; that is not loaded, so {effect}"
            fix = f"on the host: modprobe {module}, and list it in /etc/modules-load.d; kubespray loads it too late"
            return problem(status, "module_not_loaded", message, fix=fix, subject=name)
    near = "".join(get_close_matches(_path(name), paths, n=1, cutoff=0.9)).translate(_SWAPPED)
    fix = "correct or remove that entry of additional_sysctl" + (f"; did you mean {near}?" if near else "")
    message = f"additional_sysctl has {name}, which this kernel lacks; {effect}"
    return problem(status, "absent", message, fix=fix, subject=name)
