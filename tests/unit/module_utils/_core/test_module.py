"""What a module returns, when it is run as a program."""

import json
import subprocess
import sys

import pytest

from tests.lab.collection import collections_path

PROGRAM = """
from dataclasses import dataclass
from ansible_collections.scaleguard.kube.plugins.module_utils._core.findings import passed
from ansible_collections.scaleguard.kube.plugins.module_utils._core.module import Module, findings_spec, question_spec

@dataclass
class Question:
    text: str

module = Module({**question_spec(), **findings_spec()})
text = module.params["question"]["text"]
"""
TEXT = "worker.internalcluster1 uses http://me:s3cret@proxy:3128"


def result_of(ending):
    arguments = {"question": {"text": TEXT}, "_ansible_verbosity": 3, "_ansible_tracebacks_for": ["error"]}
    ended = subprocess.run(
        [sys.executable, "-c", PROGRAM + ending],
        input=json.dumps({"ANSIBLE_MODULE_ARGS": {**arguments, "_ansible_ignore_unknown_opts": True}}),
        env={"PYTHONPATH": str(collections_path())},
        capture_output=True,
        text=True,
        check=False,
    )
    assert ended.stderr == ""
    return json.loads(ended.stdout)


def test_a_private_answer_arrives_unchanged():
    assert result_of("module.answer(Question, lambda question: question)")["answer"] == {"text": TEXT}


def test_a_public_result_is_redacted_but_for_names():
    result = result_of("module.names = {text.split()[0]}; module.conclude(lambda: [passed(text)])")
    assert result["findings"][0]["message"] == TEXT.replace("s3cret", "***")


@pytest.mark.parametrize("call", ["answer(Question, lambda _: {})", "conclude(lambda: {})"])
def test_an_unexpected_error_is_located_and_not_quoted(call):
    result = result_of("module." + call.format("{}['Bearer ' + text.partition(':')[2]]"))
    assert result["msg"].startswith("the module failed with KeyError at ")
    assert "Bearer" not in str(result)
