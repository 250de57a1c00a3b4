"""`make demo`: on the loopback cluster, the real playbook rejects a broken scale-out, then passes the repaired one."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from tests.lab.loopback.cluster import Cluster
from tests.lab.loopback.site import Site, ready_site
from tests.lab.process import Result

_ARGUMENTS = ("scaleguard.kube.pre_scale", "--limit", "worker6")
COMMAND = f"ansible-playbook -i inventory.yml {' '.join(_ARGUMENTS)}"


def main() -> None:
    print("Starting etcd, kube-apiserver, kube-controller-manager, a file mirror and a registry on loopback.")
    with broken_site() as site:
        broken = _show(
            site, "The mirror lacks the kubelet, the registry lacks kube-proxy, and the token is about to expire."
        )

        site.stock()
        site.variables["kubeadm_token"] = site.cluster.create_token()
        repaired = _show(site, "Now the file and the image are there, and the token is new.")
    if not broken or repaired:
        sys.exit("The demo expected the first run to fail and the second to pass.")


@contextmanager
def broken_site() -> Iterator[Site]:
    with Cluster() as cluster, tempfile.TemporaryDirectory() as scratch, ready_site(cluster, Path(scratch)) as site:
        site.lose_file("kubelet")
        site.lose_image("kube-proxy")
        site.variables["kubeadm_token"] = cluster.create_token(ttl=timedelta(minutes=5))
        yield site


def pre_scale(site: Site, *, colours: bool = False) -> Result:
    return site.run(*_ARGUMENTS, env={"ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false", "ANSIBLE_FORCE_COLOR": str(colours)})


def _show(site: Site, situation: str) -> int:
    print(f"\n=== {situation}\n\n$ {COMMAND}", flush=True)
    run = pre_scale(site)
    print(f"{run.output.rstrip()}\n\nExit code {run.exit_code}, after {run.seconds:.1f} s.")
    return run.exit_code


if __name__ == "__main__":
    main()
