"""Does a node work? Asked with kubectl alone, so that the answer owes nothing to the collection."""

from __future__ import annotations

import json
import uuid

from tests.lab.hosts import Lab, LabError, mirror, wait_until

_PATIENCE = 60
_OLDEST_KUBELET = 3


def defect(lab: Lab, node: str) -> str:
    """The first thing that is wrong with `node`; empty if it works."""
    found = lab.kubectl(
        "get", "node", node, "--ignore-not-found", "--output=jsonpath={.status.nodeInfo.kubeletVersion}"
    )
    if not found.stdout:
        return "no Node"
    server = json.loads(lab.kubectl("get", "--raw=/version").stdout)["gitVersion"]
    if not 0 <= _minor(server) - _minor(found.stdout) <= _OLDEST_KUBELET:
        return f"kubelet {found.stdout} is unsupported with API server {server}"
    if not _succeeds(lab, "wait", f"node/{node}", "--for=condition=Ready", "--timeout=10s"):
        return "NotReady"
    pod = f"trial-{uuid.uuid4().hex[:8]}"
    placement = json.dumps({"spec": {"nodeName": node}})
    lab.kubectl("run", pod, f"--image={mirror.BUSYBOX_IMAGE}", f"--overrides={placement}", "--command", "sleep", "3600")
    try:
        return _pod_defect(lab, pod)
    finally:
        lab.kubectl("delete", "pod", pod, "--force")


def _pod_defect(lab: Lab, pod: str) -> str:
    if not _succeeds(lab, "wait", f"pod/{pod}", "--for=condition=Ready", "--timeout=10s"):
        return "Ready, but no pod starts"
    if not _succeeds(lab, "exec", pod, "--", "true"):
        return "Ready, but exec fails"
    connect = 'nc -w 5 "$KUBERNETES_SERVICE_HOST" "$KUBERNETES_SERVICE_PORT" < /dev/null'
    if not _succeeds(lab, "exec", pod, "--", "sh", "-c", connect):
        return "Ready, but a pod reaches no Service"
    if not _succeeds(lab, "exec", pod, "--", "nslookup", "-type=a", "kubernetes.default.svc.cluster.local"):
        return "Ready, but a pod reaches no cluster DNS"
    return ""


def _succeeds(lab: Lab, *arguments: str) -> bool:
    try:
        wait_until(lambda: lab.kubectl(*arguments, check=False, timeout=40).exit_code == 0, "kubectl", _PATIENCE, 5)
    except LabError:
        return False
    return True


def _minor(version: str) -> int:
    return int(version.split(".")[1])
