"""ansible-playbook, run inside the lab's network with nothing of the caller's environment."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from tests.lab import kubespray
from tests.lab.hosts import tree
from tests.lab.hosts.network import Network
from tests.lab.process import SYSTEM_PATH, Command, Result, run


def run_playbook(
    network: Network,
    command: Command,
    *,
    checkout: Path | None,
    home: Path,
    env: Mapping[str, str],
    timeout: float,
    ctrl_c_after: Callable[[], object] | None = None,
) -> Result:
    """Run from the kubespray `checkout` with its ansible.cfg and requirements, or else from `home` with ours."""
    programs = (kubespray.virtualenv(checkout) if checkout else Path(sys.prefix)) / "bin"
    # The path of a socket may have only 107 bytes, too few for a directory below `home`.
    with tempfile.TemporaryDirectory(prefix="lab-ssh-") as sockets:
        environment = {
            "PATH": f"{programs}:{SYSTEM_PATH}",
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "ANSIBLE_CONFIG": str((checkout or tree.FILES) / "ansible.cfg"),
            "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(home / "facts"),
            "ANSIBLE_SSH_CONTROL_PATH_DIR": sockets,
            **env,
        }
        try:
            return run(
                network.inside(command),
                check=False,
                timeout=timeout,
                env=environment,
                cwd=checkout or home,
                ctrl_c_after=ctrl_c_after,
            )
        finally:
            for socket in Path(sockets).iterdir():
                run(["ssh", "-F", "none", "-S", socket, "-O", "exit", "master"], check=False)
