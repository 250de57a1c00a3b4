"""A real etcd of three members, apart from the one that holds the loopback cluster. It speaks plain HTTP."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.lab.loopback.cluster import programs
from tests.lab.loopback.process import Server, reserved_port
from tests.lab.process import run, wait_until


@dataclass(frozen=True)
class Member:
    server: Server
    address: str
    client_url: str
    peer_url: str


@contextmanager
def three_members(directory: Path) -> Iterator[dict[str, Member]]:
    """By name. Each has a loopback address of its own."""
    with ExitStack() as stack:
        addresses = {f"etcd{number}": f"127.0.0.{10 + number}" for number in (1, 2, 3)}
        urls = {
            name: [f"http://{address}:{stack.enter_context(reserved_port(address))}" for _use in ("client", "peer")]
            for name, address in addresses.items()
        }
        members = {}
        for name, (client, peer) in urls.items():
            flags = {
                "name": name,
                "data-dir": directory / name,
                **dict.fromkeys(("listen-client-urls", "advertise-client-urls"), client),
                **dict.fromkeys(("listen-peer-urls", "initial-advertise-peer-urls"), peer),
                "initial-cluster": ",".join(f"{each}={own[1]}" for each, own in urls.items()),
                "unsafe-no-fsync": "true",
            }
            server = Server(programs() / "etcd", flags, directory / f"{name}.log")
            stack.callback(server.stop)
            server.start()
            members[name] = Member(server, addresses[name], client, peer)
        health = [str(programs() / "etcdctl"), f"--endpoints={urls['etcd1'][0]}", "endpoint", "health", "--cluster"]
        wait_until(lambda: run(health, check=False, env={}).exit_code == 0, "etcd", interval=0.5)
        yield members


def names_at(member: Member) -> list[str]:
    listed = run([programs() / "etcdctl", f"--endpoints={member.client_url}", "member", "list", "-w=json"], env={})
    return sorted(each["name"] for each in json.loads(listed.stdout)["members"])
