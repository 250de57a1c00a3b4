import json

import pytest
import yaml

from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError
from tests.lab.pools import AKS, AKS_ID, SECRET, predicted, what_if

ADDED, UNKNOWN = ["fail added_inline"], ["unknown unknown_value"]
ONE, TWO = ["system"], ["gpu", "system"]
SAME, GROWN, IGNORED = predicted("NoChange", ONE, ONE), predicted("Modify", ONE, TWO), predicted("Ignore", [], [])
SKIPPED = [{"code": "NestedDeploymentShortCircuited", "level": "Warning", "target": "/subscriptions/0/deployments/aks"}]
ROLE = "Microsoft.Authorization/roleAssignments"


def other(resource_id, action="Unsupported"):
    return {"resourceId": resource_id, "changeType": action, "before": None, "after": None}


def pool(action, before=None, after=None):
    states = {
        side: count and {"properties": {"count": count}} for side, count in (("before", before), ("after", after))
    }
    return {**other(f"{AKS_ID.upper()}/agentPools/gpu", action), **states}


CASES = {
    "unchanged": (what_if(SAME), []),
    "unchanged, shown once": (what_if(predicted("NoChange", ONE)), []),
    "added inline": (what_if(GROWN), ADDED),
    "as the REST API gives it": ({"status": "Succeeded", "properties": {"changes": [GROWN]}}, ADDED),
    "after az's notice": (f"Bicep CLI is already installed at '/a/bicep'.\n{json.dumps(what_if(GROWN))}", ADDED),
    "as YAML": (yaml.safe_dump(what_if(GROWN)), ADDED),
    "reordered": (what_if(predicted("Modify", TWO, TWO[::-1])), []),
    "own resource": (what_if(pool("Create", after=2), SAME), []),
    "own resource alone": (what_if(IGNORED, pool("Create", after=2)), []),
    "both ways": (what_if(pool("Create", after=2), GROWN), ADDED),
    "both ways, the pool unsure": (what_if(GROWN, potentialChanges=[pool("Create", after=2)]), ADDED),
    "left out": (what_if(predicted("Modify", TWO, ONE)), ["warn left_out"]),
    "kept as its own resource": (what_if(predicted("Modify", TWO, ONE), pool("NoChange", 3, 3)), []),
    "removed as its own resource": (what_if(predicted("Modify", TWO, ONE), pool("Delete", 3)), []),
    "perhaps kept in a skipped module": (what_if(predicted("Modify", TWO, ONE), diagnostics=SKIPPED), []),
    "perhaps kept under an unknown id": (
        what_if(predicted("Modify", TWO, ONE), other(f"[resourceId('{AKS}/agentPools', 'shop', reference('a').b)]")),
        [],
    ),
    "no agentPoolProfiles": (what_if(predicted("Modify", TWO, [])), []),
    "new cluster": (what_if(predicted("Create", None, TWO)), []),
    "new cluster, ids only": (what_if(predicted("Create")), []),
    "deleted cluster": (what_if(predicted("Delete", ONE)), ["fail cluster_deleted"]),
    "ids only": (what_if(predicted("Deploy"), pool("Deploy")), UNKNOWN),
    "unsupported": (what_if(predicted("Unsupported")), UNKNOWN),
    "a type of change to come": (what_if(predicted("Other", ONE, ONE)), UNKNOWN),
    "potential": (what_if(potentialChanges=[SAME]), UNKNOWN),
    "potential too": (what_if(SAME, potentialChanges=[GROWN]), UNKNOWN),
    "no state before": (what_if(predicted("Modify", None, ONE)), UNKNOWN),
    "no state after": (what_if(predicted("Modify", ONE)), UNKNOWN),
    "name not evaluated": (what_if(predicted("Modify", ONE, ["system", "[reference('a').name]"])), UNKNOWN),
    "id not evaluated": (what_if(other(f"[resourceId('group', '{AKS}', reference('a').name)]")), UNKNOWN),
    "module skipped": (what_if(IGNORED, pool("Create", after=2), diagnostics=SKIPPED), UNKNOWN),
    "everything skipped": (what_if(diagnostics=SKIPPED), UNKNOWN),
    "module not expanded": (what_if(IGNORED, other("/providers/Microsoft.Resources/deployments/a", "Ignore")), UNKNOWN),
    "another module skipped": (what_if(SAME, diagnostics=SKIPPED), []),
    "others that name the cluster": (
        what_if(
            SAME,
            other(f"[extensionResourceId('{AKS_ID}', '{ROLE}', guid(reference('{AKS_ID}', '2024-01-01').a.b))]"),
            other(f"[resourceId('{ROLE}', guid(resourceId('{AKS}', 'shop'), reference('a').b))]"),
            other(f"{AKS_ID}/providers/{ROLE}/[guid(reference('{AKS_ID}').a)]"),
            other(f"{AKS_ID}/maintenanceConfigurations/default", "Deploy"),
            other(None),
        ),
        [],
    ),
    "same name in another group": (
        what_if(GROWN, {**predicted("NoChange", TWO, TWO), "resourceId": AKS_ID.replace("/0/", "/1/")}),
        ADDED,
    ),
}


@pytest.mark.parametrize(("change", "problems"), CASES.values(), ids=CASES)
def test_predictions(judge, change, problems):
    result = judge(change)
    assert result.problems == problems
    assert problems or any(each.status.value == "pass" for each in result.outcome.findings)


@pytest.mark.parametrize(("change", "count"), [(pool("Create", after=2), 2), (pool("Modify", 2, 5), 5)])
def test_a_pool_that_grows_is_verified_afterwards(judge, change, count):
    (command,) = judge(what_if(change)).outcome.afterwards
    assert command.endswith(f"agentpool=gpu' -e scaleguard_node_count={count}")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            {"status": "Failed", "error": {"code": "InvalidTemplate", "message": SECRET}},
            r"not succeed \(InvalidTemplate\)",
        ),
        (what_if(SAME, status="Running"), r"not succeed \(Running\)"),
        (what_if(), "deploys no AKS cluster or pool"),
        ({**what_if(), "changes": None}, "deploys no AKS cluster or pool"),
        (what_if(IGNORED), "deploys no AKS cluster or pool"),
    ],
)
def test_output_that_tells_nothing_is_refused(judge, change, said):
    with pytest.raises(InputError, match=said) as raised:
        judge(change)
    assert SECRET not in str(raised.value)
