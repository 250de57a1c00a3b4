"""The shipped service and timer, installed by the manual's commands on a host with a real systemd."""

import re
import shutil
import subprocess
import sys
import time
from importlib.metadata import version

import pytest
from uv import find_uv_bin

from tests.lab import alert_rules
from tests.lab.collection import build_tarball
from tests.lab.hosts.host_image import SUDO_USER
from tests.lab.process import wait_until
from tests.lab.reports import Report
from tests.lab.state import CHECKOUT, cached

VENV = "/opt/scaleguard/venv"
METRICS = "/var/lib/prometheus/node-exporter"
MISSING = 'scaleguard_join_problem{watch="prod",check="join.missing",status="fail",kind="host",name="never-joined"'


def commands(page, starting_with):
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (CHECKOUT / "docs" / page).read_text())
    (block,) = (each for each in blocks if each.startswith(starting_with))
    return block


def install_ansible(host):
    """The lab has no way out, so in place of pip the packages are copied."""
    wanted = [f"{name}=={version(name)}" for name in ("ansible-core", "cryptography")]
    python = host.run("python3 -c 'import sys; print(*sys.version_info[:2], sep=chr(46))'").stdout.strip()

    def download(path):
        options = [f"--python={sys.executable}", f"--python-version={python}", f"--target={path}", "--compile-bytecode"]
        subprocess.run([find_uv_bin(), "--quiet", "--no-config", "pip", "install", *options, *wanted], check=True)

    packages = cached(f"packages-{python}-{'-'.join(wanted)}", download)
    host.run(f"python3 -m venv --without-pip {VENV}")
    shutil.copytree(packages, f"{host.root}{VENV}/lib/python{python}/site-packages", dirs_exist_ok=True)
    host.run(
        f"cp {VENV}/lib/*/site-packages/bin/ansible* {VENV}/bin; sed -i '1c#!{VENV}/bin/python' {VENV}/bin/ansible*"
    )


@pytest.fixture(scope="module")
def watcher(lab, tmp_path_factory):
    with lab.new_host() as host:
        install_ansible(host)
        shutil.copy(build_tarball(tmp_path_factory.mktemp("tarball")), host.root / "root/collection.tar.gz")
        host.run(
            f"{VENV}/bin/ansible-galaxy collection install -p /usr/share/ansible/collections /root/collection.tar.gz"
        )
        host.run(commands("alerts.md", "useradd"))
        first = lab.control_plane
        host.write(
            "/etc/scaleguard/inventory/group_vars/all.yml", f"ansible_user: {SUDO_USER}\nscaleguard_probe_timeout: 60\n"
        )
        host.write(
            "/etc/scaleguard/inventory/inventory.ini",
            f"[kube_control_plane]\n{first.name} ansible_host={first.address}\n[kube_node]\nnever-joined\n",
        )
        host.run(
            "cd ~scaleguard; install -D -m 600 /dev/stdin .ssh/id_ed25519;"
            f" ssh-keyscan {first.address} > .ssh/known_hosts; chown -R scaleguard .ssh",
            stdin=lab.ssh_key.read_text(),
        )
        host.run(commands("alerts.md", "cd /usr/share"))
        yield host


def shown(host, unit, name):
    return host.run(f"systemctl show --timestamp=unix --value --property={name} {unit}").stdout.strip()


def journal(host, unit):
    return host.run(f"journalctl --no-pager --unit={unit}").stdout


def test_the_timer_runs_a_pass_over_the_inventory_and_comes_again(watcher):
    service, timer = "scaleguard-join-watch.service", "scaleguard-join-watch.timer"
    wait_until(
        lambda: shown(watcher, service, "ExecMainExitTimestampMonotonic") != "0", "a pass", timeout=240, interval=1
    )
    as_node_exporter = watcher.run(f"runuser -u nobody cat {METRICS}/prod.prom", check=False)
    assert MISSING in as_node_exporter.stdout, journal(watcher, service)
    wait_until(lambda: "never-joined" in journal(watcher, service), "the finding in the journal", interval=0.5)
    assert shown(watcher, timer, "UnitFileState") == "enabled"
    wait_until(lambda: shown(watcher, timer, "SubState") == "waiting", "the timer", timeout=240, interval=0.5)
    following = watcher.run(f"date +%s --date='{shown(watcher, timer, 'NextElapseUSecRealtime')}'").stdout
    assert -10 < int(following) - time.time() <= 120


def test_an_inventory_that_is_not_there_fails_the_service(watcher):
    service = "scaleguard-join-watch.service"
    watcher.run(f"systemctl stop scaleguard-join-watch.timer {service}")
    watcher.write("/etc/default/scaleguard", "INVENTORY=/etc/scaleguard/inventory/hosts.yml\n")
    try:
        assert watcher.run(f"systemctl start {service}", check=False).exit_code
    finally:
        watcher.run("rm /etc/default/scaleguard")
    wait_until(lambda: "No inventory was parsed" in journal(watcher, service), "the reason", timeout=10, interval=0.5)


def test_every_runbook_url_can_be_opened_there(watcher):
    (page,) = {rule["annotations"]["runbook_url"].partition("#")[0] for rule in alert_rules.rules().values()}
    assert "\n### JoinHostMissing\n" in watcher.run(f"curl --silent --fail {page}").stdout


def test_the_nightly_service_asks_a_joined_worker_for_what_it_has_already(lab, watcher):
    worker, service = lab.host("join-watch-late"), "scaleguard-as-new.service"
    worker.unblock()
    if lab.kubectl("get", "node", worker.name, check=False).exit_code:
        lab.join(worker, patience=120)
    lab.wait_until_ready(worker)
    inventory = f"[kube_node]\n{worker.name} ansible_host={worker.address}"
    watcher.run(f"ssh-keyscan {worker.address} >> ~scaleguard/.ssh/known_hosts; mkdir /opt/scaleguard/kubespray")
    watcher.run(f"echo '{inventory}' >> /etc/scaleguard/inventory/inventory.ini")
    watcher.write("/etc/default/scaleguard", f"LIMIT={worker.name}\n")
    watcher.run(commands("nightly.md", "install"))
    assert shown(watcher, "scaleguard-as-new.timer", "SubState") == "waiting"

    def run():
        watcher.run(f"systemctl start {service}", check=False, timeout=300)
        metrics = watcher.run(f"runuser -u nobody cat {METRICS}/prod-as-new.prom", check=False).stdout
        assert metrics, journal(watcher, service)
        return Report.read(watcher.root / "var/lib/scaleguard/reports/pre_scale.json"), metrics

    report, metrics = run()
    assert report.hosts[worker.name] != "fail", journal(watcher, service)
    assert report.of("cluster.capacity")[0]["message"].endswith("for 1 new node")
    assert 'scaleguard_as_new_verdict{watch="prod-as-new",verdict="fail"} 0' in metrics

    worker.block_outgoing(5000, verdict="reject")  # the registry; kube-proxy's image is on the worker
    report, metrics = run()
    assert "kube-proxy" in {each["subject"] for each in report.of("artifact.image", "fail")}
    assert 'scaleguard_as_new_verdict{watch="prod-as-new",verdict="fail"} 1' in metrics
