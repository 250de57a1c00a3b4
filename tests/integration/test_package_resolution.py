"""Which packages the real apt and dnf could install, from repositories made here."""

import hashlib
import os
import shutil
import subprocess

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._probes.host import resolution
from tests.lab.hosts import debian

DEBS = {"good": "", "needy": "Depends: nowhere\n", "provider": "Provides: virtual\n"}
SPEC = "Name: good\nVersion: 1\nRelease: 1\nSummary: a\nLicense: a\nProvides: virtual = 2\n%description\n%files\n"


def listing(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture
def apt_host(tmp_path, mirror, monkeypatch):
    if not shutil.which("apt-get"):
        pytest.skip("this machine has no apt")
    rest = "Version: 1\nArchitecture: all\nFilename: a.deb\nSize: 1\n"
    index = "\n".join(f"Package: {name}\n{rest}{more}" for name, more in DEBS.items()).encode()
    digest = f" {hashlib.sha256(index).hexdigest()} {len(index)} Packages"
    mirror.put("flat/Packages", index)
    mirror.put("flat/Release", f"Date: Thu, 01 Jan 2015 00:00:00 UTC\nSHA256:\n{digest}\n".encode())
    files = {
        "etc/apt/sources.list": f"deb [trusted=yes] {mirror.url}/flat ./\n",
        "etc/apt/apt.conf.d/hook": f'APT::Update::Post-Invoke-Success {{"touch {tmp_path}/stamp";}};\n',
        "var/lib/dpkg/status": "",
        "var/lib/apt/lists/partial/.keep": "",
        "apt.conf": f'Dir "{tmp_path}/";\nDir::State::status "{tmp_path}/var/lib/dpkg/status";\n',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path


@pytest.mark.parametrize(
    ("names", "refreshes", "expected"),
    [
        (["good", "virtual"], True, ()),
        (["good", "absent", "go.d"], True, ("absent", "go.d")),
        (["needy"], True, ("needy",)),
        (["good"], False, ("good",)),
    ],
)
def test_apt(apt_host, names, refreshes, expected):
    before = listing(apt_host)
    assert resolution.unresolved_debs(names, 60, refreshes=refreshes, proxies=()) == expected
    assert listing(apt_host) == before


def test_apt_out_of_time_tells_nothing(apt_host):
    assert resolution.unresolved_debs(["absent"], 0, refreshes=True, proxies=()) is None


def test_dnf(tmp_path, monkeypatch):
    if os.geteuid() == 0 and shutil.which("apt-get"):
        debian.install_machine_packages(("createrepo-c", "dnf", "rpm"))
    if not all(map(shutil.which, ("createrepo_c", "dnf", "rpmbuild"))):
        pytest.skip("dnf, rpmbuild and createrepo_c are installed only for root")
    (tmp_path / "good.spec").write_text(SPEC)
    subprocess.run(["rpmbuild", "--quiet", "-bb", f"--define=_topdir {tmp_path}", tmp_path / "good.spec"], check=True)
    subprocess.run(["createrepo_c", "--quiet", tmp_path / "RPMS"], check=True)
    real = resolution.output_of

    def on_that_host(program, *arguments, **options):
        return real(program, "--releasever=9", f"--setopt=reposdir={tmp_path}", *arguments, **options)

    monkeypatch.setattr(resolution, "output_of", on_that_host)
    (tmp_path / "own.repo").write_text(f"[own]\nname=own\nbaseurl=file://{tmp_path}/RPMS\n")
    assert resolution.unresolved_rpms(["good", "virtual", "absent"], 60, "") == ("absent",)
    (tmp_path / "lost.repo").write_text(f"[lost]\nname=lost\nbaseurl=file://{tmp_path}/no\nskip_if_unavailable=1\n")
    assert resolution.unresolved_rpms(["absent"], 60, None) is None
