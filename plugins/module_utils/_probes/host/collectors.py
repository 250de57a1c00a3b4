# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The facts that kubespray gathers, from Ansible's own collectors: the minimal set, the network and the memory."""

from __future__ import annotations

from contextlib import suppress

from ansible.module_utils.facts.hardware.linux import LinuxHardware
from ansible.module_utils.facts.network.linux import LinuxNetworkCollector
from ansible.module_utils.facts.system.apparmor import ApparmorFactCollector
from ansible.module_utils.facts.system.caps import SystemCapabilitiesFactCollector
from ansible.module_utils.facts.system.cmdline import CmdLineFactCollector
from ansible.module_utils.facts.system.date_time import DateTimeFactCollector
from ansible.module_utils.facts.system.distribution import DistributionFactCollector
from ansible.module_utils.facts.system.dns import DnsFactCollector
from ansible.module_utils.facts.system.env import EnvFactCollector
from ansible.module_utils.facts.system.fips import FipsFactCollector
from ansible.module_utils.facts.system.local import LocalFactCollector
from ansible.module_utils.facts.system.lsb import LSBFactCollector
from ansible.module_utils.facts.system.pkg_mgr import PkgMgrFactCollector
from ansible.module_utils.facts.system.platform import PlatformFactCollector
from ansible.module_utils.facts.system.python import PythonFactCollector
from ansible.module_utils.facts.system.selinux import SelinuxFactCollector
from ansible.module_utils.facts.system.service_mgr import ServiceMgrFactCollector
from ansible.module_utils.facts.system.ssh_pub_keys import SshPubKeyFactCollector
from ansible.module_utils.facts.system.user import UserFactCollector

from ..._core.module import Module

_NEEDED = (PlatformFactCollector, DistributionFactCollector, LinuxNetworkCollector)
# Only a user's own variables read these.
_OTHERS = (
    ApparmorFactCollector,
    CmdLineFactCollector,
    DateTimeFactCollector,
    DnsFactCollector,
    EnvFactCollector,
    FipsFactCollector,
    LocalFactCollector,
    LSBFactCollector,
    PkgMgrFactCollector,
    PythonFactCollector,
    SelinuxFactCollector,
    ServiceMgrFactCollector,
    SshPubKeyFactCollector,
    SystemCapabilitiesFactCollector,
    UserFactCollector,
)


def collect_facts(module: Module) -> dict[str, object]:
    facts: dict[str, object] = {}
    for collector in _NEEDED:
        facts.update(collector().collect(module=module, collected_facts=facts))
    prefixed = {f"ansible_{name}": value for name, value in facts.items()}
    module.params["fact_path"] = "/etc/ansible/facts.d"
    for collector in _OTHERS:
        with suppress(Exception):  # `setup` too leaves out the facts of a collector that fails
            facts.update(collector().collect(module=module, collected_facts=prefixed))
    memory = LinuxHardware(module).get_memory_facts()
    return {**facts, **{name: size for name, size in memory.items() if name.endswith("total_mb")}}
