# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Asks apt or dnf which packages it could not install. Whatever they write goes to a temporary directory."""

from __future__ import annotations

import re
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Optional, Sequence, Tuple

from ..._core.programs import output_of

_REFUSED = re.compile(
    r"^E: (?:Unable to locate package (\S+)|Package '(\S+)' has no)|^ (\S+) : (?:Pre)?Depends", re.MULTILINE
)


def unresolved_debs(
    names: Sequence[str], timeout: float, *, refreshes: bool, proxies: Sequence[str]
) -> Optional[Tuple[str, ...]]:
    """None if that cannot be told in time. New indexes are fetched if kubespray will, and the old fall short."""
    deadline = time.monotonic() + timeout
    with TemporaryDirectory(prefix="scaleguard-") as folder:
        # The hooks of an update would touch the host's own stamps and databases.
        settings = ["#clear APT::Update;", f'Dir::Cache "{folder}";', f'Dir::Log "{folder}";', 'Debug::NoLocking "1";']
        settings += [f'Acquire::{scheme}::Proxy "{url}";' for scheme, url in zip(("http", "https"), proxies) if url]

        def apt(*arguments: str) -> None:
            Path(folder, "apt.conf").write_text("\n".join(settings), "utf-8")
            output_of(
                "apt-get", "-c", f"{folder}/apt.conf", *arguments, timeout=deadline - time.monotonic(), check=True
            )

        def refused() -> Optional[Tuple[str, ...]]:
            try:
                apt("--simulate", "--yes", "-o", "APT::Cmd::Pattern-Only=true", "install", "--", *names)
            except subprocess.CalledProcessError as error:
                return tuple("".join(found) for found in _REFUSED.findall(error.stdout + error.stderr)) or None
            return ()

        try:
            found = refused()
            if found == () or not refreshes:
                return found
            Path(folder, "lists/partial").mkdir(parents=True)
            settings += [f'Dir::State::lists "{folder}/lists";', 'Acquire::Languages "none";']
            apt("update", "-o", "APT::Update::Error-Mode=any")
            return refused()
        except (OSError, subprocess.SubprocessError):
            return None


def unresolved_rpms(names: Sequence[str], timeout: float, proxy: Optional[str]) -> Optional[Tuple[str, ...]]:
    """None if that cannot be told in time. Plugins stay off, as some rewrite the repository files."""
    with TemporaryDirectory(prefix="scaleguard-") as folder:
        settings = {"cachedir": folder, "logdir": folder, "persistdir": folder, "*.skip_if_unavailable": "0"}
        if proxy is not None:
            if "@" in proxy:  # its password would show in the list of processes
                return None
            settings["proxy"] = proxy
        options = [f"--setopt={name}={value}" for name, value in settings.items()]
        query = ("repoquery", f"--whatprovides={','.join(names)}", "--queryformat=%{name}\n%{provides}\n")
        try:
            answer = output_of("dnf", "--quiet", "--noplugins", *options, *query, timeout=timeout, check=True)
        except (OSError, subprocess.SubprocessError):
            return None
    offered = {line.split()[0] for line in answer.splitlines() if line.strip()}
    return tuple(name for name in names if name not in offered)
