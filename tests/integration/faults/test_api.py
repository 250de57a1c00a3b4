# Copyright (c) The scaleguard.kube contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

"""An API server that refuses, stalls or goes away while it is being asked."""

import itertools
from contextlib import ExitStack, contextmanager

import pytest

from ansible_collections.scaleguard.kube.plugins.module_utils._kube import api as api_module
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.api import ApiError
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.client import through_client
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.kubectl import through_kubectl
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.model import TrialQuestion
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.trial.running import run_trial
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.model import WatchQuestion
from ansible_collections.scaleguard.kube.plugins.module_utils._kube.watch.reading import read_watch
from tests.lab.artifacts.scripted import Answer, Raw
from tests.lab.loopback.front import front, refusal, relayed

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


@contextmanager
def behind(site, script):
    site.variables["scaleguard_canary_token"] = True
    with front(site.cluster, script, site.directory / "front") as admin_conf:
        site.control_planes["cp1"]["kube_config_dir"] = str(admin_conf.parent)
        yield


def test_parts_that_are_refused_are_unknown_and_a_write_whose_reply_was_lost_is_taken_back(site, canaries):
    def script(request):
        answer = relayed(site.cluster, request)
        if request.method == "POST" and request.path.endswith("/secrets") and answer.status == 200:
            return refusal(500)
        if "/daemonsets" in request.path:
            return refusal(500)
        return refusal(429) if request.path.startswith("/api/v1/nodes") else answer

    with behind(site, script):
        run, report = site.pre_scale("--limit=worker6")

    assert run.exit_code == 2
    assert report.problems >= {
        ("inventory.scope", "unknown", "rate_limited"),
        ("artifact.image", "unknown", "server_error"),
    }
    assert "fail" not in {each["status"] for each in report.findings}, run.output
    assert report.statuses("token.login") == report.statuses("artifact.file") == {"pass"}
    assert canaries() == []


@pytest.mark.parametrize("returns", [False, True])
def test_a_control_plane_that_is_lost_once_the_canary_exists(site, canaries, traces, returns):
    def script(request):
        # The mirror is asked after the cluster has been given up, and before the canary is removed.
        away = canaries() and not (returns and site.mirror.requests)
        return Raw(hang_up=True) if away else relayed(site.cluster, request)

    with behind(site, script):
        run, report = site.pre_scale("--limit=worker6", env=traces.env)

    left = set() if returns else {("token.secret", "warn", "canary_left")}
    assert (run.exit_code, report.problems) == (2, {("cluster.health", "fail", "unreachable"), *left}), run.output
    assert "Nothing was changed except for the canary token." in run.stdout
    assert len(canaries()) == len(left)
    assert (traces.processes(), traces.files()) == ({}, [])


@pytest.fixture
def connect(cluster, tmp_path):
    with ExitStack() as stack:

        def opened(script, transport="client"):
            path = str(stack.enter_context(front(cluster, script, tmp_path / "front")))
            if transport == "client":
                return stack.enter_context(through_client(path, "", 30))
            return stack.enter_context(through_kubectl(str(cluster.bin / "kubectl"), path, 30))

        yield opened


def without_end(piece, pause):
    chunk = b"%x\r\n%b\r\n" % (len(piece), piece)
    return lambda request: Raw(itertools.chain([CHUNKED], itertools.repeat(chunk)), pause)


def cut_short(request):
    return Raw([b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"], hang_up=True)


@pytest.mark.parametrize("transport", ["kubectl", "client"])
@pytest.mark.parametrize(
    ("script", "cause"),
    [(without_end(b" ", 0.02), "timeout"), (without_end(b" " * 2**16, 0), "too_large"), (cut_short, "unreachable")],
    ids=["trickle", "flood", "cut short"],
)
def test_neither_a_reply_nor_a_watch_is_read_without_end(connect, monkeypatch, transport, script, cause):
    monkeypatch.setattr(api_module, "MAX_REPLY", 2**20)
    monkeypatch.setattr(api_module, "_PAUSES", ())
    api = connect(script, transport)
    api.timeout = 0.3 if cause == "timeout" else 30
    for read in (lambda: api.get("/api"), lambda: list(api.watch("/api/v1/nodes", 0))):
        with pytest.raises(ApiError) as raised:
            read()
        assert raised.value.cause == cause


def test_an_odd_object_hides_no_other_part_from_join_watch(connect, cluster):
    odd = Answer(200, b'{"items": [7]}')
    watch = read_watch(
        connect(lambda request: odd if "/certificatesigningrequests" in request.path else relayed(cluster, request)),
        WatchQuestion(),
    )
    assert [each.cause for each in watch.unread.values()] == ["internal_error"]


def test_a_smoke_test_goes_on_when_the_reply_for_its_job_was_lost(connect, cluster):
    def script(request):
        answer = relayed(cluster, request)
        lost = request.method == "POST" and request.path.endswith("/jobs") and answer.status == 200
        return refusal(500) if lost else answer

    seen = run_trial(connect(script), TrialQuestion("lost", {"any": "busybox"}))
    assert (list(seen.pods), seen.left) == (["any"], None)


def test_a_read_that_gets_no_answer_is_repeated_once_the_server_has_answered_another(connect, cluster):
    stalls = iter([False, True, False])
    api = connect(lambda request: Raw([b""] * 99, 0.1) if next(stalls) else relayed(cluster, request))
    api.get("/api")
    api.timeout = 2
    assert api.get("/api/v1/namespaces/default")["metadata"]["name"] == "default"


def test_an_admin_conf_that_leads_to_a_dead_server_is_named_and_the_hosts_own_server_is_read(site):
    with behind(site, lambda request: Raw(hang_up=True)):
        (site.directory / "front/scheduler.conf").symlink_to(site.cluster.admin_conf)
        site.variables["scaleguard_canary_token"] = False
        run, report = site.pre_scale("--limit=worker6")

    assert (run.exit_code, report.problems) == (2, {("cluster.health", "fail", "first_control_plane")}), run.output
    assert f"this host's own API server at https://127.0.0.1:{site.cluster.port} does" in run.stdout
    assert report.statuses("version.skew") == {"pass"}
