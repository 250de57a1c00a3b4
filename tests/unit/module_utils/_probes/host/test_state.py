"""The inspection, over a fake root directory and servers on the loopback interface."""

import base64
import json
import os
import socket
import subprocess
import sys

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.records import to_plain
from ansible_collections.scaleguard.kube.plugins.module_utils._http.model import Environment, Login
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host import packages
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.listeners import Listener
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.packages import Manager, PackageQuestion
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.platform import missing_controllers
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.port_probes import PortResult, probe_ports
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.reach import Lookup
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.repositories import (
    apt_repositories,
    rpm_repositories,
)
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.state import StateQuestion, read_state
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host.tree import Tree
from tests.lab.certificates import certificate
from tests.lab.loopback.mirror import Mirror
from tests.lab.loopback.process import reserved_port

KEY = "-----BEGIN EC PRIVATE KEY-----\nc2VjcmV0\n-----END EC PRIVATE KEY-----\n"
STATUS = """\
Package: curl
Status: install ok installed

Package: socat
Status: deinstall ok config-files

Package: apt
Status: hold ok installed
Provides: apt-transport-https (= 2.6.1), other
"""


@pytest.fixture
def host(tmp_path):
    def with_files(files):
        for name, text in {"/proc/1/comm": "init\n", **files}.items():
            path = Tree(tmp_path).path(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return Tree(tmp_path)

    return with_files


def look(tree, *parts, **question):
    return read_state(tree, StateQuestion(parts, "/etc/kubernetes", "/etc/kubernetes/ssl", **question), 20)


def test_system(host):
    tree = host(
        {
            "/proc/sys/kernel/osrelease": "5.15.0-1030-kvm\n",
            "/proc/meminfo": "MemTotal:         999424 kB\n",
            "/proc/stat": "cpu  1 2\ncpu0 1 1\ncpu1 0 1\n",
            "/proc/filesystems": "nodev\toverlay\n",
            "/proc/modules": "nf_tables 249856 0 - Live 0x0\n",
            "/lib/modules/5.15.0-1030-kvm/modules.builtin": "kernel/net/bridge/br_netfilter.ko\n",
            "/lib/modules/5.15.0-1030-kvm/modules.dep": "kernel/vxlan.ko.zst: kernel/ip_vs.ko\nkernel/ipip.ko.xz:\n",
            "/etc/modprobe.d/cis.conf": "install ipip /bin/false\nblacklist vxlan\n# install vxlan /bin/true\n",
            "/etc/containerd/config.toml": "[plugins.cri.containerd.runtimes.runc.options]\n  SystemdCgroup = false\n",
        }
    )
    states = {
        "nf_tables": "present",
        "br_netfilter": "present",
        "vxlan": "present",
        "ipip": "disabled",
        "ip_vs": "absent",
        "overlay": "present",
    }
    assert to_plain(look(tree, "system", modules=tuple(states)).system) == {
        "init": "init",
        "memory_mb": 976,
        "kernel": "5.15.0-1030-kvm",
        "modules": states,
        "containerd_cgroup_driver": "cgroupfs",
        "cpus": 2,
        "containerd_disables_cri": False,
        "has_kernel_log": False,
        "containerd_snapshotter": "overlayfs",
    }


@pytest.mark.parametrize("name", ["config.toml", "conf.d/docker.toml"])
def test_cri_is_disabled_in_the_main_file_or_in_an_imported_one(host, name):
    files = {"/etc/containerd/config.toml": 'imports = ["conf.d/*.toml"]\n'}
    tree = host(files | {f"/etc/containerd/{name}": 'disabled_plugins = ["io.containerd.grpc.v1.cri"]\n'})
    assert look(tree, "system").system.containerd_disables_cri


def test_leftovers_carry_certificates_and_no_key(host):
    ca, client = certificate(), certificate("system:node:w1")
    encoded = base64.b64encode(ca.encode()).decode()
    tree = host(
        {
            "/etc/kubernetes/kubelet.conf": f"    certificate-authority-data: {encoded}\n"
            "    client-certificate: /var/lib/kubelet/pki/current.pem\n    token: hunter2\n",
            "/var/lib/kubelet/pki/current.pem": client + KEY,
            "/proc/7/comm": "dockerd\n",
            "/var/lib/docker/containers/a/config.v2.json": '{"Name": "/db", "State": {"Running": true}}',
            "/var/lib/docker/containers/b/config.v2.json": '{"Name": "/old", "State": {"Running": false}}',
        }
    )
    found = look(tree, "leftovers").leftovers
    assert (found.kubelet_conf.ca, found.kubelet_conf.client) == (ca.strip(), client.strip())
    assert found.runtimes == {"docker": ("db",)}
    assert not any(secret in json.dumps(to_plain(found)) for secret in ("c2VjcmV0", "hunter2"))


@pytest.mark.skipif(sys.byteorder != "little", reason="the table is that of a little-endian kernel")
def test_listeners(host):
    row = "0: {} 00000000:0000 {} 00000000:00000000 00:00000000 00000000 0 0 {} 1\n".format
    tree = host(
        {
            "/proc/net/tcp": "sl\n" + row("0100007F:192B", "0A", 11) + row("0100007F:280A", "01", 12),
            "/proc/net/tcp6": "sl\n" + row("0" * 32 + ":280A", "0A", 13) + row("0" * 32 + ":0016", "0A", 14),
            "/proc/9/comm": "nginx\n",
            "/proc/9/cgroup": "0::/kubepods.slice/x\n",
            "/proc/8/comm": "python3\n",
            "/proc/8/cgroup": "1:name=systemd:/system.slice/squatter.service\n0::/\n",
            "/proc/8/fd/0": "",
            "/proc/9/fd/0": "",
        }
    )
    tree.path("/proc/9/fd/3").symlink_to("socket:[11]")
    tree.path("/proc/8/fd/3").symlink_to("socket:[13]")
    found = look(tree, "listeners", ports=(6443, 10250)).listeners
    assert found == (
        Listener("127.0.0.1", 6443, "nginx", in_pod=True),
        Listener("::", 10250, "python3", unit="squatter.service"),
    )


def test_a_part_fails_alone_and_nothing_is_written(host, tmp_path):
    tree = host({"/etc/machine-id/is-a-directory": "", "/etc/resolv.conf": "#nameserver 1.1.1.1\nnameserver ::1\n"})
    before = sorted(tmp_path.rglob("*"))
    seen = look(
        tree, "identity", "resolvers", "volumes", resolver_files=("/etc/resolv.conf", "/no"), directories=("/a/b",)
    )
    assert list(seen.unread) == ["identity"]
    assert seen.resolvers == {"/etc/resolv.conf": ("::1",)}
    assert seen.volumes["/a/b"].device == tmp_path.stat().st_dev
    assert sorted(tmp_path.rglob("*")) == before


def test_a_malformed_file_is_not_quoted(host):
    tree = host({"/etc/yum.repos.d/a.repo": "password=hunter2\n"})
    seen = look(tree, "packages", packages=PackageQuestion(Manager.DNF, index_lifetime=0))
    assert seen.unread == {"packages": "what was read is malformed (MissingSectionHeaderError)"}


def test_a_file_without_an_end_is_refused(host):
    tree = host({"/etc/hostname": ""})
    tree.path("/etc/endless").symlink_to("/dev/zero")
    seen = look(tree, "resolvers", resolver_files=("/etc/endless",))
    assert seen.unread["resolvers"].endswith("/etc/endless: larger than 64 MiB")


def test_apt_repositories(host):
    tree = host(
        {
            "/etc/apt/sources.list": "# deb http://off.test/ x main\n"
            "deb [arch=amd64] https://a.test/deb/ /\ndeb cdrom:x y z\n",
            "/etc/apt/sources.list.d/u.sources": "Types: deb\nURIs: http://b.test/ubuntu\n"
            "Suites: noble\n noble-updates\n"
            "\nEnabled: no\nURIs: http://off.test\nSuites: x\n",
            "/etc/apt/auth.conf.d/a.conf": "machine a.test/deb\nlogin me\npassword pw\n"
            "machine b.test login no password no",
        }
    )
    dump = 'Acquire::http::Proxy "http://own.test:3128";\nAcquire::http::Proxy::b.test "DIRECT";\n'
    found = apt_repositories(tree, dump, Environment("http://given.test"))
    assert [(each.urls[:1], each.proxies.http_proxy, each.login) for each in found] == [
        (("https://a.test/deb/InRelease",), "http://own.test:3128", Login("me", "pw")),
        ((), "", None),
        (("http://b.test/ubuntu/dists/noble/InRelease",), "", None),
        (("http://b.test/ubuntu/dists/noble-updates/InRelease",), "", None),
    ]


def test_rpm_repositories(host):
    tree = host(
        {
            "/etc/dnf/dnf.conf": "[main]\nproxy=http://p.test\nskip_if_unavailable=False\n",
            "/etc/dnf/vars/contentdir": "pub/rocky\n",
            "/etc/yum.repos.d/r.repo": "[base]\nbaseurl=http://r.test/$contentdir/$releasever/${basearch}/\n"
            "[off]\nbaseurl=http://off.test\nenabled=0\n"
            "[extra]\nmetalink=https://m.test/?r=$releasever\nproxy=_none_\nskip_if_unavailable=1\n"
            "[cdn]\nbaseurl=https://cdn.test\nsslclientcert=/x.pem\n[odd]\nbaseurl=http://r.test/$unknown\n",
        }
    )
    found = rpm_repositories(tree, {"releasever": "9", "basearch": "aarch64"}, None)
    assert [(each.urls, each.proxies.http_proxy, each.optional) for each in found] == [
        (("http://r.test/pub/rocky/9/aarch64/repodata/repomd.xml",), "http://p.test", False),
        (("https://m.test/?r=9",), "", True),
        ((), "http://p.test", False),
        ((), "http://p.test", False),
    ]


@pytest.mark.parametrize(("wanted", "age", "asked"), [("socat", 0, True), ("curl", 90000, True), ("curl", 0, False)])
def test_repositories_are_asked_only_if_apt_would(host, tmp_path, monkeypatch, wanted, age, asked):
    monkeypatch.setattr(packages, "unresolved_debs", lambda *_arguments, **_options: ())
    monkeypatch.setattr(packages, "output_of", lambda *_arguments, **_options: "")
    (tmp_path / "mirror").mkdir()
    with Mirror(tmp_path / "mirror") as mirror:
        mirror.put("good/dists/stable/Release")
        url = mirror.url.replace("://", "://me:hunter2@")
        sources = f"deb {url}/good stable main\ndeb {url}/t0ken stable main\n"
        tree = host({"/etc/apt/sources.list": sources, "/var/lib/dpkg/status": STATUS, "/var/lib/apt/lists/lock": ""})
        lists = tree.path("/var/lib/apt/lists")
        os.utime(lists, (0, lists.stat().st_mtime - age))
        question = PackageQuestion(Manager.APT, (wanted, "apt-transport-https"), 86400)
        found = look(tree, "packages", packages=question).packages
        assert bool(mirror.requests) is asked
    assert found.missing == (("socat",) if wanted == "socat" else ())
    assert [each.failure and each.failure.http_status for each in found.sources] == ([None, 404] if asked else [])
    assert not any(secret in json.dumps(to_plain(found)) for secret in ("hunter2", "t0ken"))


def test_a_held_lock_is_seen(host):
    tree, question = host({"/var/lib/dpkg/lock-frontend": ""}), PackageQuestion(Manager.APT)
    hold = "import fcntl, sys; fcntl.lockf(f := open(sys.argv[1], 'w'), fcntl.LOCK_EX); print(); sys.stdin.read()"
    command = [sys.executable, "-uc", hold, tree.path("/var/lib/dpkg/lock-frontend")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert "lock-frontend" in look(tree, "packages", packages=question).packages.lock_holder
    assert not look(tree, "packages", packages=question).packages.lock_holder


def test_port_probes():
    with reserved_port() as port:
        assert probe_ports(["127.0.0.1"], 20, port) == {"127.0.0.1": PortResult.CLOSED}
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert probe_ports(["127.0.0.1"], 20, server.getsockname()[1]) == {"127.0.0.1": PortResult.OPEN}


@pytest.mark.parametrize(("proxy", "expected"), [(None, "http://own.test"), ("", ""), ("http://new.test",) * 2])
def test_kubespray_replaces_or_deletes_only_the_proxy_of_dnf_conf(host, proxy, expected):
    repositories = "[a]\nbaseurl=http://a.test\n[b]\nbaseurl=http://b.test\nproxy=http://b.proxy\n"
    tree = host({"/etc/dnf/dnf.conf": "[main]\nproxy=http://own.test\n", "/etc/yum.repos.d/r.repo": repositories})
    assert [each.proxies.http_proxy for each in rpm_repositories(tree, {}, proxy)] == [expected, "http://b.proxy"]


@pytest.mark.parametrize(("program", "names"), [("dnf-3", ["dead", "dear"]), ("dnf5", ["dear", "distro"])])
def test_only_dnf5_has_overrides(host, program, names):
    tree = host(
        {
            f"/usr/bin/{program}": "",
            "/etc/yum.repos.d/r.repo": "[dead]\nbaseurl=http://a.test\n[dear]\nbaseurl=http://b.test\n",
            "/usr/share/dnf5/repos.d/d.repo": "[distro]\nbaseurl=http://c.test\n",
            "/etc/dnf/repos.override.d/10.repo": "[de*]\nenabled=0\n",
            "/usr/share/dnf5/repos.override.d/10.repo": "[distro]\nenabled=0\n",
            "/usr/share/dnf5/repos.override.d/20.repo": "[dear]\nenabled=1\n[new]\nbaseurl=http://d.test\n",
        }
    )
    tree.path("/usr/bin/dnf").symlink_to(program)
    assert [each.name.split()[0] for each in rpm_repositories(tree, {}, None)] == names


@pytest.mark.parametrize(
    ("program", "proxy", "expected"),
    [
        ("dnf-3", "", ((), "", False)),
        ("dnf5", None, (("http://a.test/repodata/repomd.xml",), "http://own.test", True)),
        ("dnf5", "", (("http://a.test/repodata/repomd.xml",), "http://site.test", True)),
    ],
)
def test_dnf5_has_drop_ins_below_dnf_conf(host, program, proxy, expected):
    tree = host(
        {
            f"/usr/bin/{program}": "",
            "/etc/yum.repos.d/r.repo": "[a]\nbaseurl=http://$server\n",
            "/usr/share/dnf5/vars.d/server": "a.test\n",
            "/usr/share/dnf5/libdnf.conf.d/20-defaults.conf": "[main]\nskip_if_unavailable=True\n",
            "/etc/dnf/libdnf5.conf.d/10-site.conf": "[main]\nskip_if_unavailable=False\nproxy=http://site.test\n",
            "/etc/dnf/dnf.conf": "[main]\nproxy=http://own.test\n",
        }
    )
    tree.path("/usr/bin/dnf").symlink_to(program)
    (found,) = rpm_repositories(tree, {}, proxy)
    assert (found.urls, found.proxies.http_proxy, found.optional) == expected


def test_repositories_that_kubespray_adds_are_tried_with_their_keys(host, tmp_path):
    (tmp_path / "mirror").mkdir()
    with Mirror(tmp_path / "mirror") as mirror:
        mirror.put("docker/repodata/repomd.xml")
        added = {"/etc/yum.repos.d/docker.repo": f"[docker]\nbaseurl={mirror.url}/docker\nenabled=0\n"}
        question = PackageQuestion(
            Manager.DNF, added=added, keys={f"{mirror.url}/gpg": "AB", f"{mirror.url}/held": "4B4559"}
        )
        found = look(
            host({"/etc/yum.repos.d/own.repo": "[own]\n", "/etc/apt/trusted.gpg": "a KEY"}),
            "packages",
            packages=question,
        ).packages
    assert [each.failure and each.failure.http_status for each in found.sources] == [404, None]


@pytest.mark.parametrize(
    ("hosts", "expected"),
    [("127.0.0.1 me OWN.invalid # x\n", Lookup.HOSTS_FILE), ("127.0.0.1 me # localhost\n", Lookup.ELSEWHERE)],
)
def test_a_name_in_the_hosts_file(host, hosts, expected):
    name = "own.invalid" if expected is Lookup.HOSTS_FILE else "localhost"
    assert look(host({"/etc/hosts": hosts}), "own_name", own_name=name).own_name is expected


@pytest.mark.skipif(os.geteuid() != 0, reason="a raw socket needs root")
def test_the_loopback_address_answers_a_ping(host):
    assert look(host({}), "ping", pinged="127.0.0.1").ping is True


@pytest.mark.parametrize(
    ("version", "files", "missing"),
    [
        (2, {"/sys/fs/cgroup/cgroup.controllers": "cpuset cpu io pids\n"}, ("memory",)),
        (
            1,
            {"/proc/cgroups": "#a b c enabled\ncpu 1 1 1\ncpuacct 1 1 1\ncpuset 2 1 1\nmemory 0 1 0\npids 3 1 1\n"},
            ("devices", "freezer", "memory"),
        ),
    ],
)
def test_cgroup_controllers(host, version, files, missing):
    assert missing_controllers(host(files), version) == missing


def test_the_last_drop_in_that_sets_a_command_counts(host):
    tree = host(
        {
            "/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf": (
                '# a note\n[Service]\nEnvironment="A=b"\nExecStart=\n ExecStart=-/usr/bin/kubelet \\\n--v=2 %i\n'
            ),
            "/etc/systemd/system/kubelet.service.d/20-limits.conf": "[Service]\nLimitNOFILE=1\n",
            "/usr/lib/systemd/system/containerd.service.d/a.conf": "[Service]\nExecStart=/hidden\n",
            "/etc/systemd/system/containerd.service.d/a.conf": "",
        }
    )
    overrides = look(tree, "leftovers").leftovers.overrides
    assert {unit: (each.program, each.exists) for unit, each in overrides.items()} == {
        "kubelet": ("/usr/bin/kubelet", False)
    }


def test_the_names_in_a_sysctl_file(host):
    tree = host({"/etc/sysctl.conf": "#a.b=1\n ; c.d=1\n\nnet.ipv4.ip_forward = 1\r\n-vm.x=0"})
    assert look(tree, "sysctl_file", sysctl_file="/etc/sysctl.conf").sysctl_file == ("net.ipv4.ip_forward", "-vm.x")
