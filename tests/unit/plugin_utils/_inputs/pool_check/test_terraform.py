import pytest

from tests.lab.pools import SECRET, node_pool, plan

MIXED, UNKNOWN, OLD = ["fail count_and_size"], ["unknown unknown_value"], ["warn old_provider"]


def marks(*keys):
    return {"node_pool": [dict.fromkeys(keys, True)]}


@pytest.mark.parametrize(
    ("before", "after", "change", "problems"),
    [
        ({}, {"node_count": 5}, {}, []),
        ({}, {"cores": 4}, {}, []),
        ({}, {"node_count": 5, "cores": 4}, {}, MIXED),
        ({}, {"node_count": 2, "storage_type": "storage"}, {}, MIXED),
        ({"rocket_storage": 90}, {"node_count": 5}, {}, MIXED),
        ({"rocket_storage": 90}, {"node_count": 5, "rocket_storage": None}, {}, MIXED),
        ({"rocket_storage": None}, {"node_count": 5}, {}, []),
        ({}, {"node_count": 5, "rocket_storage": None}, {}, OLD),
        ({}, {"name": "other", "node_count": 5, "cores": 4}, {}, []),
        ({}, {"node_count": 5, "cores": 4}, {"actions": ["delete", "create"]}, []),
        ({}, {"node_count": None}, {"after_unknown": marks("node_count")}, []),
        ({}, {"cores": None}, {"after_unknown": marks("cores")}, []),
        ({}, {"node_count": None, "cores": 4}, {"after_unknown": marks("node_count")}, UNKNOWN),
        ({}, {"node_count": 5, "rocket_storage": None}, {"after_unknown": marks("rocket_storage")}, UNKNOWN),
        ({}, {"node_count": 5, "cores": 4, "memory": None}, {"after_unknown": marks("memory")}, MIXED),
        ({}, {"name": None}, {"after_unknown": marks("name")}, UNKNOWN),
    ],
)
def test_count_and_size(judge, before, after, change, problems):
    assert judge(plan([node_pool(**before)], [node_pool(**after)], **change)).problems == problems


def test_pools_that_are_known_only_after_apply_do_not_pass(judge):
    assert judge(plan([node_pool()], None, after_unknown={"node_pool": True})).problems == UNKNOWN


def test_pools_are_matched_by_name(judge):
    before = [node_pool(), node_pool(name="big", cores=8)]
    assert judge(plan(before, [node_pool(name="big", cores=16), node_pool(node_count=5)])).problems == []


@pytest.mark.parametrize(
    ("constraint", "locked", "problems"),
    [
        ("2.0.2", "", OLD),
        ("~> 2.0, < 2.1.0", "", OLD),
        ("", "", OLD),
        ("~> 2.0", "2.0.2", OLD),
        ("~> 2.0", "2.2.3", []),
        ("2.0.3", "", []),
        ("~> 2.1", "", []),
    ],
)
def test_a_provider_that_may_predate_its_fix(judge, tmp_path, constraint, locked, problems):
    if locked:
        lock = f'provider "registry.test/gridscale/gridscale" {{\n  version     = "{locked}"\n}}\n'
        (tmp_path / ".terraform.lock.hcl").write_text(lock)
    assert judge(plan([node_pool()], [node_pool(node_count=5)], constraint)).problems == problems


def test_an_old_provider_does_send_a_rocket_storage_above_zero(judge):
    pools = [node_pool(rocket_storage=10)], [node_pool(rocket_storage=10, node_count=5)]
    assert judge(plan(*pools, "2.0.2")).problems == []


def test_the_fix_has_the_steps_in_order(judge):
    assert judge(plan([node_pool()], [node_pool(node_count=5, cores=4)])).text.splitlines()[2:] == [
        "  1. apply web with node_count = 3, cores = 4",
        "  2. apply web with node_count = 5, cores = 4",
        (
            "  3. verify: ansible-playbook scaleguard.kube.post_scale -e scaleguard_kubeconfig=KUBECONFIG"
            " -e 'scaleguard_node_selector=gridscale.io/node-pool=web' -e scaleguard_node_count=5"
        ),
        "or, if the size was not meant to change, set cores = 2 and apply once",
    ]


@pytest.mark.parametrize("side", ["before_sensitive", "after_sensitive"])
@pytest.mark.parametrize(
    "marked", [True, {"node_pool": True}, {"node_pool": [True]}, marks("name", "node_count", "cores")]
)
def test_sensitive_values_are_compared_and_not_shown(judge, side, marked):
    pools = [node_pool(name=SECRET, cores=7771)], [node_pool(name=SECRET, node_count=7772, cores=7773)]
    result = judge(plan(*pools, **{side: marked}))
    assert result.problems == MIXED
    assert "777" not in repr(result.outcome)


def of_release(document, **versions):
    document["resource_changes"][0]["change"]["after"].update(versions)
    return document


@pytest.mark.parametrize(
    ("constraint", "locked", "versions", "is_provider_1"),
    [
        *((each, "", {}, True) for each in ("~> 1.27", "1.28.2", "= 1.28.2", ">= 1.20, < 2.0.0", "< 2", "~> 1")),
        *((each, "", {}, False) for each in (">= 1.20", "<= 2.0.0", "!= 1.27.0", "< 2.0.3")),
        (">= 1.20", "1.28.2", {}, True),
        ("", "", {"release": "1.29"}, True),
        ("", "", {"release": None, "gsk_version": "1.28.9-gs1"}, True),
        ("", "", {"release": "1.30"}, False),
    ],
)
def test_provider_1_is_not_old_and_is_verified_by_all_workers(
    judge, tmp_path, constraint, locked, versions, is_provider_1
):
    if locked:
        (tmp_path / ".terraform.lock.hcl").write_text(
            f'provider "a.test/gridscale/gridscale" {{\nversion = "{locked}"}}'
        )
    pools = [node_pool(rocket_storage=None)], [node_pool(rocket_storage=None, node_count=5)]
    result = judge(of_release(plan(*pools, constraint), **versions))
    assert result.problems == ([] if is_provider_1 else OLD)
    selector = "!node-role.kubernetes.io/control-plane" if is_provider_1 else "gridscale.io/node-pool=web"
    assert f"={selector}' -e scaleguard_node_count=5" in result.outcome.afterwards[0]


def test_under_provider_1_a_pool_with_a_new_name_is_the_same_pool(judge):
    assert judge(plan([node_pool()], [node_pool(name="other", node_count=5, cores=4)], "~> 1.27")).problems == MIXED
