"""Hosts and nodes whose names have the form of a bootstrap token stay readable in every stage."""

from tests.lab.loopback import kubelets
from tests.lab.set_ups import stand_in_with_facts


def test_pre_scale_and_scale(site, join):
    join("oldone.internalcluster1", status={"nodeInfo": {"kubeletVersion": "v1.33.7"}})
    site.control_planes = {"master.internalcluster1": site.control_planes["cp1"]}
    site.workers = {"worker.internalcluster1": {}, "alias": {"kube_override_hostname": "node07.internalcluster1"}}
    site.variables["scaleguard_ready_timeout"] = 1
    site.variables["http_proxy"], site.variables["no_proxy"] = f"http://me:PLANTED@{site.registry.address}", "127.0.0.1"
    checkout = stand_in_with_facts(site.directory / "kubespray")
    del site.variables["scaleguard_kubespray_dir"]
    site.variables |= {"etcd_deployment_type": "kubeadm", "scaleguard_warn_only": ["*"]}
    run = site.run("scaleguard.kube.scale", "-vvv", "--limit=worker.internalcluster1,alias", cwd=checkout, timeout=600)
    written = run.output + "".join(path.read_text() for path in site.directory.glob("reports/*"))
    assert [line for line in written.splitlines() if ".***" in line or "PLANTED" in line] == []
    assert "post_scale: WARN" in run.stdout, run.output[-3000:]


def test_join_watch(site, join):
    join("oldone.internalcluster1", status=kubelets.readiness("False", "oldone.internalcluster1 has no CNI"))
    site.workers = {"worker.internalcluster1": {}}
    site.variables |= {"scaleguard_join_grace": 0, "scaleguard_metrics_file": str(site.directory / "reports/m.prom")}
    run = site.run("scaleguard.kube.join_watch")
    written = run.output + "".join(path.read_text() for path in site.directory.glob("reports/*"))
    assert [line for line in written.splitlines() if ".***" in line] == []
    assert 'name="worker.internalcluster1"' in written
