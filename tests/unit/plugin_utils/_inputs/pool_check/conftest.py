import json
from types import SimpleNamespace

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._core.errors import InputError
from ansible_collections.scaleguard.kube.plugins.module_utils._core.findings import Status
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.engine import Engine
from ansible_collections.scaleguard.kube.plugins.plugin_utils._engine.settings import Settings
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.cluster import ClusterAccess
from ansible_collections.scaleguard.kube.plugins.plugin_utils._inputs.run import Run
from ansible_collections.scaleguard.kube.plugins.plugin_utils._stages.pool_check import STAGE
from ansible_collections.scaleguard.kube.plugins.plugin_utils._stages.stage import Findings
from tests.lab.pools import SECRET


@pytest.fixture
def judge(tmp_path):
    """Runs the stage on files with the given contents. `problems` lists the status and cause of each."""

    def save(name, content):
        data = content if isinstance(content, bytes | str) else json.dumps(content, indent=1)
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return str(tmp_path / name)

    def run(change, *, fleet=None, **others):
        files = {name: save(name, each) for name, each in {"pool_change": change, **others}.items() if each is not None}
        cluster = SimpleNamespace(ask=lambda *_args, **_options: fleet, access=lambda: ClusterAccess("cp1", {}))
        run = SimpleNamespace(cluster=cluster, settings=lambda: Settings(**files))
        engine = Engine(STAGE.name, {Run: run}, lambda _host: ())
        findings = engine.run(STAGE.check_ids, STAGE.first)
        if engine.faults:
            raise InputError(engine.faults[0].message)
        outcome = engine.call(STAGE.outcome, {Findings: tuple(findings)})
        assert SECRET not in repr(outcome)
        found = [each for each in outcome.findings if each.status.rank <= Status.WARN.rank]
        return SimpleNamespace(
            problems=[f"{each.status.value} {each.cause}" for each in found],
            text="\n".join(f"{each.message}\n{each.fix}" for each in found),
            outcome=outcome,
        )

    return run
