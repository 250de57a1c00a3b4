import pytest
from ansible.parsing.dataloader import DataLoader

from ansible_collections.scaleguard.kube.plugins.plugin_utils._ansible.variables import Variables
from ansible_collections.scaleguard.kube.plugins.plugin_utils._checks.kubespray.checkout import checkout
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pre_scale.kubespray import Search
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.kubespray.marks import marks_of_kubespray


@pytest.mark.parametrize(
    ("names", "groups", "nearby", "status"),
    [
        ("kube_version kubeadm_token containerd_version", "etcd", [], "skip"),
        ("containerd_version calico_version", "", [], "warn"),
        ("kube_network_plugin", "", [], "warn"),
        ("", "", ["kubespray"], "warn"),
        ("calico_version", "", ["kubespray"], "fail"),
        ("runc_download_url crictl_download_url", "", [], "fail"),
        ("runc_download_url crictl_download_url scaleguard_files", "", [], "skip"),
        ("container_manager", "k8s_cluster", [], "fail"),
    ],
)
def test_how_sure_it_is_that_the_inventory_is_kubespray_s(names, groups, nearby, status):
    marks = marks_of_kubespray(Variables(DataLoader(), dict.fromkeys(names.split(), "")), groups.split())
    assert [each.status.value for each in checkout(Search(None, marks, nearby))] == [status]
