"""What is read from certificates, journals, leases and the smoke pod's exit code."""

import shutil
import subprocess

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.certificates import node_in
from ansible_collections.scaleguard.kube.plugins.module_utils._core.excerpts import quoted
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.objects import lease_from
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.symptoms import symptom_in
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial import scripts as smoke
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.journal import telling
from tests.lab.loopback.kubelets import request_pem

ERROR = "E1225 13:00:00.000001     812 run.go:72] "


@pytest.mark.parametrize(("name", "node"), [("system:node:w1.example", "w1.example"), ("admin", "")])
def test_a_request_names_its_node(name, node):
    assert node_in(request_pem(name)) == node


@pytest.mark.parametrize(
    "line",
    [
        "token abcdef.hunter2hunter2xx is invalid",
        "GET https://user:hunter2@registry/v2/ failed",
        "Authorization: Bearer hunter2",
        r"err=\"{\"password\": \"hunter2\"}\"",
        "container &Container{Env:[]EnvVar{EnvVar{Name:A,Value:hunter2,},},} start failed",
        f"{'x ' * 200} https://user:hunter2{'y' * 300}@registry/",
    ],
)
def test_an_excerpt_holds_no_secret(line):
    assert "hunter2" in line
    assert "hunter2" not in quoted(line)


@pytest.mark.parametrize(
    ("journal", "lines"),
    [
        ([f"{ERROR}try 1 failed", "I1225 13:00:00.1 812 a.go:1] fine", f"{ERROR}try 2 failed"], ["try 2 failed"]),
        ([f"{ERROR}old", "Started kubelet.service.", f"{ERROR}invalid capacity 0"], []),
        ([f'{ERROR}"command failed" err=swap', "Started kubelet.service."], ['"command failed" err=swap']),
        ([f"{ERROR}a passing error", "Stopped kubelet.service."], ["Stopped kubelet.service."]),
        (
            [f'{ERROR}"command failed" err=no config', "Started kubelet.service.", "Stopped kubelet.service."],
            ["Stopped kubelet.service."],
        ),
        (['time="2026-12-25T13:00:00Z" level=error msg="no cni"'], ['"no cni"']),
    ],
)
def test_a_journal_is_cut_to_what_tells(journal, lines):
    assert telling(journal, "unit", 3) == tuple(f"unit: {line}" for line in lines)


def test_a_leases_age_does_not_rest_on_the_nodes_clock():
    stamp = {"time": "1970-01-01T00:01:40Z", "fieldsV1": {"f:spec": {"f:renewTime": {}}}}
    lease = {"metadata": {"managedFields": [stamp]}, "spec": {"renewTime": "2030-01-01T00:00:00.000000Z"}}
    assert lease_from(lease).renewed == 100


@pytest.mark.parametrize(
    ("tools", "mode", "code"),
    [
        ({"nc": "true"}, "no-dns", 0),
        ({"nc": "true", "nslookup": '[ "$1" = kubernetes.default.svc.corp. ]'}, "dns", 0),
        ({"nc": "false"}, "dns", smoke.NO_SERVICE),
        ({"nc": "true", "nslookup": "false"}, "dns", smoke.NO_DNS),
        ({"nc": "true"}, "dns", smoke.NO_TOOL),
    ],
)
def test_the_smoke_script_says_what_failed(tmp_path, tools, mode, code):
    for name, body in {"sleep": "true", **tools}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "resolv.conf").write_text("search default.svc.corp svc.corp corp\nnameserver 10.96.0.10\n")
    command = [shutil.which("sh"), "-c", smoke.SMOKE, "smoke", mode, tmp_path / "resolv.conf"]
    assert subprocess.call(command, env={"PATH": str(tmp_path)}) == code


def test_a_plugin_that_containerd_could_not_load_counts_until_its_next_start():
    start = 'time="t" level=info msg="starting containerd"'
    refusal = (
        'time="t" level=warning msg="failed to load plugin io.containerd.grpc.v1.cri" error="invalid plugin config"'
    )
    journal = [start, refusal, "Started containerd."]
    assert "invalid plugin config" in telling(journal, "containerd", 1)[0]
    assert telling([*journal, "Stopped containerd.", start, "Started containerd."], "containerd", 1) == ()


def test_a_kubelet_that_waits_for_its_join_has_no_symptom():
    waits = (
        "failed to load kubelet config file, path: /var/lib/kubelet/config.yaml, error: open: no such file or directory"
    )
    assert symptom_in([waits]) is None


def test_a_long_line_keeps_its_symptom():
    before, after = "RunPodSandbox for a pod failed: " * 9, "workdir=/srv/containerd/snapshots/2/work," * 9
    line = f'time="t" level=error msg="{before}failed to mount rootfs component: {after} err: invalid argument"'
    assert symptom_in(telling([line], "containerd", 1)).cause == "snapshotter"
