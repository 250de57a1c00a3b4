import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.daemonsets import daemonset_from
from ansible_collections.scaleguard.kube.plugins.module_utils._probes.artifacts.model import Artifacts, Image, Puller
from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.agents import with_agents

PULLED = Image("node", "docker.io/calico/node:1", Puller.CLIENT)


def agent(policy):
    spec = {"containers": [{"image": "calico/node:1", "imagePullPolicy": policy}]}
    return daemonset_from({"metadata": {"namespace": "kube-system", "name": "a"}, "spec": {"template": {"spec": spec}}})


@pytest.mark.parametrize(("own", "copied"), [((PULLED,), ()), ((), (PULLED.reference,))])
@pytest.mark.parametrize(("policy", "added"), [("IfNotPresent", []), ("Always", [(Puller.DAEMON, True)])])
def test_the_kubelet_pulls_what_kubespray_has_brought_only_if_it_always_does(own, copied, policy, added):
    images = with_agents(Artifacts(images=own), [agent(policy)], [agent(policy)], copied).images
    assert [(each.puller, each.always_pull) for each in images[len(own) :]] == added


def test_an_image_that_kubespray_does_not_bring_is_asked_for_once():
    assert len(with_agents(Artifacts(), [], [agent("Always"), agent("IfNotPresent")]).images) == 1
