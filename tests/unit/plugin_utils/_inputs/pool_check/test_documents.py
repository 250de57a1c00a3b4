import json
import os

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pool_check.formats import documents
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.pool_check.formats.documents import (
    MAX_BYTES,
    read_bytes,
)
from tests.lab.pools import SECRET, node_pool, plan

MIXED = json.dumps(plan([node_pool()], [node_pool(node_count=5, cores=4)]), indent=1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_from_windows_reads_the_same(judge, encoding):
    assert judge(f"\n{MIXED}\n\n".replace("\n", "\r\n").encode(encoding)).outcome == judge(MIXED).outcome


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"PK\x03\x04\x14\x00\xff", "run terraform show -json"),
        (b"", "holds no node pool"),
        ("[1]", "holds no node pool"),
        ({"format_version": "1.2", "resource_changes": []}, "holds no node pool"),
        ({"format_version": "1.0", "values": {}}, "is a state and no plan"),
        ({"format_version": "1.2", "errored": True}, "ended in an error"),
        ({"resources": []}, "holds no node pool"),
        (f'{{\n"a": "{SECRET}",,\n}}', "line 2: not valid JSON"),
        (f"a: b\npassword: {SECRET}: c\n", "line 2: neither JSON nor valid YAML"),
        (f"a: b\npassword: !{SECRET} c\n", "line 2: neither JSON nor valid YAML"),
        pytest.param('{"a":' * 10**5, "nested too deeply", id="deep JSON"),
        pytest.param("- " * 10**5, "nested too deeply", id="deep YAML"),
        pytest.param(f'{{"a": {"9" * 5000}}}', "a value that cannot be read", id="long number"),
        ("/* a\nnote */ {\n// another\n,}", "line 4: not valid JSON"),
        ("{} /* open", "line 1: not valid JSON"),
        ("Scope: /subscriptions/0\n\n\x1b[0mResource changes: 1 to modify.\n", "again with --no-pretty-print"),
        (b'{\n"a": "\xe9"}', "line 2: not UTF-8"),
        (plan([], [node_pool(cores=SECRET)]), r"after\.node_pool\[0\]\.cores is not a whole number"),
        ({"resource_changes": SECRET}, "resource_changes is not a list"),
    ],
)
def test_an_unusable_file_is_named_and_not_quoted(judge, content, said):
    with pytest.raises(InputError, match=f"pool_change.*{said}") as raised:
        judge(content, pool_current={"agentPoolProfiles": [{"name": "system"}]})
    assert SECRET not in str(raised.value)


def test_comments_are_left_out_except_inside_strings(tmp_path):
    (tmp_path / "main.json").write_text('// a\n{"a" /* b */ : // c\n ["//d", /* e\n*/ "/* f\n*/" // g\n]} // h')
    assert documents.read_documents(str(tmp_path / "main.json"))[0][0].value == {"a": ["//d", "/* f\n*/"]}


@pytest.mark.parametrize(("name", "command"), [("main.bicep", "build on"), ("main.bicepparam", "build-params on")])
def test_biceps_source_is_refused_with_the_command_that_compiles_it(tmp_path, name, command):
    (tmp_path / name).write_text("// The cluster\nparam name = 'shop'\n")
    with pytest.raises(InputError, match=f"run bicep {command}"):
        documents.read_documents(str(tmp_path / name))


def test_a_missing_or_huge_file_is_refused(tmp_path):
    path = tmp_path / "plan.json"
    with pytest.raises(InputError, match="cannot be read: No such file"):
        read_bytes(str(path))
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than 100 MB"):
        read_bytes(str(path))


def test_a_pipe_that_nobody_writes_to_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_SECONDS", 0.1)
    os.mkfifo(tmp_path / "plan.json")
    with pytest.raises(InputError, match="had not ended after"):
        read_bytes(str(tmp_path / "plan.json"))
    (tmp_path / "plan.json").write_bytes(b"")  # lets the reader go
