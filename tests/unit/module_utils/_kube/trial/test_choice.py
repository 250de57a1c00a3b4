# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""Which image `auto` takes, and which old nodes serve as peers."""

from types import SimpleNamespace

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.choice import GROUP, choose
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.model import TrialQuestion
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.traffic import _addresses_in

PAUSE, NGINX, ALPINE = "registry.k8s.io/pause:3.10", "docker.io/library/nginx:1.28", "m:5000/library/nginx:1.28-alpine"


def node(name, *images, ready="True", system="linux", **spec):
    status = {"conditions": [{"type": "Ready", "status": ready}], "images": [{"names": [each]} for each in images]}
    metadata = {"name": name, "creationTimestamp": name, "labels": {"kubernetes.io/os": system}}
    return {"metadata": metadata, "spec": spec, "status": status}


def chosen(nodes, new, image="auto", proxy=""):
    pods = [{"spec": {"containers": [{"image": proxy}]}}] if proxy else []
    api = SimpleNamespace(timeout=60, items=lambda path, **_query: nodes if path.endswith("/nodes") else pods)
    return choose(api, TrialQuestion("run", dict.fromkeys(new, image), networked=tuple(new), new=tuple(new)))


@pytest.mark.parametrize(
    ("own", "proxy", "image"),
    [
        ((PAUSE, NGINX), "m/haproxy:3", "m/haproxy:3"),
        ((PAUSE, NGINX, ALPINE), "", ALPINE),
        (("m/flannel/flannel@sha256:0", "m/flannel/flannel:v1"), "", "m/flannel/flannel:v1"),
        (("m/nginx-exporter:1", "m/pause:9"), "", "m/pause:9"),
        ((), "", PAUSE),
    ],
)
def test_the_image(own, proxy, image):
    images, groups = chosen([node("old", PAUSE), node("new", *own)], ["new"], proxy=proxy)
    assert images["new"].name == image
    assert bool(groups) == images["new"].has_shell == ("pause" not in image)


def test_peers_are_working_old_nodes_and_best_those_that_have_the_image():
    taint = {"effect": "NoSchedule"}
    nodes = [
        node("1", ALPINE, ready="Unknown"),
        node("2", ALPINE, system="windows"),
        node("3", ALPINE, unschedulable=True),
        node("4", ALPINE, taints=[{"key": "scaleguard.kube/unproven", **taint}]),
        node("5", ALPINE, taints=[{"key": "node-role.kubernetes.io/control-plane", **taint}]),
        node("6"),
        node("7", "m/busybox:1"),
        node("new", ALPINE),
    ]
    (group,) = chosen(nodes, ["new"])[1]
    assert {peer: group.images[peer].name for peer in group.peers} == {"7": "m/busybox:1", "6": ALPINE}


def test_a_peer_does_not_take_an_nginx_that_may_lack_busybox():
    (group,) = chosen(
        [node("1", NGINX), node("2", "m/bitnami/nginx:1"), node("3", ALPINE), node("new", ALPINE)], ["new"]
    )[1]
    assert {peer: group.images[peer].name for peer in group.peers} == {"3": ALPINE, "1": ALPINE}


@pytest.mark.parametrize("old", [0, 1, 40])
@pytest.mark.parametrize("count", [2, GROUP + 1, 200])
def test_the_pods_and_calls_grow_in_step_with_the_new_nodes(old, count):
    new = [f"new{number}" for number in range(count)]
    groups = chosen([*map(node, new), *(node(f"old{number}") for number in range(old))], new, "busybox")[1]
    assert sorted(member for group in groups for member in group.members) == sorted(new)
    assert all(1 <= len(group.peers) <= 2 and len(group.members) <= GROUP for group in groups)
    assert len(groups) <= count // GROUP + 1


def test_the_sources_of_half_open_connections():
    log = "0200F40A:A1B2\n0000000000000000FFFF00000300F40A:A1B2\n000000FD000000000000000002000000:1\nnc: bind: no\n"
    assert set(_addresses_in(log)) >= {"10.244.0.2", "10.244.0.3", "fd00::2"}
