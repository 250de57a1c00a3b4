"""The roles that docs/security.md gives for pre_scale, on a real API server."""

import pytest
import yaml

from tests.lab.state import CHECKOUT

NAME = "scaleguard-pre-scale"


@pytest.mark.parametrize("token", ["given", "canary", "without_secrets"])
def test_the_manuals_rights_are_enough(site, cluster, tmp_path, token):
    manual = (CHECKOUT / "docs/security.md").read_text().partition("### pre_scale")[2]
    cluster_role, role = yaml.safe_load_all(manual.split("```yaml")[1].split("```")[0])
    if token == "without_secrets":
        role["rules"] = [rule for rule in role["rules"] if rule["resources"] != ["secrets"]]
    login = cluster.create_token(usages=("authentication",), groups=())
    subjects = [{"kind": "User", "name": f"system:bootstrap:{login[:6]}"}]
    bindings = [
        {key: each[key] for key in ("apiVersion", "metadata")}
        | {"kind": f"{each['kind']}Binding", "roleRef": {"kind": each["kind"], "name": NAME}, "subjects": subjects}
        for each in (cluster_role, role)
    ]
    objects = yaml.safe_dump_all([cluster_role, role, *bindings])
    kubeconfig = yaml.safe_load(cluster.admin_conf.read_text())
    kubeconfig["users"][0]["user"] = {"token": login}
    (tmp_path / "config").write_text(yaml.safe_dump(kubeconfig))
    site.variables["scaleguard_kubeconfig"] = str(tmp_path / "config")
    site.variables |= (
        {"scaleguard_canary_token": True} if token == "canary" else {"kubeadm_token": cluster.create_token()}
    )

    cluster.kubectl("create", "--filename=-", stdin=objects)
    try:
        run, report = site.pre_scale("--limit", "worker6", skip=["token.*"] if token == "without_secrets" else [])
    finally:
        cluster.kubectl("delete", "--filename=-", stdin=objects)

    assert (run.exit_code, report.problems) == (0, set()), run.output
    assert report.statuses("token.login") == {"skip" if token == "without_secrets" else "pass"}
