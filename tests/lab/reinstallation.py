"""For molecule: a worker with workloads dies, a drain fails on it, and a blank host is booted under its name."""

from __future__ import annotations

import shutil
import sys

from tests.lab import hosts
from tests.lab.departure import Departure, join_quickly
from tests.lab.workloads import controller


def main(name: str) -> None:
    lab = hosts.attach()
    # The lab reads its cluster at the last control plane, which the scenario will remove.
    first, last = lab.control_plane, lab.control_planes[-1]
    lab.kubeconfig.write_text(lab.kubeconfig.read_text().replace(f"//{last.address}:", f"//{first.address}:"))
    old = Departure(lab, lab.add_host(name), first, name)
    join_quickly(lab, old.host)
    old.deploy(controller("Deployment", "web", old.spec()), controller("StatefulSet", "db", old.spec()))
    old.power_off()
    lab.kubectl("cordon", name)
    shutil.rmtree(old.host.directory)
    lab.add_host(name)


if __name__ == "__main__":
    main(sys.argv[1])
