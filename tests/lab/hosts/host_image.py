"""The layer that turns a Debian root file system into a lab host."""

from __future__ import annotations

import shutil
from pathlib import Path

from tests.lab.hosts import programs, tree

SUDO_USER = "deploy"
_USER_ID = 1000

_MASKED_UNITS = (
    # These would act on the kernel, which is the machine's.
    *("apparmor.service", "systemd-binfmt.service", "systemd-modules-load.service", "systemd-pstore.service"),
    *("systemd-random-seed.service", "systemd-sysctl.service", "systemd-journald-audit.socket"),
    *("proc-sys-fs-binfmt_misc.automount", "proc-sys-fs-binfmt_misc.mount", "dev-hugepages.mount"),
    *("sys-fs-fuse-connections.mount", "sys-kernel-config.mount", "sys-kernel-debug.mount", "sys-kernel-tracing.mount"),
    # A host has no console and no disk.
    *("getty.target", "console-getty.service", "e2scrub_all.timer", "e2scrub_reap.service", "fstrim.timer"),
    # These would change files while a test checks that none change.
    *("apt-daily.timer", "apt-daily-upgrade.timer", "dpkg-db-backup.timer", "systemd-tmpfiles-clean.timer"),
    # Only the mirror and the load balancers run these.
    *("docker-registry.service", "nginx.service", "haproxy.service", "keepalived.service"),
)


def write_layer(layer: Path, system: Path, public_key: str) -> None:
    """Create `layer`, to lie on top of the root file system `system`."""
    shutil.copytree(tree.FILES / "host", layer)
    accounts = {
        "etc/passwd": f"{SUDO_USER}:*:{_USER_ID}:{_USER_ID}::/home/{SUDO_USER}:/bin/bash\n",
        "etc/group": f"{SUDO_USER}:*:{_USER_ID}:\n",
    }
    tree.write(layer, {name: (system / name).read_text() + line for name, line in accounts.items()})
    tree.write(
        layer,
        {
            "etc/apt/sources.list": "",
            "etc/ssh/authorized_keys": public_key,
            "etc/sudoers.d/lab": f"{SUDO_USER} ALL=(ALL) NOPASSWD: ALL\n",
        },
    )
    home = layer / "home" / SUDO_USER
    home.mkdir(parents=True)
    shutil.chown(home, _USER_ID, _USER_ID)
    tree.symlink(layer, {f"etc/systemd/system/{unit}": "/dev/null" for unit in _MASKED_UNITS})
    tree.symlink(
        layer,
        {
            "var/lib/dbus/machine-id": "/etc/machine-id",
            # Swap is the machine's.
            "usr/sbin/swapoff": "/bin/true",
            "usr/sbin/swapon": "/bin/true",
            # Debian's containerd looks for CNI plugins here, and upstream's in /opt/cni/bin.
            "usr/lib/cni": "/opt/cni/bin",
        },
    )
    # conda-forge's runc needs a newer libseccomp than Debian 12 has.
    tree.copy(layer, {"usr/lib/x86_64-linux-gnu/libseccomp.so.2": programs.runc_and_cni() / "lib/libseccomp.so.2"})
