# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""post_scale after a real scale.yml that stopped before it installed the kubelet."""

import json
from pathlib import Path

from tests.lab.matrix import bench
from tests.lab.matrix.cases import HOSTS

FAULTS = {
    "sysctl_unknown": "net.ipv4.no_such_key",
    "package_in_no_repository": "conntrack",
    "access_ip_silent": "192.0.2.7",
}


def test_it_names_what_stopped_each_host(lab, tmp_path):
    checkout, hosts = Path(lab.cluster.kubespray_dir), {name: HOSTS[name] for name in FAULTS}
    impatient = {"any_errors_fatal": False, "pkg_install_retries": 1, "retry_stagger": 1}
    settings = {"scaleguard_report_dir": str(tmp_path), "scaleguard_ready_timeout": 20, "scaleguard_probe_timeout": 60}
    with bench.set_up(lab, hosts, checkout, tmp_path) as ready:
        assert ready.play(checkout / "scale.yml", "-e", json.dumps(impatient), timeout=1800).exit_code == 2
        run = ready.play("scaleguard.kube.post_scale", "-e", json.dumps(settings))
    print(run.output)
    failed = [
        each for each in json.loads((tmp_path / "post_scale.json").read_text())["findings"] if each["status"] == "fail"
    ]
    for name, words in FAULTS.items():
        (finding,) = (each for each in failed if ready.newcomers[name].name in each["hosts"])
        assert (finding["cause"], words in finding["message"]) == ("kubelet_not_installed", True)
