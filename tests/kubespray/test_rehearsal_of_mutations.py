"""A break in a task that really runs is named, and one in a task that does not run never blocks."""

import json
import shutil
from pathlib import Path
from random import Random

from tests.lab.kubespray import export
from tests.lab.rehearsal.jobs import host_facts, rehearse_all
from tests.lab.rehearsal.mutations import defines_anchor, mutate
from tests.lab.rehearsal.traces import Settings, trace

COUNT = 100


def test_breaks_at_random_tasks_and_templates(lab, tmp_path):
    with lab.new_host() as host:
        entries = map(json.loads, trace(lab, [host], Settings(), "scale.yml", tmp_path).read_text().splitlines())
    top = Path(lab.cluster.kubespray_dir).resolve()
    ran = sorted(
        {str(Path(each["ran"]).resolve().relative_to(top)) for each in entries if each["module"] != "gather_facts"}
    )
    checkout = shutil.copytree(export("v2.31.0"), tmp_path / "kubespray", symlinks=True)
    job = {"facts": {host.name: host_facts(lab, tmp_path, host.name)}}

    def rehearsed(jobs):
        return rehearse_all(lab, tmp_path, checkout, tmp_path / "inventory", host.name, jobs)

    (sound,) = rehearsed([job])
    idle = sorted({place for place, _runs, module in sound["trace"][host.name] if module != "meta"}.difference(ran))
    random = Random(0)
    usable = ([place for place in places if not defines_anchor(checkout, place)] for places in (ran, idle))
    mutations = [mutate(checkout, place, random) for places in usable for place in random.sample(places, COUNT)]
    results = rehearsed([job | {"edit": (each.file, each.text)} for each in mutations])

    def is_named(mutation, result):
        return any(
            finding["subject"] == mutation.task
            and finding["evidence"].get("template_line", 0) == mutation.template_line
            for finding in result["findings"]
        )

    pairs = list(zip(mutations, results, strict=True))
    missed = [(each.task, each.kind) for each, result in pairs[:COUNT] if not is_named(each, result)]
    blocked = [each.task for each, result in pairs if any(one["status"] == "fail" for one in result["findings"])]
    print(f"named {COUNT - len(missed)} of {COUNT}; {len(set(blocked) & set(ran))} block; missed: {missed}")
    assert sound["findings"] == []
    assert [result["stopped"] for result in results if result["stopped"]] == []
    assert len(missed) <= 5
    assert set(blocked).intersection(idle) == set()
