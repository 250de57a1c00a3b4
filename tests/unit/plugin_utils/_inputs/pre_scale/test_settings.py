import pytest

TASKS = """
- name: Room for the nodes
  assert:
    that: "{{ ranges >= groups['k8s_cluster'] | length }}"
  run_once: true
  when: ranges is defined
- name: Known modes
  assert:
    that:
      - mode | default('a') in ['a', 'b']
      - not (fast | default(false) and safe | default(false))
  when:
    - not lenient | default(false)
- name: Nothing retired
  vars:
    retired: "{{ query('varnames', '^old_mode$') }}"
  assert:
    that: retired | length == 0
- command: which x
  register: earlier
- name: Rests on an earlier task
  assert:
    that: earlier.rc == 0
"""


@pytest.fixture
def judged(set_up, tmp_path):
    path = tmp_path / "kubespray/roles/validate_inventory/tasks/main.yml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(TASKS)
    (tmp_path / "kubespray/playbooks/scale.yml").write_text("[{hosts: all, roles: [validate_inventory]}]")

    def judge(variables, status):
        set_up.variables = variables
        set_up.problems("inventory.settings")
        return [each for each in set_up.findings if each.check == "inventory.settings" and each.status.value == status]

    return judge


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, []),
        ({"ranges": 100}, []),
        ({"ranges": 0}, [("ranges", ())]),
        ({"mode": "c"}, [("mode", ("new",))]),
        ({"mode": "c", "lenient": True}, []),
        ({"fast": True, "safe": "{{ fast }}"}, [("fast, safe", ("new",))]),
        ({"old_mode": 1}, [("old_mode", ("new",))]),
    ],
)
def test_variables_are_held_to_kubesprays_own_assertions(judged, variables, expected):
    assert [(each.subject, each.hosts) for each in judged(variables, "fail")] == expected


def test_the_finding_names_task_condition_and_variable_but_no_value(judged):
    (finding,) = judged({"mode": "planted-secret"}, "fail")

    assert (
        finding.message == """scale.yml will stop at "Known modes", which expects: mode | default('a') in ['a', 'b']"""
    )
    assert finding.fix == "correct mode"
    assert "planted-secret" not in repr(finding)


def test_an_assertion_that_cannot_be_tried_says_so(judged):
    assert [each.subject for each in judged({}, "skip")] == ["Rests on an earlier task"]
