# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether the kernel has the settings that the inventory asks for."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from ....module_utils._core.findings import Finding, Status, or_else, passed, problem, skipped
from ....module_utils._core.wording import counted
from ..._engine.checks import check
from ..._inputs.pre_scale.host_state import KernelSettings, SysctlFile
from ..._plan.needs import Needs
from ..._plan.rehearsal.model import Rendered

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
    "The kernel has each setting in additional_sysctl, of kubespray's own, and of the file that kubespray applies.",
    fix="Correct or remove the entry of `additional_sysctl`. For a setting of a module, load that module first.",
)
def sysctl(
    needs: Needs, kernel: KernelSettings, rendered: Rendered | None, in_file: SysctlFile | None
) -> Iterator[Finding]:
    given = needs.system.sysctls
    wanted = dict.fromkeys(given, frozenset[str]()) | dict(rendered.sysctls if rendered else {})
    if not wanted:
        yield skipped("not_needed", "no setting of the kernel is asked for")
        return
    sources = dict.fromkeys(wanted, "") | dict.fromkeys(given, "additional_sysctl")
    # The first of kubespray's own tasks applies the whole file, with whatever the host had in it.
    if rendered and rendered.sysctls:
        more = [name for name in in_file or () if name not in wanted]
        wanted |= dict.fromkeys(more, min(rendered.sysctls.values(), key=len))
        sources |= dict.fromkeys(more, needs.system.sysctl_file)
    paths = {f"{folder}/{name}" for folder, names in kernel.items() for name in names.split()}
    # sysctl passes over a pattern that matches nothing, and over the failure of a name that starts with a minus.
    binding = (name for name in wanted if not name.startswith("-") and set(name).isdisjoint("*?["))
    absent = [name for name in binding if _path(name) not in paths and not _may_appear(name, wanted[name], kernel)]
    ignored = given if needs.system.ignores_unknown_sysctls else ()
    yield from or_else(
        passed(f"the kernel has the {counted(len(wanted), 'setting')} that scale.yml will set"),
        (_absent(name, Status.WARN if name in ignored else Status.FAIL, paths, sources[name]) for name in absent),
    )


def _may_appear(name: str, loaded_before: frozenset[str], kernel: KernelSettings) -> bool:
    """The module `dummy` brings no settings."""
    is_of_module = _path(name).rpartition("/")[0] not in kernel or any(map(_path(name).startswith, _MODULES.values()))
    return is_of_module and bool(loaded_before - {"dummy"})


def _path(name: str) -> str:
    """The first separator tells which of dot and slash is one: `net.ipv4.conf.eth0/1.x` is of the interface eth0.1."""
    return name.strip().translate(_SWAPPED) if "." in name.partition("/")[0] else name.strip()


def _absent(name: str, status: Status, paths: Collection[str], source: str) -> Finding:
    """`source` is empty for a setting of kubespray's own."""
    effect = "scale.yml stops when it applies it" if status is Status.FAIL else "it will have no effect"
    asked = f"{source} has {name}" if source else f"kubespray sets {name}"
    for module, starts in _MODULES.items():
        if _path(name).startswith(starts) and not any(path.startswith(starts) for path in paths):
            message = f"{asked}, which needs the module {module}; that is not loaded, so {effect}"
            fix = f"on the host: modprobe {module}, and list it in /etc/modules-load.d; kubespray loads it too late"
            return problem(status, "module_not_loaded", message, fix=fix, subject=name)
    near = "".join(get_close_matches(_path(name), paths, n=1, cutoff=0.9)).translate(_SWAPPED)
    fix = f"correct or remove that entry of {source}" + (f"; did you mean {near}?" if near else "")
    fix = (
        fix if source else "boot a kernel that has it (for net.ipv6: without ipv6.disable=1), or turn off what needs it"
    )
    return problem(status, "absent", f"{asked}, which this kernel lacks; {effect}", fix=fix, subject=name)
