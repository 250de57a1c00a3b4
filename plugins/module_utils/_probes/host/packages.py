# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Whether a host's package manager could do what kubespray will ask of it. It is never run to change anything."""

from __future__ import annotations

import fcntl
import platform
import re
import struct
import time
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Dict, Optional, Tuple

from ..._core.concurrency import side_by_side
from ..._core.durations import spoken
from ..._core.programs import output_of
from ..._core.redaction import masked_url
from ..._http.challenges import basic
from ..._http.failures import Cause, Failure, FetchError
from ..._http.model import Environment
from ..._http.session import Ask, Client, Session
from .repositories import Repository, apt_repositories, dnf_settings, rpm_repositories
from .resolution import unresolved_debs, unresolved_rpms

if TYPE_CHECKING:
    from .tree import Tree

_LOCKS = ("/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/lib/apt/lists/lock", "/var/lib/rpm/.rpm.lock")
_FLOCK = struct.Struct("hhqqi4x")


class Manager(Enum):
    APT = "apt"
    DNF = "dnf"


@dataclass(frozen=True)
class PackageQuestion:
    manager: Manager
    wanted: Tuple[str, ...] = ()
    index_lifetime: Optional[float] = None
    """The age at which kubespray fetches the indexes again; None where it leaves that to the manager."""
    proxies: Environment = Environment()  # noqa: RUF009 - frozen
    release: str = ""
    sets_proxy: bool = False
    """Whether kubespray replaces or deletes the proxy of dnf.conf."""
    added: Dict[str, str] = field(default_factory=dict, repr=False)
    """Repository files that kubespray will write, by path. With these, the host's own are not tried."""
    keys: Dict[str, str] = field(default_factory=dict, repr=False)
    """The id of each signing key by its address, and the proxies for those."""
    key_proxies: Environment = Environment()  # noqa: RUF009 - frozen


@dataclass(frozen=True)
class Source:
    name: str
    tried: bool = True
    failure: Optional[Failure] = None
    optional: bool = False


@dataclass(frozen=True)
class Packages:
    missing: Tuple[str, ...] = ()
    refreshes: bool = False
    sources: Tuple[Source, ...] = ()
    """Asked only where something is missing, or the indexes will be refreshed."""
    lock_holder: str = ""
    interrupted: bool = False
    cloud_init_runs: bool = False
    unresolved: Optional[Tuple[str, ...]] = ()
    """Those that the manager could not install; None if it did not say."""
    drops_proxy: bool = False
    """Whether dnf.conf has a proxy that kubespray will delete."""


def read_packages(tree: Tree, question: PackageQuestion, timeout: float) -> Packages:
    if question.added:
        return _read_added(tree, question, timeout)
    apt, deadline = question.manager is Manager.APT, time.monotonic() + timeout
    missing = _missing_debs(tree, question.wanted) if apt else _missing_rpms(question.wanted, timeout)
    lifetime = question.index_lifetime
    refreshes = lifetime is not None and (not apt or _apt_index_age(tree) >= lifetime)
    repositories = _repositories(tree, question, timeout) if missing or refreshes else []
    sources = _try_repositories(repositories, max(deadline - time.monotonic(), timeout / 2))
    # Ansible's module fetches the indexes before it installs its own binding.
    gets_indexes = refreshes or (apt and bool(_missing_debs(tree, ("python3-apt",))))
    can_resolve = missing and sources and not any(each.failure and not each.optional for each in sources)
    return Packages(
        missing,
        refreshes,
        sources,
        lock_holder=next(filter(None, (_holder(tree, lock) for lock in _LOCKS)), ""),
        interrupted=bool(tree.find("/var/lib/dpkg/updates/[0-9]*")),
        cloud_init_runs=tree.has("/run/cloud-init/status.json") and not tree.has("/run/cloud-init/result.json"),
        unresolved=_unresolved(question, missing, deadline - time.monotonic(), refreshes=gets_indexes)
        if can_resolve
        else (),
        drops_proxy=not apt
        and question.sets_proxy
        and not question.proxies.http_proxy
        and "proxy" in dnf_settings(tree),
    )


def _unresolved(
    question: PackageQuestion, missing: Tuple[str, ...], timeout: float, *, refreshes: bool
) -> Optional[Tuple[str, ...]]:
    proxies = question.proxies.http_proxy, question.proxies.https_proxy
    if question.manager is Manager.APT:
        return unresolved_debs(missing, timeout, refreshes=refreshes, proxies=proxies)
    return unresolved_rpms(missing, timeout, proxies[0] if question.sets_proxy else None)


def _read_added(tree: Tree, question: PackageQuestion, timeout: float) -> Packages:
    keys = [
        Repository(f"key at {masked_url(url)}", (url,), question.key_proxies)
        for url, key in question.keys.items()
        if not _has_key(tree, key)
    ]
    return Packages(sources=_try_repositories([*keys, *_repositories(tree, question, timeout)], timeout))


def _has_key(tree: Tree, key: str) -> bool:
    """Then `apt_key` fetches nothing. A key's signature of itself holds the end of its id."""
    keyrings = tree.find("/etc/apt/trusted.gpg", "/etc/apt/trusted.gpg.d/*.gpg") if key else ()
    return any(key[-16:].lower() in tree.path(name).read_bytes().hex() for name in keyrings)


def _try_repositories(repositories: list[Repository], timeout: float) -> Tuple[Source, ...]:
    session = Session(timeout)

    def attempt(repository: Repository) -> Source:
        failures = []
        for url in repository.urls:
            failures.append(_fetch(session, repository, url))
            if failures[-1] is None:
                break
        return Source(
            repository.name, bool(failures), failures[0] if all(failures) and failures else None, repository.optional
        )

    def late(repository: Repository) -> Source:
        failure = Failure(Cause.TIMEOUT, "its servers", f"had not answered after {spoken(timeout)}", certain=False)
        return Source(repository.name, failure=failure, optional=repository.optional)

    return tuple(side_by_side(attempt, repositories, timeout=timeout + 0.5, late=late, workers=64))


def _fetch(session: Session, repository: Repository, url: str) -> Failure | None:
    client = Client("scaleguard", repository.proxies, repository.trust)
    credentials = {"Authorization": basic(repository.login)} if repository.login else {}
    try:
        session.fetch(client, Ask("GET", url, credentials=credentials)).require_ok()
    except FetchError as error:
        return error.failure
    return None


def _repositories(tree: Tree, question: PackageQuestion, timeout: float) -> list[Repository]:
    if question.manager is Manager.APT:
        return list(
            apt_repositories(
                tree,
                output_of("apt-config", "dump", timeout=timeout, check=False),
                question.proxies,
                question.added or None,
            )
        )
    known = {"basearch": platform.machine(), "arch": platform.machine()}
    if question.release:
        known["releasever"] = question.release
    return list(
        rpm_repositories(
            tree, known, question.proxies.http_proxy if question.sets_proxy else None, question.added or None
        )
    )


def _missing_debs(tree: Tree, wanted: Tuple[str, ...]) -> Tuple[str, ...]:
    present = set()
    for stanza in tree.text("/var/lib/dpkg/status").split("\n\n"):
        if " ok installed" in stanza:
            for names in re.findall(r"^(?:Package|Provides): (.*)", stanza, re.MULTILINE):
                present |= {name.split()[0] for name in names.split(",")}
    return tuple(name for name in wanted if name not in present)


def _missing_rpms(wanted: Tuple[str, ...], timeout: float) -> Tuple[str, ...]:
    answer = output_of("rpm", "--query", "--whatprovides", *wanted, timeout=timeout, check=False) if wanted else ""
    return tuple(re.findall(r"^no package provides (\S+)", answer, re.MULTILINE))


def _apt_index_age(tree: Tree) -> float:
    """As Ansible's apt module works it out."""
    stamps = filter(tree.has, ("/var/lib/apt/periodic/update-success-stamp", "/var/lib/apt/lists"))
    return time.time() - next((tree.path(stamp).stat().st_mtime for stamp in stamps), 0)


def _holder(tree: Tree, lock: str) -> str:
    """F_GETLK asks who holds a lock without taking it."""
    if not tree.has(lock):
        return ""
    with tree.path(lock).open("rb") as file:
        kind, *_range, pid = _FLOCK.unpack(fcntl.fcntl(file, fcntl.F_GETLK, _FLOCK.pack(fcntl.F_WRLCK, 0, 0, 0, 0)))
    return "" if kind == fcntl.F_UNLCK else f"{tree.program(pid) or 'a process'} holds {lock}"
