# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""One pre_scale in which every host but one meets another fault, after it has answered its first call."""

import itertools
import sys

from tests.lab.artifacts.scripted import Answer, Raw, Scripted

OK = b"HTTP/1.1 200 OK\r\n\r\n"
MIRRORS = {
    "trickle": Raw(itertools.chain([OK], itertools.repeat(b"x")), 0.1),
    "loop": Answer(302, headers={"Location": "/loop"}),
    "endless": Raw(itertools.chain([OK], itertools.repeat(b"x" * 2**16))),
}

# Ansible runs each command through this shell. From the call of the probes on, FAULT comes first.
SHELL = """#!/bin/sh
case "$2" in *AnsiballZ_scaleguard_run_probes.py*) touch "$0.struck" ;; esac
case "$2" in *chmod*) ;; *{python}*|*"rm -f"*) [ -e "$0.struck" ] && {{ {fault}; }} ;; esac
exec /bin/sh "$@"
"""
FAULTS = {
    "hangs": "sleep 600",
    "killed": "kill -9 $(cut -d' ' -f6 /proc/$$/stat); sleep 600",  # the call's own process, which leads the session
    "babbles": r"printf '{{ 6 * 7 }} \033[2J <b>\n' >&2; exit 1",
    "garbles": """echo '{"answer": {"artifacts": 7}}'; exit""",
    "trips-a-check": """/bin/sh "$@" | sed 's/"api_probes": \\[[^]]*]/"api_probes": [null]/'; exit""",
}


def test_each_fault_is_named_and_the_sound_host_passes(site, traces):
    for host, fault in FAULTS.items():
        shell = site.directory / host
        shell.write_text(SHELL.format(python=sys.executable, fault=fault))
        shell.chmod(0o755)
        site.workers[host] = {"ansible_shell_executable": str(shell)}
        # Only a host that is still there can be rid of Ansible's copy of the module.
        site.workers[host] |= {} if host == "trips-a-check" else {"ansible_remote_tmp": str(site.directory / "far")}
    site.workers["hangs"]["scaleguard_probe_timeout"] = 0.5
    with Scripted(lambda request: MIRRORS[request.path.strip("/")]) as mirror:
        site.workers["worker7"] = {
            "scaleguard_files": [f"{mirror.url}/{name}" for name in MIRRORS],
            "scaleguard_probe_timeout": 5,
        }
        run, report = site.pre_scale("--forks=8", env=traces.env)

    assert run.exit_code == 2
    assert report.hosts == {"worker6": "pass", **dict.fromkeys(("worker7", *FAULTS), "fail")}, run.output
    access = {each["hosts"][0]: each for each in report.of("host.access") if each["status"] != "pass"}
    assert {host: each["cause"] for host, each in access.items()} == {
        "hangs": "timeout",
        "killed": "internal_error",
        "babbles": "module_failed",
        "garbles": "internal_error",
    }
    assert "killed by signal 9" in access["killed"]["message"]
    assert r"{{ 6 * 7 }} \x1b[2J <b>" in run.stdout

    files = {each["subject"]: each for each in report.of("artifact.file")}
    assert {name: (files[name]["status"], files[name]["cause"]) for name in MIRRORS} == {
        "trickle": ("unknown", "timeout"),
        "loop": ("fail", "server_error"),
        "endless": ("pass", ""),
    }
    assert files["kubelet"]["hosts"] == ["worker6", "worker7", "trips-a-check"]
    tripped = [each for each in report.of("network.api", "unknown") if each["cause"] == "internal_error"]
    assert [each["hosts"] for each in tripped] == [["trips-a-check"]]
    assert (traces.processes(), traces.files()) == ({}, [])
