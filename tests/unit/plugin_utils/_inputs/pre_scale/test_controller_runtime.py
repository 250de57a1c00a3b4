# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

import os
from types import SimpleNamespace

import pytest

from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.artifact.cache import puller
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.controller_runtime import (
    controller_runtime,
)

ONLY_FOR_ROOT = 'test "$AS_ROOT"'
WITHOUT_PROMPT = 'shift; AS_ROOT=1 exec "$@"'


@pytest.mark.parametrize(
    ("user", "name", "runtime", "sudo", "expected"),
    [
        (0, "nerdctl", "exit 0", "exit 1", []),
        (0, "nerdctl", "exit 1", "exit 1", ["fail runtime_access"]),
        (0, "skopeo", "exit 1", "exit 1", ["warn runtime_access"]),
        (1000, "docker", ONLY_FOR_ROOT, WITHOUT_PROMPT, []),
        (1000, "docker", "exit 1", WITHOUT_PROMPT, ["fail runtime_access"]),
        (1000, "docker", ONLY_FOR_ROOT, "exit 1", ["warn runtime_access"]),
        (0, "docker", None, "exit 1", ["fail no_runtime"]),
    ],
)
def test_the_runtime_that_pulls_on_the_controller(tmp_path, monkeypatch, user, name, runtime, sudo, expected):
    for program, script in {name: runtime, "sudo": sudo}.items():
        if script:
            (tmp_path / program).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    monkeypatch.setattr(os, "geteuid", lambda: user)
    run = SimpleNamespace(settings=lambda: SimpleNamespace(probe_timeout=90))

    found = controller_runtime(run, SimpleNamespace(pull_command=f"{tmp_path / name} pull"))

    assert [f"{each.status.value} {each.cause}" for each in puller(found)] == expected
