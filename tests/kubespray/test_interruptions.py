"""A cut network and Ctrl-C in mid-run, over SSH and with the patience of kubespray's ansible.cfg."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.lab.hosts import network
from tests.lab.process import wait_until
from tests.lab.reports import Report
from tests.lab.traces import Traces


@pytest.fixture
def traces(tmp_path_factory):
    return Traces(tmp_path_factory.mktemp("traces"))


@pytest.fixture
def held_run(lab, tmp_path, traces):
    """Starts pre_scale, and yields once its first host waits for a mirror that drops every packet."""

    @contextmanager
    def start(hosts, probe_timeout):
        mirror = lab.host("mirror").address
        hosts[0].block_outgoing(to=mirror)
        variables = {"scaleguard_probe_timeout": probe_timeout, "scaleguard_report_dir": str(tmp_path)}
        inventory = lab.write_inventory(tmp_path / "inventory", hosts, variables)
        command = ("-i", inventory, "-b", "scaleguard.kube.pre_scale", "--limit", ",".join(h.name for h in hosts))
        with ThreadPoolExecutor(1) as pool:
            run = pool.submit(lab.playbook, *command, home=tmp_path, env={"TMPDIR": traces.env["TMPDIR"]}, timeout=120)
            wait_until(lambda: hosts[0].run(f"ss -Htn state syn-sent dst {mirror}").stdout, "the probes", interval=0.2)
            yield run

    return start


def test_a_host_that_is_cut_off_in_mid_call_is_named_and_the_other_passes(lab, held_run, tmp_path, traces):
    with lab.new_host() as lost, lab.new_host() as good, held_run([lost, good], "5s") as run:
        lost.block_outgoing(to=network.address(network.CONTROLLER))
        assert run.result().exit_code == 2, run.result().output

    report = Report.read(tmp_path / "pre_scale.json")
    assert report.problems == {("host.access", "fail", "timeout")}
    assert report.hosts == {lost.name: "fail", good.name: "pass"}
    wait_until(lambda: not traces.processes(), "the run's processes to end", timeout=30)


def test_ctrl_c_leaves_no_ssh_and_no_report(lab, held_run, tmp_path, traces):
    with lab.new_host() as host, held_run([host], "10m") as run:
        (leader,) = (pid for pid, command in traces.processes().items() if command.startswith("timeout\0"))
        os.killpg(leader, signal.SIGINT)
        assert "User interrupted execution" in run.result().output
        wait_until(lambda: not traces.processes(), "the run's processes to end", timeout=30)

    assert list(tmp_path.glob("pre_scale.*")) == []
