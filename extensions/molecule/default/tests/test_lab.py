"""The lab itself: what other scenarios rely on, and that its faults are faults."""

import json

import pytest

from tests.lab.hosts import SUDO_USER, LabError, Part, mirror, wait_until

RELEASE = "k8s/release/v{}/bin/linux/amd64"
MANIFEST = "-H 'Accept: application/vnd.oci.image.manifest.v1+json'"
LOGIN = f"-u {mirror.USER}:{mirror.PASSWORD}"
CURL = "curl --silent --max-time 5 --output /dev/null"


def status(host, arguments):
    return int(host.run(f"{CURL} --write-out '%{{http_code}}' {arguments}").stdout)


def test_network_has_no_way_out(lab):
    links = json.loads(lab.run(["ip", "-json", "link"]).stdout)
    routes = json.loads(lab.run(["ip", "-json", "route"]).stdout)

    assert {link["ifname"] for link in links if not link["ifname"].startswith("host")} == {"lo", "br0"}
    assert [route["dst"] for route in routes] == ["10.77.0.0/24"]
    assert lab.run(["sysctl", "-n", "net.ipv4.ip_forward"]).stdout == "0\n"


def test_host_booted_cleanly(host):
    assert host.check_output("systemctl is-system-running") == "running"


def test_kernel_wide_settings_are_read_only(host):
    assert not host.run("test -w /proc/sys/vm/swappiness").succeeded


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (f"{mirror.FILES_URL}/{RELEASE}/kubelet.sha256", 200),
        (f"{mirror.TLS_FILES_URL}/{RELEASE}/kubelet.sha256", 200),
        (f"{mirror.LOGIN_FILES_URL}/{RELEASE}/kubelet.sha256", 200),
        (f"{mirror.TLS_FILES_URL}/private/{RELEASE}/kubelet.sha256", 401),
        (f"--head {MANIFEST} http://{mirror.REGISTRY}/v2/pause/manifests/3.10.1", 200),
        (f"--head {MANIFEST} {LOGIN} https://{mirror.LOGIN_REGISTRY}/v2/pause/manifests/3.10.1", 200),
        (f"--head {MANIFEST} https://{mirror.LOGIN_REGISTRY}/v2/pause/manifests/3.10.1", 401),
        (f"--proxy {mirror.PROXY_URL} http://{mirror.PROXIED_NAME}/{RELEASE}/kubelet.sha256", 200),
        (f"--proxy {mirror.LOGIN_PROXY_URL} https://{mirror.PROXIED_NAME}/{RELEASE}/kubelet.sha256", 200),
        (f"--proxy http://{mirror.NAME}:3129 http://{mirror.PROXIED_NAME}/{RELEASE}/kubelet.sha256", 407),
        (f"http://{mirror.PROXIED_NAME}/{RELEASE}/kubelet.sha256", 0),
    ],
)
def test_mirror_answers(host, lab, arguments, expected):
    assert status(host, arguments.format(lab.cluster.version)) == expected


def test_file_view_lacks_only_the_named_file(host, lab):
    release = RELEASE.format(lab.cluster.version)
    view = lab.mirror.files_without("kubelet")

    assert status(host, f"--head {view}/{release}/kubelet") == 404
    assert status(host, f"--head {view}/{release}/kubeadm") == 200
    assert status(host, f"--head {mirror.FILES_URL}/{release}/kubelet") == 200


def test_registry_view_lacks_only_the_named_image(host, lab):
    view = lab.mirror.registry_without("kube-proxy")
    pull = "ctr images pull --plain-http"

    assert "not found" in host.run(f"{pull} {view}/kube-proxy:v{lab.cluster.version}").stderr
    assert host.run(f"{pull} {view}/pause:3.10.1").succeeded


def test_misspelt_fault_is_an_error(lab):
    with pytest.raises(LabError, match="nothing that matches kube-porxy"):
        lab.mirror.registry_without("kube-porxy")


def test_joined_worker_runs_a_pod_that_reaches_a_service(lab):
    lab.wait_until_ready(lab.host("lab-check"))
    pinned = json.dumps({"spec": {"nodeName": "lab-check"}})
    lab.kubectl("run", "lab-check", f"--image={mirror.BUSYBOX_IMAGE}", f"--overrides={pinned}", "--", "sleep", "inf")
    lab.kubectl("wait", "--for=condition=Ready", "pod/lab-check", "--timeout=90s")

    def reaches_service():
        connect = "nc -w 2 $KUBERNETES_SERVICE_HOST 443 < /dev/null"
        return lab.kubectl("exec", "lab-check", "--", "sh", "-c", connect, check=False).exit_code == 0

    wait_until(reaches_service, "the Service to answer", interval=0.2)
    assert lab.kubectl("get", "pod", "lab-check", "--output=jsonpath={.status.podIP}").stdout.startswith("10.244.")


@pytest.mark.parametrize(("verdict", "curl_exit_code"), [("drop", 28), ("reject", 7)])
def test_blocked_port_until_unblocked(fresh_host, verdict, curl_exit_code):
    fetch = f"{CURL} --connect-timeout 1 {mirror.FILES_URL}"

    fresh_host.block_outgoing(80, verdict=verdict)
    assert fresh_host.run(fetch, check=False).exit_code == curl_exit_code
    fresh_host.unblock()
    assert fresh_host.run(fetch, check=False).exit_code == 0


def test_expired_token_is_refused(lab, fresh_host):
    lab.prepare(fresh_host, without=[Part.CNI_PLUGINS])

    result = lab.join(fresh_host, token=lab.expired_token(), patience=2, check=False)

    assert result.exit_code == 1
    assert "could not find a JWS signature" in result.stderr


def test_playbook_reaches_a_host_as_the_sudo_user(lab, fresh_host, tmp_path):
    inventory = lab.write_inventory(tmp_path / "inventory", [fresh_host], user=SUDO_USER)
    playbook = tmp_path / "whoami.yml"
    playbook.write_text("[{hosts: all, gather_facts: false, tasks: [shell: echo $SUDO_USER $(id -un) > /tmp/who]}]")

    result = lab.playbook("-i", inventory, "-b", playbook, "--limit", fresh_host.name, home=tmp_path)

    assert result.exit_code == 0, result.output
    assert fresh_host.run("cat /tmp/who").stdout == f"{SUDO_USER} root\n"
