"""The playbook pool_check, on files, on a plan of real OpenTofu, and on objects in the real API server."""

import json
import subprocess
import sys

import pytest
import yaml

from tests.lab import conda, pools
from tests.lab.playbook import run_playbook
from tests.lab.pools import SECRET, node_pool
from tests.lab.reports import Report

HARDWARE = "/apis/tinkerbell.org/v1alpha1/namespaces/eksa-system/hardware"
MIXED = pools.plan([node_pool()], [node_pool(node_count=5, cores=4)])

MODULE = """
variable "grown" { type = bool }
resource "terraform_data" "later" { count = var.grown ? 1 : 0 }
resource "terraform_data" "cluster" {
  for_each = {
    cores   = { cores = 4 }
    rocket  = { rocket_storage = 10 }
    hidden  = { memory = sensitive(7771) }
    unknown = { storage = var.grown ? length(terraform_data.later[0].id) : 30 }
    count   = {}
  }
  input = {
    node_pool = [merge(
      { name = "web", cores = 2, memory = 4, storage = 30, storage_type = "storage", rocket_storage = 0 },
      { node_count = var.grown ? 5 : 3 },
      [{}, each.value][var.grown ? 1 : 0],
    )]
  }
}
"""

MAIN_BICEP = """
param clusterName string = 'sample'
param extra object = { name: 'spare', count: 1 }
@secure()
param password string = ''
var system = { name: 'system', count: 3 }
module aks 'aks.bicep' = {
  name: 'aks'
  params: { name: clusterName, pools: [system, { name: extra.name, count: extra.count }], password: password }
}
"""
AKS_BICEP = """
param name string
param pools { name: string, count: int }[]
@secure()
param password string
var own = 'batch'
resource cluster 'Microsoft.ContainerService/managedClusters@2024-02-01' = {
  name: name
  location: resourceGroup().location
  properties: { agentPoolProfiles: pools, windowsProfile: { adminUsername: 'admin', adminPassword: password } }
}
resource pool 'Microsoft.ContainerService/managedClusters/agentPools@2024-02-01' = {
  parent: cluster
  name: own
  properties: { count: 2 }
}
"""
BICEP_PARAMETERS = f"""
using 'main.bicep'
param clusterName = 'shop'
param extra = {{ name: 'gpu', count: 2 }}
param password = '{SECRET}'
"""


@pytest.fixture
def pool_check(tmp_path):
    """Runs the playbook at -vvv on files with the given contents, and holds every output to secrecy."""

    def run(*arguments, **files):
        for name, content in files.items():
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        variables = " ".join(f"scaleguard_{name}={name}" for name in (*files, "report_dir"))
        result = run_playbook("scaleguard.kube.pool_check", "-vvv", "-e", variables, *arguments, cwd=tmp_path)
        assert SECRET not in result.output + "".join(path.read_text() for path in tmp_path.glob("report_dir/*"))
        path = tmp_path / "report_dir/pool_check.json"
        return result, Report.read(path) if path.exists() else None

    return run


@pytest.fixture(params=["kubeconfig", "kubectl"])
def transport(request, metal, tmp_path):
    if request.param == "kubeconfig":
        return "-e", f"scaleguard_kubeconfig={metal.admin_conf}"
    host = f"cp1 ansible_connection=local ansible_python_interpreter={sys.executable}"
    (tmp_path / "hosts").write_text(
        f"[kube_control_plane]\n{host} bin_dir={metal.bin} kube_config_dir={metal.directory}\n"
    )
    return "-i", "hosts"


def test_gridscale_plan_that_opentofu_wrote(pool_check, tmp_path):
    def tofu(*arguments):
        command = [conda.environment("opentofu=1.11") / "bin/tofu", *arguments]
        return subprocess.run(command, cwd=tmp_path, env={"HOME": tmp_path}, check=True, capture_output=True).stdout

    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/main.tf").write_text(MODULE)
    (tmp_path / "main.tf").write_text('variable "grown" {}\nmodule "shop" {\nsource = "./shop"\ngrown = var.grown\n}\n')
    tofu("init")
    tofu("apply", "-auto-approve", "-var=grown=false")
    tofu("plan", "-out=binary", "-var=grown=true")
    plan = json.loads(tofu("show", "-json", "binary"))
    # terraform_data keeps under `input` what gridscale_k8s has at the top. All else stays as OpenTofu wrote it.
    for resource in (each for each in plan["resource_changes"] if each["name"] == "cluster"):
        sides = {key: side.get("input", {}) for key, side in resource["change"].items() if isinstance(side, dict)}
        resource.update(type="gridscale_k8s", change={**resource["change"], **sides})

    run, report = pool_check(pool_change=plan)

    assert {each["subject"]: each["cause"] for each in report.of("pool.mixed_change")} == {
        'module.shop.terraform_data.cluster["cores"]/web': "count_and_size",
        'module.shop.terraform_data.cluster["rocket"]/web': "count_and_size",
        'module.shop.terraform_data.cluster["hidden"]/web': "count_and_size",
        'module.shop.terraform_data.cluster["unknown"]/web': "unknown_value",
        'module.shop.terraform_data.cluster["count"]/web': "old_provider",
    }
    assert run.exit_code == 2
    assert "count 3 -> 5 together with rocket_storage 0 -> 10" in run.stdout
    assert "memory (sensitive) -> (sensitive)" in run.stdout

    run, report = pool_check("-e", "scaleguard_pool_change=binary")
    assert (run.exit_code, report.problems) == (2, {("run.input", "fail", "bad_input")})
    assert "run terraform show -json" in run.output


def test_gridscale_count_alone_passes(pool_check):
    run, report = pool_check(pool_change=pools.plan([node_pool(cores=4)], [node_pool(node_count=5, cores=4)]))
    assert (run.exit_code, report.verdict) == (0, "pass")
    assert "gridscale.io/node-pool=web' -e scaleguard_node_count=5" in run.stdout


def test_aks_pool_needs_its_own_resource(pool_check):
    current = pools.aks_show("system")
    run, report = pool_check(pool_change=pools.template(pools.aks_cluster("system", "gpu")), pool_current=current)
    assert (run.exit_code, report.problems) == (2, {("pool.operation", "fail", "added_inline")})
    assert "FAIL  pool.operation  shop/gpu\n" in run.stdout

    corrected = pools.template(pools.aks_cluster("system"), pools.aks_pool("gpu"))
    run, report = pool_check(pool_change=corrected, pool_current=current)
    assert (run.exit_code, report.verdict) == (0, "pass")


def test_aks_template_that_bicep_wrote(pool_check, tmp_path):
    (tmp_path / "main.bicep").write_text(MAIN_BICEP)
    (tmp_path / "aks.bicep").write_text(AKS_BICEP)
    (tmp_path / "main.bicepparam").write_text(BICEP_PARAMETERS)
    prefix = conda.environment("bicep=0.29")
    env = {"HOME": tmp_path, "CONDA_PREFIX": prefix, "DOTNET_ROOT": prefix / "lib/dotnet"}
    env |= {"DOTNET_ROLL_FORWARD": "Major", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    command = [prefix / "bin/bicep", "build-params", "--no-restore", "--stdout", "main.bicepparam"]
    built = json.loads(subprocess.run(command, cwd=tmp_path, env=env, check=True, capture_output=True).stdout)
    files = {"pool_change": built["templateJson"], "pool_current": pools.aks_show("system")}

    run, report = pool_check(**files)
    assert report.problems == {("run.input", "fail", "bad_input")}
    assert "is about the cluster 'sample'" in run.stdout
    assert "az deployment group what-if" in run.stdout

    run, report = pool_check(**files, pool_parameters=built["parametersJson"])
    assert {each["subject"]: each["cause"] for each in report.of("pool.operation")} == {
        "shop/system": "",
        "shop/gpu": "added_inline",
        "shop/batch": "",
    }


def test_aks_what_if_needs_no_other_file(pool_check):
    run, report = pool_check(pool_change=pools.what_if(pools.predicted("Modify", ["system"], ["gpu", "system"])))
    assert (run.exit_code, report.problems) == (2, {("pool.operation", "fail", "added_inline")})
    assert "FAIL  pool.operation  shop/gpu\n" in run.stdout


def test_eks_anywhere_needs_its_rows_registered_and_its_count_raised(pool_check, metal, transport):
    def check(count):
        change = yaml.safe_dump_all(pools.eksa_cluster(count))
        return pool_check(*transport, pool_change=change, hardware_csv=pools.hardware_csv(4))

    run, report = check(3)
    assert (run.exit_code, report.problems) == (2, {("pool.hardware", "fail", "not_registered")})
    assert "node2 (line 3), node3 (line 4), node4 (line 5)" in run.stdout

    run, report = check(1)
    assert (run.exit_code, report.statuses("pool.no_change")) == (0, {"warn"})
    assert "WARN  pool.hardware   hardware_csv\n" in run.stdout

    try:
        for number in (2, 3, 4):
            metal.api.request("POST", HARDWARE, pools.hardware(number))
        run, report = check(3)
    finally:
        metal.api.request("DELETE", f"{HARDWARE}?labelSelector=!v1alpha1.tinkerbell.org/ownerName")
    assert (run.exit_code, report.verdict) == (0, "pass")


def test_without_a_cluster_the_list_is_still_judged_and_nothing_passes_for_it(pool_check):
    rows = pools.hardware_csv(2).replace(SECRET, f"a,{SECRET}", 1)
    run, report = pool_check(pool_change=yaml.safe_dump_all(pools.eksa_cluster(3)), hardware_csv=rows)
    assert report.problems == {("cluster.health", "fail", "no_control_plane"), ("pool.hardware", "fail", "invalid_csv")}
    assert (run.exit_code, report.statuses("pool.mixed_change")) == (2, {"unknown"})


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("-i", "a,b,", "--limit", "b", "--tags", "other"), "pool_check: FAIL"),
        (("--limit", "b"), "leave --limit out"),
        (("--skip-tags", "always"), "would leave out the checks"),
    ],
)
def test_no_limit_or_tag_makes_it_pass(pool_check, arguments, said):
    run, _report = pool_check(*arguments, pool_change=MIXED)
    assert run.exit_code != 0
    assert said in run.output
