# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""How far a join has come on the host itself, to explain a node that is missing or not Ready."""

from __future__ import annotations

import re
import subprocess
import time
from dataclasses import dataclass
from typing import Optional, Tuple
from urllib.parse import urlsplit

from ..._core.certificates import node_in
from ..._core.programs import output_of
from ..._core.redaction import masked_url
from ..._kube.arrival.symptoms import line_with_symptom
from ..._kube.tokens import Token, parse_token
from ..join.model import Endpoint
from ..join.probe import ApiProbe, ApiResult, JoinQuestion, probe_join
from .journal import last_words, telling
from .leftovers import read_kubeconfig
from .tree import Tree

_RUNTIMES = ("containerd", "crio", "cri-dockerd", "docker")
_CLIENT_CERTIFICATE = "/var/lib/kubelet/pki/kubelet-client-current.pem"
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
    joining: bool = False
    """Whether kubeadm is running."""
    configured: bool = False
    """Whether kubeadm came as far as to give the kubelet a kubeconfig."""
    ca: str = ""
    """The one that this kubeconfig trusts."""
    certified_as: str = ""
    server: str = ""
    token_id: str = ""
    api_probe: Optional[ApiResult] = None
    journal: Tuple[str, ...] = ()
    first_fault: str = ""
    """The line of this join's journals that tells the likeliest cause, if a known fault is among them."""
    unreadable: str = ""
    """What could not be read, so that the rest means nothing."""


def read_kubelet(question: KubeletQuestion) -> Kubelet:
    try:
        return _read(question)
    except (OSError, subprocess.SubprocessError) as error:
        return Kubelet(Unit("kubelet"), unreadable=str(error))


def _read(question: KubeletQuestion) -> Kubelet:
    tree, names = Tree(), [f"{question.config_dir}/{name}.conf" for name in ("kubelet", "bootstrap-kubelet")]
    kubeconfig = next(filter(None, (read_kubeconfig(tree, name) for name in names)), None)
    files = "\n".join((*map(tree.text, names), _join_configuration(tree, question.config_dir)))
    unit, *others = _units(("kubelet", *_RUNTIMES), question.timeout)
    runtime = max((each for each in others if each.installed), key=lambda each: each.running, default=None)
    certified_as = node_in(tree.text(_CLIENT_CERTIFICATE))
    server = _value(files, "server|apiServerEndpoint") or question.server
    # Once the kubelet has its certificate, the token has done its work and may expire.
    token = None if certified_as else parse_token(_value(files, "token|tlsBootstrapToken")) or question.token
    # Kubespray writes its two when they change, and kubeadm the last for each join.
    of_kubespray = (f"{question.config_dir}/{name}" for name in ("kubelet.env", "kubelet-config.yaml"))
    written = filter(tree.has, (*of_kubespray, "/var/lib/kubelet/kubeadm-flags.env"))
    since = max((tree.path(name).stat().st_mtime for name in written), default=0)
    own = _journal("kubelet", since, question.timeout)
    of_runtime = telling(_journal(runtime.name, 0, question.timeout), runtime.name, 10) if runtime else ()
    return Kubelet(
        unit=unit,
        joining="kubeadm" in map(tree.program, tree.pids()),
        configured=kubeconfig is not None,
        ca=kubeconfig.ca if kubeconfig else "",
        certified_as=certified_as,
        server=masked_url(server),
        token_id=token.id if token else "",
        api_probe=_probe(server, token, question) if server and question.ca else None,
        journal=(*telling(own, "kubelet", 3), *of_runtime[-1:]),
        first_fault=line_with_symptom([*last_words(own, "kubelet"), *of_runtime]),
    )


def _value(text: str, keys: str) -> str:
    """Hosts have no YAML parser, and none of these values can contain a space."""
    found = re.search(rf"""^[ -]*(?:{keys}): +["']?([^\s"']+)""", text, re.MULTILINE)
    return found[1] if found else ""


def _join_configuration(tree: Tree, directory: str) -> str:
    """kubeadm logs nothing, and a join that fails at discovery leaves only the file that it was started with."""
    names = (name for name in tree.find(f"{directory}/*.conf", f"{directory}/*.y*ml") if tree.path(name).is_file())
    texts = map(tree.text, sorted(names, key=lambda name: tree.path(name).stat().st_mtime, reverse=True))
    return next((text for text in texts if _value(text, "kind") == "JoinConfiguration"), "")


def _units(names: tuple[str, ...], timeout: float) -> list[Unit]:
    wanted = "--property=LoadState,ActiveState,SubState,NRestarts,ActiveEnterTimestampMonotonic"
    sections = output_of("systemctl", "show", wanted, *names, timeout=timeout, check=True).strip().split("\n\n")
    return [_unit(name, dict(re.findall(r"(\w+)=(.*)", section))) for name, section in zip(names, sections)]


def _unit(name: str, properties: dict[str, str]) -> Unit:
    running = properties.get("ActiveState") == "active"
    age = time.monotonic() - int(properties.get("ActiveEnterTimestampMonotonic", "0")) / 1e6
    # In a crash loop the unit is active for a moment after each start.
    relapsing = running and properties.get("NRestarts", "0") != "0" and age < _YOUNG
    crashing = relapsing or properties.get("SubState", "").startswith("auto-restart")
    return Unit(name, properties.get("LoadState") != "not-found", running and not crashing, crashing)


def _journal(unit: str, since: float, timeout: float) -> list[str]:
    options = (
        f"--unit={unit}",
        "--boot",
        f"--since=@{int(since)}",
        "--lines=5000",
        "--output=cat",
        "--no-pager",
        "--quiet",
    )
    return output_of("journalctl", *options, timeout=timeout, check=False).splitlines()


def _probe(server: str, token: Token | None, question: KubeletQuestion) -> ApiResult | None:
    try:
        url = urlsplit(server if "://" in server else f"https://{server}")
        endpoint = Endpoint(url.hostname or "", url.port or 443, "the host's own files")
    except ValueError:
        return None
    return probe_join(JoinQuestion(question.ca, (ApiProbe(endpoint, discover=True, token=token),)), question.timeout)[0]
