"""What host.kubelet says of flags, gates and settings, held against the real kubelet.

It validates them, and then ends for want of its kubeconfig, before it has changed anything.
"""

import subprocess

import pytest
import yaml

from ansible_collections.scaleguard.kube.plugins.module_utils._core.versions import find_version
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.arrival.symptoms import symptom_in
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.platform import Platform
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.storage import Volume
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.system import System
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.host.kubelet import kubelet
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubelet import kubelet_of
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.needs import Directory, Needs, Use
from tests.lab import conda

VERSION = "1.34.3"


@pytest.mark.parametrize(
    ("flags", "settings", "cause"),
    [
        ("--max_pods 50 --v=2", {"noSuchKey": 1}, ""),
        ("--network-plugin=cni", {}, "unknown_flag"),
        ("max-pods=50", {}, "malformed"),
        ("- - v = 2", {}, "malformed"),
        ("--feature-gates=NodeSwap=true,KubeletCrashLoopBackOffMax=F", {}, ""),
        ("--feature-gates=NodeSwap=false", {}, "locked_gate"),
        ("--feature-gates=NodeSwap=maybe", {}, "bad_value"),
        ("", {"featureGates": {"AppArmor": True}}, "unknown_gate"),
        ("", {"featureGates": "NodeSwap"}, "malformed"),
        ("--node-labels=a.node.kubernetes.io/b=c,topology.kubernetes.io/zone=a,notk8s.io/a=b", {}, ""),
        ("--node-labels=node-role.kubernetes.io/worker=", {}, "reserved_label"),
        ("", {"imageGCHighThresholdPercent": 75}, "conflict"),
        ("--image-gc-low-threshold=70", {"imageGCHighThresholdPercent": 75}, ""),
        ("", {"enforceNodeAllocatable": ["pods", "kube-reserved"]}, "conflict"),
        ("", {"enforceNodeAllocatable": ["pods", "kube-reserved"], "kubeReservedCgroup": "/k"}, ""),
    ],
)
def test_the_kubelet_agrees(tmp_path, flags, settings, cause):
    text = yaml.safe_dump({"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", **settings})
    (tmp_path / "config.yaml").write_text(text)
    program = conda.environment(f"kubernetes-node=={VERSION}") / "bin/kubelet"
    own = [f"--{name}={tmp_path / name}" for name in ("kubeconfig", "root-dir", "cert-dir")]
    real = subprocess.run(
        [program, f"--config={tmp_path / 'config.yaml'}", *own, *flags.split()],
        capture_output=True,
        text=True,
        check=False,
        timeout=60,
    )
    assert ("invalid kubeconfig" in real.stderr) == (not cause), real.stderr[-400:]
    assert not cause or symptom_in([real.stderr]).cause == "kubelet_option"

    given = kubelet_of(find_version(VERSION), f'KUBELET_ARGS="{flags}"', text)
    needs = Needs(directories=(Directory("/", Use.KUBELET),))
    findings = kubelet(given, needs, System(), {"/": Volume("/", 1, 0, 0)}, Platform())
    assert [each.cause for each in findings] == [cause]
