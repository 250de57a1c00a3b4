import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError
from tests.lab.pools import SECRET, aks_cluster, aks_pool, aks_show, template

ADDED, UNKNOWN = ["fail added_inline"], ["unknown unknown_value"]
GROWN = aks_cluster("system", "gpu")
BY_PARAMETER = aks_cluster("system", "[parameters('Pool')]")
LOOPED = {**aks_pool("any"), "name": "[format('{0}/{1}', parameters('cluster'), parameters('all')[copyIndex()].name)]"}


def module(inner, scope="inner", **passed):
    properties = {"expressionEvaluationOptions": {"scope": scope}, "parameters": passed, "template": inner}
    return {"type": "Microsoft.Resources/deployments", "name": "module", "properties": properties}


def with_properties(**properties):
    return aks_cluster(properties=properties)


def by_variable(value, **defaults):
    return {**template(aks_cluster("system", "[variables('POOL')]"), **defaults), "variables": {"Pool": value}}


BY_STAGE = {"prod": {"pools": [{"name": "system"}, {"name": "gpu"}]}}
CASES = {
    "unchanged": (template(aks_cluster("system")), []),
    "added inline": (template(GROWN), ADDED),
    "own resource": (template(aks_cluster("system"), aks_pool("gpu")), []),
    "own resource alone": (template(aks_pool("gpu")), []),
    "both ways": (template(aks_pool("gpu"), GROWN), ADDED),
    "nested resource": (template(aks_cluster("system", resources=[{"type": "agentPools", "name": "gpu"}])), []),
    "renamed": (template(aks_cluster("main")), [*ADDED, "warn left_out"]),
    "request body": ({"properties": GROWN["properties"]}, ADDED),
    "pool's request body": ({"properties": {"count": 2, "vmSize": "Standard_D4s_v5"}}, []),
    "symbolic names": ({"resources": {"aks": GROWN}}, ADDED),
    "existing": ({"resources": {"aks": {**GROWN, "existing": True}, "pool": aks_pool("gpu")}}, []),
    "parameter": (template(BY_PARAMETER, pool="gpu"), ADDED),
    "array parameter": (
        template(with_properties(agentPoolProfiles="[parameters('all')]"), all=[{"name": "system"}]),
        [],
    ),
    "parameter without value": (template(BY_PARAMETER), UNKNOWN),
    "secure parameter": (
        {**template(BY_PARAMETER), "parameters": {"pool": {"type": "secureString", "defaultValue": SECRET}}},
        UNKNOWN,
    ),
    "expression": (template(aks_cluster("system", "[concat('g', 'pu')]")), UNKNOWN),
    "variable without value": (template(with_properties(agentPoolProfiles="[variables('pools')]")), UNKNOWN),
    "variable": (by_variable("gpu"), ADDED),
    "variable of today's pool": (by_variable("system"), []),
    "variable of a parameter": (by_variable("[ Parameters( 'a' ) ]", a="[parameters('b')]", b="gpu"), ADDED),
    "variable of an expression": (by_variable("[toLower('GPU')]"), UNKNOWN),
    "variable of itself": (by_variable("[variables('pool')]"), UNKNOWN),
    "members": (by_variable("[parameters('a')[parameters('b')].Pools[1]['name']]", a=BY_STAGE, b="Prod"), ADDED),
    "absent member": (by_variable("[parameters('a').prod.pools[2].name]", a=BY_STAGE), UNKNOWN),
    "member of an expression": (by_variable("[first(parameters('a').prod.pools).name]", a=BY_STAGE), UNKNOWN),
    **{f"bad syntax {each}": (by_variable(each), UNKNOWN) for each in ("[]", "[a(]", "['a' 'b']", "[']", "[a(1 2)]")},
    "condition by variable": (
        {
            **template({**GROWN, "condition": "[variables('first')]"}, aks_pool("gpu")),
            "variables": {"first": "[false()]"},
        },
        [],
    ),
    "pool inside a cluster that is off": (
        template({**GROWN, "condition": False, "resources": [{"type": "agentPools", "name": "gpu"}]}),
        [],
    ),
    "variable of a module": (template(module(by_variable("[parameters('a')]", a="system"), a={"value": "gpu"})), ADDED),
    "language 2.0 has no outer scope": (
        {**template(module(template(BY_PARAMETER, pool="system"), None), pool="gpu"), "languageVersion": "2.0"},
        [],
    ),
    "loop": (template(with_properties(copy=[{"name": "agentPoolProfiles"}])), UNKNOWN),
    "condition off": (template({**GROWN, "condition": "[parameters('new')]"}, aks_pool("gpu"), new=False), []),
    "condition unknown": (template({**GROWN, "condition": "[not(parameters('exists'))]"}), UNKNOWN),
    "module": (template(module(template(BY_PARAMETER, pool="system"), pool={"value": "gpu"})), ADDED),
    "module given an expression": (template(module(template(BY_PARAMETER, pool="system"), pool="[if(a)]")), UNKNOWN),
    "outer scope": (template(module(template(BY_PARAMETER), "outer"), pool="gpu"), ADDED),
    "linked template": (template(module(None)), UNKNOWN),
    "second cluster": (template(aks_cluster("system", name="shop"), aks_cluster("gpu", name="lab")), []),
    "second cluster, unnamed": (template(aks_cluster("system"), aks_cluster("gpu")), UNKNOWN),
}


@pytest.mark.parametrize(("change", "problems"), CASES.values(), ids=CASES)
def test_operations(judge, change, problems):
    assert judge(change, pool_current=aks_show("system")).problems == problems


def test_the_rest_object_is_a_state_too(judge):
    current = {"name": "shop", "properties": aks_show("system", "gpu")}
    assert judge(template(GROWN), pool_current=current).problems == []


def test_a_pool_with_its_own_resource_is_not_left_out(judge):
    assert (
        judge(template(aks_cluster("system"), aks_pool("gpu")), pool_current=aks_show("system", "gpu")).problems == []
    )


@pytest.mark.parametrize(
    ("current", "said"),
    [
        (None, "scaleguard_pool_current is not set"),
        ({"name": "shop"}, "has no agentPoolProfiles"),
        (aks_show("system"), "is about the cluster 'lab', but .* shows 'shop'.*az deployment group what-if"),
    ],
)
def test_the_state_must_be_that_clusters(judge, current, said):
    with pytest.raises(InputError, match=said):
        judge(template(GROWN, cluster="lab"), pool_current=current)


def test_a_pool_of_unknown_name_does_not_hide_that_the_cluster_is_another(judge):
    with pytest.raises(InputError, match=r"is about the cluster 'lab', but .* shows 'shop'"):
        judge(template(LOOPED, GROWN, cluster="lab"), pool_current=aks_show("system"))
    assert judge(template(LOOPED, GROWN, cluster="shop"), pool_current=aks_show("system")).problems == ADDED


@pytest.mark.parametrize(("pool", "problems"), [(LOOPED, []), (aks_pool("web"), ["warn left_out"])])
def test_a_pool_is_left_out_only_if_every_name_is_known(judge, pool, problems):
    assert judge(template(aks_cluster("system"), pool), pool_current=aks_show("system", "gpu")).problems == problems


def test_what_is_unknown_names_the_command_that_tells(judge):
    result = judge(template(BY_PARAMETER), pool_current=aks_show("system"))
    assert "az deployment group what-if --no-pretty-print" in result.text


@pytest.mark.parametrize("wrapped", [True, False])
@pytest.mark.parametrize(
    ("pool", "problems"),
    [
        ({"value": "gpu"}, ADDED),
        ({"value": "system"}, []),
        ({"value": None}, []),
        ({"reference": {"keyVault": {"id": "vault"}, "secretName": "pool"}}, UNKNOWN),
    ],
)
def test_a_parameters_file_overrides_the_defaults(judge, wrapped, pool, problems):
    values = {"Cluster": {"value": "shop"}, "pool": pool}
    parameters = {"contentVersion": "1.0.0.0", "parameters": values} if wrapped else values
    change = template(BY_PARAMETER, cluster="lab", pool="system")
    assert judge(change, pool_current=aks_show("system"), pool_parameters=parameters).problems == problems


@pytest.mark.parametrize("declared", [{"type": "securestring"}, {"$ref": "#/definitions/Hidden"}])
def test_a_secure_value_of_the_parameters_file_is_not_used(judge, declared):
    change = {
        **template(BY_PARAMETER),
        "parameters": {"pool": declared},
        "definitions": {"Hidden": {"type": "secureString"}},
    }
    assert (
        judge(change, pool_current=aks_show("system"), pool_parameters={"pool": {"value": SECRET}}).problems == UNKNOWN
    )


@pytest.mark.parametrize(
    ("parameters", "said"),
    [
        ({"parameters": {"other": {"value": SECRET}}}, "sets other, which .* does not declare"),
        ({"parameters": {"cluster": SECRET}}, "parameters.cluster is not a mapping"),
        (template(GROWN), "is no parameters file"),
        ("", "is no parameters file"),
    ],
)
def test_a_wrong_parameters_file_is_named(judge, parameters, said):
    with pytest.raises(InputError, match=f"pool_parameters.*{said}") as raised:
        judge(template(GROWN), pool_current=aks_show("system"), pool_parameters=parameters)
    assert SECRET not in str(raised.value)
