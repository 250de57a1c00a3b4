"""Small random clusters, in which every filter of the scheduler decides something now and then."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random

from tests.lab import workloads
from tests.lab.workloads import HOSTNAME, REQUIRED, ZONE, Object

NAMESPACES = {"shop": {"team": "a"}, "other": {"team": "b"}}
PRIORITIES = {"low": -10, "high": 1000}
GPU, DRIVER = "example.com/gpu", "disk.scaleguard.test"
_APPS = ("web", "db", "cache", "queue", "batch")


@dataclass
class App:
    name: str
    namespace: str
    spec: Object
    nodes: list[str]
    """Where each of its pods runs."""


@dataclass
class Generated:
    nodes: list[Object]
    leaving: list[str]
    apps: list[App] = field(default_factory=list)
    volumes: list[tuple[str, Object]] = field(default_factory=list)
    """With the namespace of each claim."""
    volume_limits: dict[str, int] = field(default_factory=dict)


def generate(seed: int) -> Generated:
    """Its pods are put on nodes without asking the scheduler, as rules and labels may have changed since."""
    chance = Random(seed)
    # Without the roomy ones, most clusters would have a pod that fits nowhere.
    sizes, traits = ((6, 10), (0, 1, 1, 1, 2)) if seed % 3 else ((3, 8), (0, 1, 1, 2, 2, 3))
    names = [f"c{seed}-n{number}" for number in range(chance.randint(*sizes))]
    leaving = names[: chance.choice((1, 1, 2))]
    cluster = Generated([_node(name, chance) for name in names], leaving)
    cluster.volume_limits = {name: chance.randint(0, 2) for name in names if chance.random() < 0.3}
    for number, app in enumerate(chance.sample(_APPS, chance.randint(2, 5))):
        spec = workloads.pod_spec(cpu=chance.choice(("50m", "100m", "250m", "0.5", "700m", "1")))
        spec["terminationGracePeriodSeconds"] = 0
        places = [chance.choice(names) for _pod in range(chance.randint(1, 4))]
        places += leaving[:1] if number == 0 or chance.random() < 0.3 else []
        own = App(app, "shop" if chance.random() < 0.85 else "other", spec, places)
        for trait in chance.sample(_TRAITS, chance.choice(traits)):
            trait(own, cluster, chance)
        cluster.apps.append(own)
    return cluster


def _node(name: str, chance: Random) -> Object:
    labels = {HOSTNAME: name, "disk": chance.choice(("ssd", "hdd")), "cores": str(chance.choice((2, 8, 32)))}
    labels |= {ZONE: chance.choice("abc")} if chance.random() < 0.92 else {}
    effect = chance.choice(("NoSchedule", "NoSchedule", "NoExecute", "PreferNoSchedule"))
    taints = [{"key": "pool", "value": chance.choice("xy"), "effect": effect}] if chance.random() < 0.2 else []
    is_ready = chance.random() < 0.95
    taints += [] if is_ready else [{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}]
    allocatable = {
        "cpu": chance.choice(("1", "1500m", "2", "3900m")),
        "memory": chance.choice(("1Gi", "2G", "4096Mi")),
        "pods": chance.choice(("3", "110", "110")),
        **({GPU: chance.choice("124")} if chance.random() < 0.5 else {}),
    }
    conditions = [{"type": "Ready", "status": str(is_ready)}]
    return {
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": taints, "unschedulable": chance.random() < 0.07},
        "status": {"allocatable": allocatable, "capacity": allocatable, "conditions": conditions},
    }


def _resources(app: App, _cluster: Generated, chance: Random) -> None:
    resources = app.spec["containers"][0]["resources"]
    if chance.random() < 0.3:
        resources["limits"] = {GPU: "1"}
    else:
        resources["requests"]["memory"] = chance.choice(("300Mi", "512Mi", "1e9", "1Gi"))


def _init_containers(app: App, _cluster: Generated, chance: Random) -> None:
    def containers() -> Iterator[Object]:
        for number in range(chance.randint(1, 3)):
            requests = {"cpu": chance.choice(("100m", "400m", "1200m"))}
            sidecar = {"restartPolicy": "Always"} if chance.random() < 0.4 else {}
            yield {"name": f"init{number}", "image": "app:1", "resources": {"requests": requests}, **sidecar}

    app.spec["initContainers"] = list(containers())


def _selector(app: App, _cluster: Generated, chance: Random) -> None:
    app.spec["nodeSelector"] = chance.choice(({"disk": "ssd"}, {ZONE: chance.choice("abc")}))


def _node_affinity(app: App, cluster: Generated, chance: Random) -> None:
    by_name = {"key": "metadata.name", "operator": chance.choice(("In", "NotIn"))}
    choices = (
        workloads.node_choice(ZONE, *chance.sample("abc", 2)),
        workloads.node_choice("disk", "hdd", operator="NotIn"),
        workloads.node_choice("cores", "8", operator=chance.choice(("Gt", "Lt"))),
        workloads.node_choice(ZONE, operator=chance.choice(("Exists", "DoesNotExist"))),
        {"nodeSelectorTerms": [{"matchFields": [{**by_name, "values": [chance.choice(_names(cluster))]}]}]},
    )
    terms = [term for each in chance.sample(choices, chance.randint(1, 2)) for term in each["nodeSelectorTerms"]]
    app.spec.setdefault("affinity", {})["nodeAffinity"] = {REQUIRED: {"nodeSelectorTerms": terms}}


def _tolerations(app: App, _cluster: Generated, chance: Random) -> None:
    choices = (
        {"key": "pool", "operator": "Exists"},
        {"key": "pool", "value": "x", "effect": "NoSchedule"},
        {"key": "node.kubernetes.io/unschedulable", "operator": "Exists"},
    )
    app.spec["tolerations"] = [chance.choice(choices)]


def _host_port(app: App, _cluster: Generated, chance: Random) -> None:
    port = {"containerPort": 80, "hostPort": 8080, "protocol": chance.choice(("TCP", "TCP", "UDP"))}
    app.spec["containers"][0]["ports"] = [port | chance.choice(({}, {}, {"hostIP": "192.0.2.1"}, {"hostIP": "::1"}))]


def _term(app: App, cluster: Generated, chance: Random) -> Object:
    other = chance.choice([app.name, *(each.name for each in cluster.apps)])
    reach: tuple[Object, ...] = ({}, {}, {"namespaces": ["other"]}, {"namespaceSelector": {}})
    by_label = {"namespaceSelector": {"matchLabels": {"team": "a"}}}
    return workloads.pod_term(other, chance.choice((HOSTNAME, HOSTNAME, ZONE)), **chance.choice((*reach, by_label)))


def _anti_affinity(app: App, cluster: Generated, chance: Random) -> None:
    app.spec.setdefault("affinity", {})["podAntiAffinity"] = {REQUIRED: [_term(app, cluster, chance)]}


def _pod_affinity(app: App, cluster: Generated, chance: Random) -> None:
    terms = [_term(app, cluster, chance) for _each in range(chance.choice((1, 1, 1, 2)))]
    app.spec.setdefault("affinity", {})["podAffinity"] = {REQUIRED: terms}


def _spread(app: App, _cluster: Generated, chance: Random) -> None:
    options: tuple[Object, ...] = (
        {},
        {},
        {"minDomains": 3},
        {"nodeTaintsPolicy": "Honor"},
        {"nodeAffinityPolicy": "Ignore"},
    )
    app.spec["topologySpreadConstraints"] = [
        {
            **workloads.pod_term(app.name, key, **chance.choice(options)),
            "maxSkew": chance.choice((1, 1, 2)),
            "whenUnsatisfiable": "DoNotSchedule",
        }
        for key in chance.sample((HOSTNAME, ZONE), chance.choice((1, 1, 2)))
    ]


def _priority(app: App, _cluster: Generated, chance: Random) -> None:
    app.spec["priorityClassName"] = chance.choice(list(PRIORITIES))


def _volume(app: App, cluster: Generated, chance: Random) -> None:
    """Such an app has one pod, on a node that leaves."""
    name, app.nodes = f"{cluster.leaving[0]}-{app.name}", cluster.leaving[:1]
    kind, zone = chance.choice(("local", "zone", "zone", "label", "anywhere")), chance.choice("abc")
    source = {"local": {"path": "/data"}} if kind == "local" else {"csi": {"driver": DRIVER, "volumeHandle": name}}
    choices = {"local": workloads.node_choice(HOSTNAME, *app.nodes), "zone": workloads.node_choice(ZONE, zone)}
    volume, claim = workloads.volume(name, app.namespace, source, choices.get(kind))
    volume["metadata"]["labels"] = {ZONE: f"{zone}__{chance.choice('abc')}"} if kind == "label" else {}
    cluster.volumes += [("", volume), (app.namespace, claim)]
    app.spec["volumes"] = workloads.claiming(name)


def _names(cluster: Generated) -> list[str]:
    return [node["metadata"]["name"] for node in cluster.nodes]


_TRAITS: tuple[Callable[[App, Generated, Random], None], ...] = (
    *(_resources, _init_containers, _selector, _node_affinity, _tolerations, _host_port),
    *(_anti_affinity, _pod_affinity, _spread, _priority, _volume),
)
