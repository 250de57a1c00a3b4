"""What the rehearsal says of a playbook that would fail, through the engine and the checks."""

from textwrap import indent

import pytest

from ansible_collections.scaleguard.kube.plugins.plugin_utils._plan.rehearsal import play
from tests.lab.plans import write_yaml

PLAY = "- hosts: kube_node\n  gather_facts: false\n  roles: [kubespray_defaults]\n  tasks:\n"
UNKNOWN = "- command: which x\n  register: found\n"


@pytest.fixture
def rehearse(set_up):
    def run(tasks, files=None, **variables):
        for name, text in {"playbooks/scale.yml": PLAY + indent(tasks, "    "), **(files or {})}.items():
            (set_up.kubespray / name).parent.mkdir(parents=True, exist_ok=True)
            (set_up.kubespray / name).write_text(text)
        set_up.variables |= variables
        set_up.problems("kubespray.rehearsal")
        assert "PLANTED" not in repr(set_up.findings)
        return set_up.findings

    return run


def said(findings):
    return [(each.status.value, each.cause) for each in findings if each.status.value != "pass"]


@pytest.mark.parametrize(
    ("tasks", "status", "cause"),
    [
        ("- debug: {msg: '{{ absent }}'}", "fail", "undefined"),
        ("- command: echo {{ absent }}", "fail", "undefined"),
        ("- {debug: null, when: absent}", "fail", "undefined"),
        ("- {debug: null, loop: '{{ absent }}'}", "fail", "undefined"),
        ("- {command: x, environment: '{{ absent }}'}", "fail", "undefined"),
        ("- {command: x, delegate_to: '{{ groups.nobody[0] }}'}", "fail", "undefined"),
        ("- {command: x, register: r, until: absent}", "fail", "undefined"),
        ("- {debug: {msg: '{{ absent }}'}, failed_when: false}", "fail", "undefined"),
        ("- debug: {msg: '{{ hostvars.old.absent }}'}", "fail", "undefined"),
        ("- {debug: null, loop: '{{ secret }}'}", "fail", "bad_template"),
        ("- {debug: null, loop: '{{ secret | dict2items }}', when: secret is mapping}", "fail", "bad_template"),
        ("- {debug: null, loop: '{{ absent }}', when: item.enabled}", "fail", "undefined"),
        ("- debug: {msg: '{{ secret | dict2items }}'}", "fail", "bad_template"),
        ("- debug: {msg: '{{ secret + 1 }}'}", "fail", "bad_template"),
        ("- debug: {msg: '{{ secret'}", "fail", "bad_template"),
        ("- {debug: null, when: secret}", "fail", "not_boolean"),
        ("- assert: {that: secret == 'x', msg: 'it is {{ secret }}'}", "fail", "assertion"),
        (f"{UNKNOWN}- assert: {{that: [found.rc == 0, 1 == 2]}}", "fail", "assertion"),
        ("- {fail: {msg: '{{ secret }}'}, when: secret is defined}", "fail", "fail_task"),
        ("- template: {src: '{{ secret }}', dest: /x}", "fail", "missing_file"),
        ("- include_tasks: '{{ secret }}.yml'", "fail", "missing_file"),
        ("- {import_role: {name: absent}, when: false}", "fail", "missing_file"),
        ("- {command: 'true', delegate_to: '{{ groups.absent[0] }}', when: false}", "fail", "undefined"),
        (f"{UNKNOWN}- {{debug: {{msg: '{{{{ absent }}}}'}}, when: found.rc == 0}}", "warn", "undefined"),
        (f"{UNKNOWN}- {{debug: {{msg: '{{{{ absent }}}}'}}, loop: '{{{{ found.lines }}}}'}}", "warn", "undefined"),
    ],
)
def test_a_failure_is_named_without_a_value(rehearse, tasks, status, cause):
    assert said(rehearse(tasks, secret="PLANTED"))[0] == (status, cause)


@pytest.mark.parametrize(
    "tasks",
    [
        "- debug: {var: absent}",
        "- {debug: null, loop: '{{ absent | dict2items }}', when: absent is defined}",
        "- {debug: null, loop: '{{ absent }}', when: item is defined}",
        "- {debug: {msg: '{{ absent }}'}, when: false}",
        "- {debug: {msg: '{{ absent }}'}, ignore_errors: true}",
        "- {debug: {msg: '{{ absent }}'}, tags: never}",
        "- {debug: {msg: '{{ absent }}'}, loop: []}",
        "- block: [{fail: null}]\n  rescue: [{debug: null}]",
        "- block: [{command: x}]\n  rescue: [{fail: null}]",
        "- debug: {msg: '{{ ansible_user }} {{ ansible_processor_vcpus }}'}",
        "- debug: {msg: \"{{ lookup('pipe', 'false') }} {{ 1 | no_such_plugin }}\"}",
        f"{UNKNOWN}- {{fail: null, when: found.rc != 0}}",
        f"{UNKNOWN}- debug: {{msg: '{{{{ absent if found.rc else 1 }}}}'}}",
        f"{UNKNOWN}- {{set_fact: {{maybe: 1}}, when: found.rc == 0}}\n- assert: {{that: maybe == 2}}",
        f"{UNKNOWN}- {{group_by: {{key: 'rc_{{{{ found.rc }}}}'}}}}\n- assert: {{that: not groups.rc_0}}",
        "- {stat: {path: /etc/x}, register: x}\n- assert: {that: x.stat.exists}",
    ],
)
def test_what_need_not_fail_passes(rehearse, tasks):
    findings = rehearse(f"- debug:\n{tasks}")
    assert [each.status.value for each in findings] == ["pass"], [each.message for each in findings]


def test_the_pass_counts_the_tasks(rehearse):
    (finding,) = rehearse(f"{UNKNOWN}- {{debug: null, when: found.rc == 0}}\n- {{debug: null, when: false}}")
    assert finding.message.endswith("1 task certain, 1 possible, 1 skipped")


def test_a_missing_key_is_traced_to_the_users_file(rehearse, set_up, monkeypatch):
    monkeypatch.chdir(set_up.directory)
    write_yaml(set_up.directory / "group_vars/all/runtime.yml", {"main_runtime": {"name": "PLANTED"}})
    template = "a\n{% for runtime in [main_runtime] %}\n{{ runtime.engine }}\n{% endfor %}\n"

    (finding,) = rehearse(
        "- name: Copy it\n  template: {src: own.j2, dest: /x}", {"playbooks/templates/own.j2": template}
    )

    assert finding.message == (
        'scale.yml would stop at "Copy it" (playbooks/scale.yml:5): own.j2 reads runtime.engine, which is not set '
        "(line 3 of the template)"
    )
    assert (finding.fix, finding.hosts) == ("add engine to main_runtime (group_vars/all/runtime.yml)", ("new",))


def test_it_goes_on_after_a_failure_and_reports_no_consequence(rehearse):
    findings = rehearse("- set_fact: {a: '{{ absent }}'}\n- debug: {msg: '{{ a.b }}'}\n- assert: {that: 1 == 2}")
    assert [(each.subject, each.cause) for each in findings] == [
        ("playbooks/scale.yml:5", "undefined"),
        ("playbooks/scale.yml:7", "assertion"),
    ]


def test_each_host_is_judged_by_its_own_values_and_like_hosts_share_the_work(rehearse, set_up, monkeypatch):
    set_up.limit = set_up.groups["kube_node"] = ["new", "new2", "new3"]
    set_up.addresses |= {"new2": "10.0.0.10", "new3": "10.0.0.11"}
    set_up.host_variables = {"new2": {"size": 0}}
    real, count = play.Attempter, set_up.directory / "attempts"

    def counted(*arguments):
        with count.open("a") as file:
            file.write("x")
        return real(*arguments)

    monkeypatch.setattr(play, "Attempter", counted)
    findings = rehearse(
        "- set_fact: {own: '{{ twice }}'}\n- assert: {that: own | int > 0}\n- debug:", size=1, twice="{{ size * 2 }}"
    )

    assert [(each.hosts, each.status.value) for each in findings] == [
        (("new",), "pass"),
        (("new2",), "fail"),
        (("new3",), "pass"),
    ]
    assert len(count.read_text()) == 2 + 2 + 1


def test_a_task_that_runs_once_stops_every_host(rehearse):
    assert [(each.status.value, each.hosts) for each in rehearse("- {assert: {that: false}, run_once: true}")] == [
        ("fail", ())
    ]


@pytest.mark.parametrize(("own", "status"), [({}, "fail"), ({"size": 1}, "warn")])
def test_without_a_limit_it_runs_once_for_a_host_that_is_not_rehearsed(rehearse, set_up, own, status):
    set_up.limit, set_up.groups["kube_node"], set_up.host_variables = (), ["old", "new"], {"old": own}
    assert said(rehearse("- debug:\n- {assert: {that: size > 0}, run_once: true}", size=0)) == [(status, "assertion")]


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [("", [("fail", "dead_delegate")]), (", ignore_unreachable: true", []), (", when: false", [])],
)
def test_a_delegate_must_answer(rehearse, set_up, keywords, expected):
    del set_up.addresses["old"]
    assert said(rehearse(f"- debug:\n- {{command: x, delegate_to: old{keywords}}}")) == expected


def test_a_failure_that_another_check_names_folds_under_it_unless_that_is_skipped(rehearse, set_up):
    set_up.groups["etcd"] = ["cp1", "cp2"]
    task = "- debug:\n- assert: {that: groups.etcd | length is odd}"
    (finding,) = rehearse(task)
    assert (finding.status.value, finding.evidence["named_by"]) == ("skip", "inventory.groups")
    assert said(rehearse(task, scaleguard_skip="inventory.groups")) == [("fail", "assertion")]


def test_after_an_include_that_is_not_known_nothing_counts_as_unset(rehearse):
    findings = rehearse(f"{UNKNOWN}- include_vars: '{{{{ found.stdout }}}}'\n- debug: {{msg: '{{{{ absent }}}}'}}")
    assert said(findings) == [("skip", "not_followed")]


def test_a_walk_that_breaks_is_a_skip_that_keeps_what_it_found(rehearse, set_up):
    more = {"scale.yml": "- import_playbook: playbooks/scale.yml\n- import_playbook: '{{ next }}'\n"}
    failure, rest = rehearse("- assert: {that: false}", more)
    assert (failure.cause, rest.status.value, rest.cause) == ("assertion", "skip", "incomplete")
    assert "scale.yml:2" in rest.message
    assert rest.evidence == {"certain": 1, "possible": 0, "skipped": 0}


def test_what_it_sets_reaches_no_later_task(rehearse, set_up):
    rehearse("- set_fact: {own: 1, cacheable: true}\n- group_by: {key: own}")
    assert "own" not in set_up.run.inventory.variables("new")
    assert set_up.run.inventory.groups_of("new") == ["k8s_cluster", "kube_node"]


def test_a_playbook_that_is_no_yaml_fails(rehearse):
    findings = rehearse("- assert: {that: groups == []}")
    assert said(findings) == [("skip", "incomplete"), ("fail", "bad_file")]
    assert findings[-1].subject == "playbooks/scale.yml:1"


@pytest.mark.parametrize(("warn_only", "status"), [("kubespray.defect", "warn"), ("host.*", "fail")])
def test_a_defect_that_the_user_has_accepted_only_warns(rehearse, warn_only, status):
    findings = rehearse("- debug: {msg: '{{ kubeadm_images_raw }}'}", scaleguard_warn_only=warn_only)
    assert said(findings) == [(status, "undefined")]


SIZE = "- assert: {that: size > 0}"
ROLE = "playbooks/roles/r"
FACTS_MODULE = "exit_json(ansible_facts={'size': 5})"


def play_with(keywords, tasks):
    return {"playbooks/scale.yml": f"{PLAY}{indent(tasks, '    ')}\n  {keywords}"}


@pytest.mark.parametrize(
    ("tasks", "files"),
    [
        ("", play_with("vars_files: [[absent.yml, v.yml]]", SIZE) | {"playbooks/v.yml": "size: 5"}),
        ("", play_with("vars_prompt: [{name: size}]", SIZE)),
        ("", play_with("serial: 1", "- assert: {that: ansible_play_batch | length == 5}")),
        ("- include_vars: {file: a.yml, name: own}\n- assert: {that: own.size == 5}", {"playbooks/a.yml": "size: 5"}),
        (f"- include_vars: {{file: a.yml, hash_behaviour: merge}}\n{SIZE}", {"playbooks/a.yml": "size: 0"}),
        (
            "- assert: {that: (('2021' | to_datetime('%Y')) - ('2020' | to_datetime('%Y'))).days > 1}",
            {},
        ),
        ("- {assert: {that: day.year == 2020}, vars: {day: 2020-01-01}}", {}),
        ("- block: [{command: x}, {set_fact: {size: 1}}]\n  rescue: [debug: ]\n- assert: {that: size == 0}", {}),
        ("- {set_fact: {a: '{{ absent }}'}, ignore_errors: true}\n- assert: {that: a is not defined}", {}),
        ("- debug: {msg: \"{{ absent.get('a') | default(1) }} {{ absent | type_debug }}\"}", {}),
        ("- group_by: {key: a, parents: [b]}\n- debug: {msg: '{{ groups.b }}'}", {}),
        ("- {assert: {that: item == 1}, loop: [1], loop_control: {break_when: [true]}}", {}),
        (
            (
                "- {set_fact: {a: '{{ item }}'}, delegate_to: '{{ item }}', delegate_facts: true, loop: [cp1, cp2]}\n"
                "- assert: {that: hostvars.cp1.a == 'cp1'}"
            ),
            {},
        ),
        ("- {copy: {dest: '{{ playbook_dir }}/made.j2'}, delegate_to: localhost}\n- template: {src: made.j2}", {}),
        ("- debug: {msg: \"{{ lookup('first_found', ['a'], paths=['sub']) }}\"}", {"playbooks/sub/a": ""}),
        ("- debug: {msg: \"{{ lookup('template', 'a.j2') | default(1) }}\"}", {"playbooks/a.j2": "{{ absent }}"}),
        (
            "- template: {src: a.j2}",
            {
                "playbooks/a.j2": "{% set x = {'a': 1} %}{% macro m(a, b=a) %}{{ x.a + b }}{% endmacro %}"
                "{% for x in [1] %}{{ m(x) }}{% endfor %}"
            },
        ),
        (
            f"{UNKNOWN}- template: {{src: a.j2}}",
            {
                "playbooks/a.j2": "{% set d = dict(a=[]) %}{% set l = d.a %}"
                "{% for x in found.lines %}{% set _ = l.append(x) %}{% endfor %}{{ d.a[0] }}"
            },
        ),
        ("- include_tasks: a.yml", {"playbooks/a.yml": f"{UNKNOWN}- {{include_tasks: a.yml, when: found.rc != 0}}"}),
        (
            "",
            {
                "playbooks/scale.yml": "- {import_playbook: b.yml, vars: {size: 1}}",
                "playbooks/b.yml": play_with("vars: {size: 0}", SIZE)["playbooks/scale.yml"],
            },
        ),
        (
            "- debug: {msg: '{{ hostvars.localhost.a }}'}",
            {"scale.yml": "- {hosts: localhost, tasks: [set_fact: {a: 1}]}\n- import_playbook: playbooks/scale.yml"},
        ),
    ],
)
def test_what_a_fork_may_add_passes(rehearse, tasks, files):
    findings = rehearse(f"- debug:\n{tasks}", files, size=0)
    assert [each.status.value for each in findings] == ["pass"], [each.message for each in findings]


@pytest.mark.parametrize(
    ("tasks", "files"),
    [
        ("- include_vars: {dir: more}", {}),
        ("- add_host: {name: extra}", {}),
        ("- own_info:", {"playbooks/library/own_info.py": FACTS_MODULE}),
        ("- include_role: {name: r}", {f"{ROLE}/library/own.py": FACTS_MODULE, f"{ROLE}/tasks/main.yml": "- own:"}),
        ("- include_role: {name: r}", {f"{ROLE}/vars/main.yml": "$ANSIBLE_VAULT;1.1;AES256\n00"}),
        ("- block: [include_tasks: absent.yml]\n  rescue: [debug: ]", {}),
    ],
)
def test_after_what_was_not_followed_an_old_value_only_warns(rehearse, tasks, files):
    assert said(rehearse(f"{tasks}\n{SIZE}", files, size=0)) == [("warn", "assertion"), ("skip", "not_followed")]


@pytest.mark.parametrize(
    ("tasks", "files"),
    [
        ("", play_with("vars_files: [v.yml]", "- debug: {msg: '{{ absent }}'}") | {"playbooks/v.yml": "size: 5"}),
        (
            "- template: {src: a.j2}",
            {"playbooks/a.j2": "{% import 'b' as b %}{% include 'c' %}{{ b.m() }}{{ absent }}"},
        ),
        ("- getent: {database: passwd}\n- debug: {msg: '{{ getent_passwd }} {{ absent }}'}", {}),
        ("- include_role: {name: r}\n- debug: {msg: '{{ absent }}'}", {f"{ROLE}/tasks/main.yml": "- meta: end_role"}),
        ("- {debug: null, when: '{{ secret }}'}", {}),
    ],
)
def test_the_search_goes_on_after(rehearse, tasks, files):
    assert said(rehearse(f"- debug:\n{tasks}", files, secret="PLANTED")) == [("fail", "undefined")]


def test_a_method_of_a_fact_is_called(rehearse, set_up):
    set_up.facts = {"kernel": "5.4.0-1", "architecture": "x86_64", "system": "Linux"}
    tasks = "- setup:\n- assert: {that: \"ansible_kernel.split('-')[0] is version('99.0', '>=')\"}"
    assert said(rehearse(tasks)) == [("fail", "assertion")]


def test_an_unrelated_failure_of_another_check_hides_nothing(rehearse, set_up):
    set_up.facts = {"kernel": "5.4.0-1", "architecture": "x86_64", "system": "Linux"}
    findings = rehearse("- setup:\n- assert: {that: ansible_kernel == 'x'}", minimal_node_memory_mb=10**6)
    assert said(findings) == [("fail", "assertion")]
    assert set_up.problems("host.system") == {("fail", "memory")}


def test_the_walk_goes_on_after_an_assertion_that_is_no_boolean(rehearse):
    findings = rehearse("- assert: {that: text}\n- debug: {msg: '{{ absent }}'}", text="x")
    assert said(findings) == [("fail", "not_boolean"), ("fail", "undefined")]


def test_a_task_that_runs_once_in_an_include_gives_its_result_to_the_whole_play(rehearse, set_up):
    set_up.groups["kube_node"].append("cp1")
    set_up.limit = ("new", "cp1")
    tasks = "- {include_tasks: once.yml, when: inventory_hostname == 'cp1'}\n- debug: {msg: '{{ found }}'}"
    assert said(rehearse(tasks, {"playbooks/once.yml": "- {command: x, register: found, run_once: true}"})) == []


@pytest.mark.parametrize(
    ("keyword", "condition"),
    [("ignore_errors: true", "not read.failed"), ("failed_when: false", "read.content is defined")],
)
def test_what_rests_on_a_file_that_is_absent_is_skipped(rehearse, set_up, keyword, condition):
    set_up.listing = {"/": "/detc", "/etc": ""}
    reads = f"- {{slurp: {{src: /etc/x}}, register: read, {keyword}}}"
    assert said(rehearse(f"{reads}\n- {{command: 'x {{{{ absent }}}}', when: {condition}}}")) == []
