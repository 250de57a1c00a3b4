# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""What a run leaves on this machine: its controller, and on the loopback bed also its hosts."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path


class Traces:
    """Give `env` to the run: its temporary files go into `directory`, and its processes can be told by that."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self.env = {"TMPDIR": str(directory), "ANSIBLE_REMOTE_TEMP": str(directory)}

    def files(self) -> list[str]:
        return [path.name for path in self._directory.iterdir()]

    def processes(self) -> dict[int, str]:
        """Their command lines, by id."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"TMPDIR={self._directory}\0".encode() in (process / "environ").read_bytes():
                    found[int(process.name)] = (process / "cmdline").read_text()
        return found
