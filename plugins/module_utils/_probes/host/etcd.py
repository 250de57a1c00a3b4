# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The members of etcd, asked of the etcdctl that kubespray will use."""

from __future__ import annotations

import json
import os
import subprocess
from dataclasses import dataclass, field
from typing import Any, Dict, Optional, Tuple

from ..._core.durations import spoken
from ..._core.excerpts import quoted


@dataclass(frozen=True)
class EtcdQuestion:
    etcdctl: str
    timeout: float
    environment: Dict[str, str] = field(default_factory=dict)
    """It names the endpoint and the certificates."""

    @property
    def seconds(self) -> float:
        return 4 * self.timeout


@dataclass(frozen=True)
class Member:
    id: str
    name: str
    peer_urls: Tuple[str, ...]
    healthy: Optional[bool] = None
    """None if that could not be had."""
    learner: bool = False


@dataclass(frozen=True)
class Etcd:
    members: Tuple[Member, ...] = ()
    failure: str = ""


class _EtcdctlError(Exception):
    pass


def read_etcd(question: EtcdQuestion) -> Etcd:
    try:
        members = _etcdctl(question, "member", "list")["members"]
    except _EtcdctlError as error:
        return Etcd(failure=str(error))
    try:
        health, failure = _etcdctl(question, "endpoint", "health", "--cluster"), ""
    except _EtcdctlError as error:
        health, failure = [], str(error)
    healthy = {each["endpoint"] for each in health if each.get("health")}
    found = (
        Member(
            f"{each['ID']:x}",
            each.get("name", ""),
            tuple(each.get("peerURLs", ())),
            None if failure else not healthy.isdisjoint(each.get("clientURLs", ())),
            bool(each.get("isLearner")),
        )
        for each in members
    )
    return Etcd(tuple(found), failure)


def _etcdctl(question: EtcdQuestion, *command: str) -> Any:
    """It exits with 1 where a member is not healthy, and still prints them all."""
    inherited = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    try:
        done = subprocess.run(
            [question.etcdctl, *command, "--write-out=json", f"--command-timeout={min(question.timeout, 5):f}s"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={**inherited, **question.environment},
            encoding="utf-8",
            errors="replace",
            timeout=2 * question.timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise _EtcdctlError(f"etcdctl gave no answer within {spoken(2 * question.timeout)}") from None
    except OSError as error:
        raise _EtcdctlError(f"{question.etcdctl} cannot be run: {error.strerror}") from None
    try:
        return json.loads(done.stdout)
    except ValueError:
        last = quoted(done.stderr.strip().rpartition("\n")[2])
        raise _EtcdctlError(f"`etcdctl {' '.join(command)}` failed: {last}") from None
