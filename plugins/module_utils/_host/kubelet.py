# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""How far a join has come on the host itself, to explain a node that is missing or not Ready."""

from __future__ import annotations

import base64
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Tuple
from urllib.parse import urlsplit

from .._certificates import blocks, node_in
from .._cluster.tokens import Token, parse_token
from .._join.model import Endpoint
from .._join.probe import JoinQuestion, Visit, Visited, probe_join
from .journal import telling
from .tree import bounded_text

_RUNTIMES = ("containerd", "crio", "cri-dockerd", "docker")
_CLIENT_CERTIFICATE = Path("/var/lib/kubelet/pki/kubelet-client-current.pem")
_YOUNG = 5


@dataclass(frozen=True)
class KubeletQuestion:
    timeout: float
    config_dir: str = "/etc/kubernetes"
    ca: str = ""
    """The cluster's. Without it the API is not tried."""
    server: str = ""
    token: Optional[Token] = None
    """These two stand in for what the host's own files do not name."""


@dataclass(frozen=True)
class Unit:
    name: str
    installed: bool = False
    running: bool = False
    crashing: bool = False


@dataclass(frozen=True)
class Kubelet:
    unit: Unit
    runtime: Optional[Unit] = None
    joining: bool = False
    """Whether kubeadm is running."""
    configured: bool = False
    """Whether kubeadm came as far as to give the kubelet a kubeconfig."""
    foreign: bool = False
    """Whether that kubeconfig trusts another cluster's CA."""
    certified_as: str = ""
    server: str = ""
    token_id: str = ""
    visit: Optional[Visited] = None
    journal: Tuple[str, ...] = ()
    unreadable: str = ""
    """What could not be read, so that the rest means nothing."""


def read_kubelet(question: KubeletQuestion) -> Kubelet:
    try:
        return _read(question)
    except (OSError, subprocess.SubprocessError) as error:
        return Kubelet(Unit("kubelet"), unreadable=str(error))


def _read(question: KubeletQuestion) -> Kubelet:
    directory = Path(question.config_dir)
    kubeconfig = _text(directory / "kubelet.conf") + _text(directory / "bootstrap-kubelet.conf")
    files = kubeconfig + _join_configuration(directory)
    unit, *others = _units(("kubelet", *_RUNTIMES), question.timeout)
    runtime = max((each for each in others if each.installed), key=lambda each: each.running, default=None)
    certified_as = node_in(_text(_CLIENT_CERTIFICATE))
    theirs = blocks(base64.b64decode(_value(kubeconfig, "certificate-authority-data") + "==").decode(errors="replace"))
    foreign = bool(theirs and question.ca) and set(theirs).isdisjoint(blocks(question.ca))
    server = _value(files, "server|apiServerEndpoint") or question.server
    # Once the kubelet has its certificate, the token has done its work and may expire.
    token = None if certified_as else parse_token(_value(files, "token|tlsBootstrapToken")) or question.token
    journal = _journal("kubelet", 3, question.timeout)
    return Kubelet(
        unit=unit,
        runtime=runtime,
        joining=_runs("kubeadm"),
        configured=bool(kubeconfig),
        foreign=foreign,
        certified_as=certified_as,
        server=server,
        token_id=token.id if token else "",
        visit=_visit(server, token, question) if server and question.ca and not foreign else None,
        journal=(*journal, *(_journal(runtime.name, 1, question.timeout) if runtime else ())),
    )


def _text(path: Path) -> str:
    try:
        return bounded_text(path) + "\n"
    except FileNotFoundError:
        return ""


def _value(text: str, keys: str) -> str:
    """Hosts have no YAML parser, and none of these values can contain a space."""
    found = re.search(rf"""^[ -]*(?:{keys}): +["']?([^\s"']+)""", text, re.MULTILINE)
    return found[1] if found else ""


def _join_configuration(directory: Path) -> str:
    """kubeadm logs nothing, and a join that fails at discovery leaves only the file that it was started with."""
    paths = (path for path in directory.glob("*") if path.suffix in (".conf", ".yaml", ".yml") and path.is_file())
    texts = map(_text, sorted(paths, key=os.path.getmtime, reverse=True))
    return next((text for text in texts if _value(text, "kind") == "JoinConfiguration"), "")


def _output(timeout: float, *command: str, check: bool) -> str:
    return subprocess.run(command, capture_output=True, timeout=timeout, check=check).stdout.decode(errors="replace")


def _units(names: tuple[str, ...], timeout: float) -> list[Unit]:
    wanted = "--property=LoadState,ActiveState,SubState,NRestarts,ActiveEnterTimestampMonotonic"
    sections = _output(timeout, "systemctl", "show", wanted, *names, check=True).strip().split("\n\n")
    return [_unit(name, dict(re.findall(r"(\w+)=(.*)", section))) for name, section in zip(names, sections)]


def _unit(name: str, properties: dict[str, str]) -> Unit:
    running = properties.get("ActiveState") == "active"
    age = time.monotonic() - int(properties.get("ActiveEnterTimestampMonotonic", "0")) / 1e6
    # In a crash loop the unit is active for a moment after each start.
    relapsing = running and properties.get("NRestarts", "0") != "0" and age < _YOUNG
    crashing = relapsing or properties.get("SubState", "").startswith("auto-restart")
    return Unit(name, properties.get("LoadState") != "not-found", running and not crashing, crashing)


def _journal(unit: str, most: int, timeout: float) -> tuple[str, ...]:
    command = ("journalctl", f"--unit={unit}", "--boot", "--lines=500", "--output=cat", "--no-pager", "--quiet")
    return telling(_output(timeout, *command, check=False).splitlines(), unit, most)


def _runs(program: str) -> bool:
    for path in Path("/proc").glob("[0-9]*/comm"):
        try:
            if path.read_bytes().strip() == program.encode():
                return True
        except OSError:  # noqa: PERF203 - the process has ended meanwhile
            continue
    return False


def _visit(server: str, token: Token | None, question: KubeletQuestion) -> Visited | None:
    try:
        url = urlsplit(server if "://" in server else f"https://{server}")
        endpoint = Endpoint(url.hostname or "", url.port or 443, "the host's own files")
    except ValueError:
        return None
    return probe_join(JoinQuestion(question.ca, (Visit(endpoint, token=token),)), question.timeout)[0]
