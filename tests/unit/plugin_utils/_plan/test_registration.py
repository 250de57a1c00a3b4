# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""The taint of the quarantine beside the user's own settings of the kubelet."""

from types import SimpleNamespace

import pytest
from ansible.parsing.dataloader import DataLoader

from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.daemonsets import Taint
from ansible_collections.scaleguard.kube.plugins.plugin_utils._ansible.variables import Variables
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubespray.registration import registering_with

CONFIG, FLAGS, OF_WORKERS = "kubelet_config_extra_args", "kubelet_custom_flags", "kubelet_node_custom_flags"
OURS, GPU = {"key": "q", "effect": "NoSchedule"}, {"key": "gpu", "value": "1", "effect": "NoExecute"}
FLAG = "--register-with-taints"


@pytest.fixture
def register(tmp_path):
    def run(given, fixed=(), also=""):
        template = tmp_path / "roles/kubernetes/node/templates/kubelet.env.j2"
        template.parent.mkdir(parents=True)
        template.write_text(f"{CONFIG} {FLAGS} {also}")
        variables = Variables(DataLoader(), given)
        return registering_with(Taint("q", "", "NoSchedule"), SimpleNamespace(path=tmp_path), variables, fixed)

    return run


@pytest.mark.parametrize(
    ("given", "fixed", "also", "result"),
    [
        ({}, (), "", {CONFIG: {"registerWithTaints": [OURS]}}),
        (
            {CONFIG: {"a": 1, "registerWithTaints": [GPU, OURS]}},
            (),
            "",
            {CONFIG: {"a": 1, "registerWithTaints": [GPU, OURS]}},
        ),
        ({CONFIG: {"registerWithTaints": [GPU]}}, (CONFIG,), "", {FLAGS: [f"{FLAG}=gpu=1:NoExecute,q:NoSchedule"]}),
        (
            {FLAGS: ["--v=2", f"{FLAG} a=b:NoSchedule"]},
            (),
            "",
            {FLAGS: ["--v=2", f"{FLAG} a=b:NoSchedule", f"{FLAG}=a=b:NoSchedule,q:NoSchedule"]},
        ),
        (
            {OF_WORKERS: f"{FLAG}=a:NoSchedule"},
            (),
            OF_WORKERS,
            {OF_WORKERS: [f"{FLAG}=a:NoSchedule", f"{FLAG}=a:NoSchedule,q:NoSchedule"]},
        ),
        ({OF_WORKERS: f"{FLAG}=a:NoSchedule"}, (), "", {CONFIG: {"registerWithTaints": [OURS]}}),
        ({"node_taints": ["a:NoSchedule"]}, (), FLAG, {FLAGS: [f"{FLAG}=a:NoSchedule,q:NoSchedule"]}),
    ],
)
def test_the_users_settings_are_kept(register, given, fixed, also, result):
    assert register(given, fixed, also) == result


@pytest.mark.parametrize(("given", "fixed"), [({}, (CONFIG, FLAGS)), ({FLAGS: [f"{FLAG}=a:NoSchedule"]}, (FLAGS,))])
def test_what_is_given_with_e_cannot_be_added_to(register, given, fixed):
    with pytest.raises(InputError, match="not with -e"):
        register(given, fixed)
