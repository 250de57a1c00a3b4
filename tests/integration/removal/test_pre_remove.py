"""pre_remove against a real API server, controller manager and scheduler. A run holds many faults, to save time."""

import base64
import json
import ssl

import yaml

from tests.lab import workloads
from tests.lab.artifacts.scripted import Answer, Scripted
from tests.lab.loopback.pod_runner import NEVER_READY
from tests.lab.state import CHECKOUT
from tests.lab.workloads import HOSTNAME, ZONE, budget, controller, deployment, pod_spec

ROOT = ("remove.access", "warn", "become")
"""The tests may run as any user."""


def said(site, report, *checks):
    """The status and cause by subject, without the namespace."""
    own = (each for each in report.findings if each["check"] in checks and each["status"] not in ("pass", "skip"))
    return {(each["subject"].removeprefix(f"{site.namespace}/"), f"{each['status']} {each['cause']}") for each in own}


def test_a_healthy_removal_passes_and_changes_nothing_by_either_way_to_the_cluster(site):
    site.deploy(deployment("web", pod_spec(cpu="1"), 2), budget("web", "web", maxUnavailable=2), on="w3")
    before = site.cluster.snapshot()

    for options in ((), ("-e", f"scaleguard_kubeconfig={site.cluster.admin_conf}")):
        run, report = site.pre_remove("w3", *options)

        assert (run.exit_code, report.problems - {ROOT}, list(report.hosts)) == (0, set(), ["w3"]), run.output
        checks = {each["check"] for each in report.findings if each["status"] == "pass"}
        assert checks >= {f"remove.{name}" for name in ("scope", "access", "drain", "capacity", "data", "quorum")}
        assert report.statuses("kubespray.rehearsal") == {"pass"}
        assert site.cluster.snapshot() == before


def test_budgets(site):
    sick = deployment("sick", pod_spec(), 1)
    sick["spec"]["template"]["metadata"]["labels"][NEVER_READY] = "yes"
    names = ("alone", "twice", "slow", "roomy")
    site.deploy(
        *(deployment(name, pod_spec(), 1 if name == "alone" else 2) for name in names),
        deployment("pinned", pod_spec(nodeSelector={HOSTNAME: "w3"}), 2),
        sick,
        budget("alone", "alone", minAvailable=1),
        budget("first", "twice", maxUnavailable=2),
        budget("second", "twice", maxUnavailable=2),
        budget("slow", "slow", maxUnavailable=1),
        budget("roomy", "roomy", minAvailable=0),
        budget("pinned", "pinned", maxUnavailable=1),
        budget("sick", "sick", minAvailable=1, unhealthyPodEvictionPolicy="AlwaysAllow"),
        budget("of-nobody", "absent", maxUnavailable=0),
        on="w3",
    )

    run, report = site.pre_remove("w3")
    assert run.exit_code == 2
    assert said(site, report, "remove.drain") == {
        ("alone", "fail budget"),
        ("twice", "fail two_budgets"),
        ("pinned", "fail budget"),
        ("slow", "warn slow"),
    }

    _run, report = site.pre_remove("w3", "-e", "allow_ungraceful_removal=false")
    assert {("allow_ungraceful_removal", "warn text_is_true"), ("alone", "fail budget")} <= said(
        site, report, "remove.drain"
    )

    _run, report = site.pre_remove("w3", "-e", "allow_ungraceful_removal=true")
    assert report.statuses("remove.drain") == {"warn"}


def test_a_webhook_is_asked_by_a_dry_run_and_its_words_stay_text(site):
    asked = []

    def script(request):
        review = json.loads(request.body)["request"]
        asked.append(review["dryRun"])
        code = {"no": 403, "later": 429}.get(review["name"])
        status = {"code": code, "message": "{{ 6 * 7 }} see https://me:PLANTED@wiki.test"}
        response = {"uid": review["uid"], "allowed": not code, **({"status": status} if code else {})}
        body = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
        return Answer(200, json.dumps(body).encode(), {"Content-Type": "application/json"})

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*(site.cluster.directory / f"pki/apiserver.{end}" for end in ("crt", "key")))
    with Scripted(script, tls) as server:
        client = {"url": server.url, "caBundle": base64.b64encode(site.cluster.ca_file.read_bytes()).decode()}
        pods = (workloads.pod(name, pod_spec()) for name in ("no", "later", "yes"))
        site.deploy(workloads.eviction_webhook("guard", site.namespace, client), *pods, on="w3")
        run, report = site.pre_remove("w3", "-vvv")

    assert said(site, report, "remove.drain") == {("no", "fail refused"), ("later", "warn delayed")}
    assert set(asked) == {True}
    assert "{{ 6 * 7 }}" in report.of("remove.drain", "fail")[0]["message"]
    assert "PLANTED" not in run.output + json.dumps(report.document)


def test_data_and_room_of_two_nodes_together(site):
    site.cluster.api.request("PATCH", "/api/v1/nodes/w3", {"metadata": {"labels": {ZONE: "c"}}})
    disk, local = {"csi": {"driver": "disk.test", "volumeHandle": "1"}}, {"local": {"path": "/data"}}
    db = controller("StatefulSet", "db", pod_spec())
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    db["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]
    signals = {"onExitCodes": {"operator": "In", "values": [137, 143]}}
    disruptions = {"onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}
    site.deploy(deployment("big", pod_spec(cpu="2500m")), on="w2")
    site.deploy(
        *workloads.volume("own", site.namespace, local, workloads.node_choice(HOSTNAME, "w3")),
        *workloads.volume("unused", site.namespace, local, workloads.node_choice(HOSTNAME, "w2")),
        *workloads.volume("stays", site.namespace, local, workloads.node_choice(HOSTNAME, "w1")),
        *workloads.volume("zonal", site.namespace, disk, workloads.node_choice(ZONE, "c")),
        *workloads.volume("data-db-0", site.namespace, local, workloads.node_choice(HOSTNAME, "w3")),
        db,
        deployment("wiki", pod_spec(volumes=workloads.claiming("own"))),
        deployment("large", pod_spec(cpu="2500m")),
        deployment("cache", pod_spec(volumes=[{"name": "files", "emptyDir": {}}])),
        deployment("other-scheduler", pod_spec(schedulerName="volcano", nodeName="w3")),
        workloads.pod("bare", pod_spec()),
        workloads.job("once", backoffLimit=0),
        workloads.job("pair", parallelism=2, backoffLimit=1),
        workloads.job("retried", backoffLimit=1),
        workloads.job("excused", backoffLimit=0, podFailurePolicy={"rules": [{"action": "Ignore", **disruptions}]}),
        workloads.job("by-code", backoffLimit=0, podFailurePolicy={"rules": [{"action": "Ignore", **signals}]}),
        workloads.job("strict", podFailurePolicy={"rules": [{"action": "FailJob", **disruptions}]}),
        on="w3",
    )

    run, report = site.pre_remove("w2,w3")

    assert said(site, report, "remove.data") == {
        ("own", "fail local_volume"),
        ("unused", "fail local_volume"),
        ("zonal", "warn last_in_zone"),
        ("cache", "warn empty_dir"),
        ("bare", "warn no_controller"),
        ("data-db-0", "fail local_volume"),
        *((name, "warn job_fails") for name in ("once", "pair", "strict")),
    }, run.output
    room = said(site, report, "remove.capacity")
    assert room - {("big", "fail no_room"), ("large", "fail no_room")} == {
        ("db", "fail no_node"),
        ("wiki", "fail no_node"),
        ("other-scheduler", "warn undecided"),
    }
    assert len(room) == 4

    site.cluster.kubectl("delete", "pvc", "--wait=false", "-n", site.namespace, "own", "data-db-0")
    _run, report = site.pre_remove("w3")
    assert [(each["subject"], each["cause"]) for each in report.findings if each["status"] == "fail"] == [
        (f"{site.namespace}/wiki", "claim_deleted")
    ]


def test_only_a_pod_that_an_operator_has_tied_to_the_node_is_undecided(site):
    site.cluster.api.request("PATCH", "/api/v1/nodes/w3", {"metadata": {"labels": {"pool": "db"}}})
    # The garbage collector leaves alone what belongs to a kind that it does not know.
    owner = {"apiVersion": "operator.test/v1", "kind": "Set", "uid": "1", "controller": True}

    def kept(name, spec):
        return workloads.pod(name, spec, ownerReferences=[{**owner, "name": name}])

    per_node = deployment("per-node", pod_spec(nodeSelector={HOSTNAME: "w3"}))
    per_node["metadata"]["ownerReferences"] = [{**owner, "name": "storage"}]
    by_affinity = {"nodeAffinity": {workloads.REQUIRED: workloads.node_choice(HOSTNAME, "w3")}}
    site.deploy(
        per_node,
        deployment("by-user", pod_spec(nodeSelector={HOSTNAME: "w3"})),
        kept("by-name", pod_spec(nodeName="w3")),
        kept("by-affinity", pod_spec(affinity=by_affinity)),
        kept("by-pool", pod_spec(nodeSelector={"pool": "db"})),
        kept("free", pod_spec()),
        on="w3",
    )

    run, report = site.pre_remove("w3")

    assert said(site, report, "remove.capacity") == {
        *((name, "warn undecided") for name in ("per-node", "by-name", "by-affinity")),
        *((name, "fail no_node") for name in ("by-user", "by-pool")),
    }, run.output


def test_a_dead_node_gets_the_variables_to_set(site, dead):
    site.deploy(deployment("web", pod_spec()), on="w3")
    site.lose_kubelet("w3")
    site.hosts["w3"] = dead

    _run, report = site.pre_remove("w3")
    assert report.problems == {("remove.access", "fail", "unreachable"), ("remove.drain", "fail", "dead_node")}
    fix = "-e reset_nodes=false -e allow_ungraceful_removal=true"
    assert f"{fix} -e drain_grace_period=0" in report.of("remove.access", "fail")[0]["fix"]

    run, report = site.pre_remove("w3", *fix.split())
    assert (run.exit_code, report.problems) == (0, {("remove.drain", "warn", "dead_node")}), run.output


def test_another_dead_host_stops_the_run_unless_the_limit_leaves_it_out(site, dead):
    site.hosts["w1"] = dead
    _run, report = site.pre_remove("w3")
    assert said(site, report, "remove.access") - {("", "warn become")} == {("w1", "fail other_host")}

    _run, report = site.pre_remove("w3", "--limit", "w3")
    assert report.problems <= {ROOT}


def test_what_is_named(site):
    site.add_worker("ip-10-0-0-4", address="10.0.0.4")
    site.groups["kube_node"][-1:] = ["w4", "W5", "w6"]
    del site.hosts["ip-10-0-0-4"]
    site.hosts |= {"w4": {"ip": "10.0.0.4"}, "W5": {}, "w6": {}, "spare": {}}
    for name in ("w5", "spare"):
        site.cluster.register_node(name)

    run, report = site.pre_remove("w4,W5,w6,spare,w2,wrker", "--limit", "!w2", "-e", "reset_nodes=false")

    assert said(site, report, "remove.scope") == {
        ("ip-10-0-0-4", "fail other_name"),
        ("w5", "fail other_name"),
        ("w6", "warn no_node"),
        ("spare", "fail not_in_group"),
        ("", "fail outside_limit"),
        ("wrker", "fail unknown_host"),
    }, run.output


def test_a_kubeconfig_of_another_cluster_with_the_same_node_names(site, cluster, join):
    for name in ("cp1", "w3"):
        join(name)
    run, report = site.pre_remove("w3", "-e", f"scaleguard_kubeconfig={cluster.admin_conf}")
    assert (run.exit_code, report.problems - {ROOT}) == (2, {("remove.scope", "fail", "other_cluster")}), run.output


def test_without_node_nothing_passes_whatever_is_skipped(site):
    site.variables["node"] = "w3"
    for options, expected in (((), "is set in the inventory"), (("-e", "scaleguard_skip=remove.scope"), "no host is")):
        run = site.run("scaleguard.kube.pre_remove", *options)
        assert (run.exit_code, expected in run.stdout) == (2, True), run.output


def test_the_manuals_rights_are_enough_and_without_evictions_the_drain_is_unknown(site, tmp_path):
    disk = workloads.volume("shared", site.namespace, {"csi": {"driver": "disk.test", "volumeHandle": "2"}})
    site.deploy(*disk, deployment("web", pod_spec(volumes=workloads.claiming("shared"))), on="w3")
    site.cluster.register_node("cp1")
    manual = (CHECKOUT / "docs/security.md").read_text().partition("### pre_remove")[2]
    role = yaml.safe_load(manual.split("```yaml")[1].split("```")[0])
    login = site.cluster.create_token(usages=("authentication",), groups=())
    binding = {
        "kind": "ClusterRoleBinding",
        "roleRef": {"apiGroup": "", "kind": "ClusterRole", **role["metadata"]},
        "subjects": [{"kind": "User", "name": f"system:bootstrap:{login[:6]}"}],
    }
    site.deploy({**role, "rules": role["rules"][:-1]}, {key: role[key] for key in ("apiVersion", "metadata")} | binding)
    config = yaml.safe_load(site.cluster.admin_conf.read_text())
    config["users"][0]["user"] = {"token": login}
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    site.variables["scaleguard_kubeconfig"] = str(tmp_path / "kubeconfig")

    run, report = site.pre_remove("w3")
    assert (run.exit_code, report.problems - {ROOT}) == (2, {("remove.drain", "unknown", "forbidden")}), run.output

    site.deploy(role)
    run, report = site.remove_node("w3")
    assert report.problems - {ROOT} == {("remove.gone", "warn", "in_inventory")}, run.output
