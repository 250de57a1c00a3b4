"""Compares the rehearsal with real runs of scale.yml in the host lab: `make rehearsal-traces`."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.benchmarks.lab_runs import PRE_SCALE
from tests.lab.hosts import Lab, kubespray_lab, mirror
from tests.lab.rehearsal.traces import Comparison, Settings, compare, differing_files, trace

LEAST_SHARE = 0.95
SETTINGS = {
    "stock": Settings(),
    "dns": Settings(
        {
            "download_container": False,
            "resolvconf_mode": "host_resolvconf",
            "upstream_dns_servers": ["10.77.0.2"],
            "additional_sysctl": [{"name": "net.ipv4.tcp_keepalive_time", "value": 600}],
            "node_labels": {"rack": "r1"},
            "node_taints": ["rack=r1:PreferNoSchedule"],
        }
    ),
    "proxy": Settings(
        {"http_proxy": mirror.LOGIN_PROXY_URL, "kubeadm_use_file_discovery": True, "unsafe_show_logs": True}, hosts=2
    ),
    "tags": Settings(
        {"kubelet_rotate_certificates": False, "download_always_pull": True, "override_system_hostname": False},
        ("--skip-tags", "node-label,asserts", "-e", '{"kubelet_systemd_hardening": true, "kubelet_max_pods": 50}'),
    ),
}


def run(lab: Lab, checkout: Path, settings: Settings, work: Path) -> tuple[Comparison, int, list[str]]:
    with ExitStack() as cleanup:
        new = [cleanup.enter_context(lab.new_host()) for _number in range(settings.hosts)]
        predicted = trace(lab, new, settings, PRE_SCALE, work)
        real = trace(lab, new, settings, "scale.yml", work)
        return compare(predicted, real, checkout), *differing_files(predicted, new)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SETTINGS", help=", ".join(SETTINGS))
    parser.add_argument("--keep", type=Path, help="a directory for the traces and logs")
    options, checkout, holds = parser.parse_args(), Path(os.environ["KUBESPRAY_DIR"]), True
    print(
        "| settings | tasks that ran | called certain | wrongly certain | wrongly skipped | files rendered | wrongly |"
    )
    print("|---" * 7 + "|")
    with kubespray_lab(checkout) as lab, tempfile.TemporaryDirectory() as scratch:
        for name in options.names or SETTINGS:
            found, files, differing = run(lab, checkout, SETTINGS[name], Path(options.keep or scratch, name))
            wrong = [*found.wrongly_certain.elements()], [*found.wrongly_skipped.elements()], differing
            cells = name, found.ran.total(), f"{found.share:.1%}", *map(len, wrong[:2]), files, len(differing)
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
            print(*(f"  {place}" for each in wrong for place in each), sep="\n", file=sys.stderr)
            holds = holds and found.share >= LEAST_SHARE and not any(wrong)
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
