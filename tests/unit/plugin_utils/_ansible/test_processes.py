import multiprocessing
import os
import select
import subprocess
import time

import pytest

from ansible_collections.scaleguard.kube.plugins.plugin_utils._ansible import processes, progress
from ansible_collections.scaleguard.kube.plugins.plugin_utils._ansible.processes import Pool
from tests.lab.process import wait_until


def test_results_come_back_to_their_own_jobs():
    pool = Pool(2)
    jobs = [pool.submit(lambda number=number: number * 2, seconds=60, late=None) for number in range(5)]
    assert [job.result() for job in reversed(jobs)] == [8, 6, 4, 2, 0]


def test_an_error_is_raised_in_the_parent():
    with pytest.raises(ZeroDivisionError):
        Pool(1).submit(lambda: 1 / 0, seconds=60, late=None).result()


def test_a_late_job_is_ended_with_the_programs_that_it_started():
    reader, writer = os.pipe()
    job = Pool(1).submit(lambda: subprocess.call(["sleep", "600"], stdout=writer), seconds=1, late="late")
    assert job.result() == "late"
    os.close(writer)
    assert os.read(reader, 1) == b""  # it would block while sleep held the other end


def test_closing_ends_the_jobs_that_nobody_waits_for():
    pool = Pool(2)
    jobs = [pool.submit(lambda: time.sleep(600), seconds=600, late="late") for _job in range(3)]
    pool.close()
    assert [job.result() for job in jobs] == ["late"] * 3


def test_a_job_starts_before_its_result_is_awaited():
    reader, writer = os.pipe()
    job = Pool(1).submit(lambda: os.write(writer, b"x"), seconds=60, late=None)
    os.close(writer)
    assert os.read(reader, 1) == b"x"
    assert job.result() == 1


def test_a_late_job_and_its_programs_may_clean_up(tmp_path):
    own, programs = tmp_path / "own", tmp_path / "programs"

    def work():
        own.touch()
        try:
            os.spawnlp(os.P_WAIT, "sh", "sh", "-c", f"trap 'rm {programs}' INT; touch {programs}; sleep 600")
        finally:
            own.unlink()

    pool = Pool(1)
    job = pool.submit(work, seconds=600, late="late")
    wait_until(programs.exists, "the program to start")
    pool.close()
    assert (job.result(), list(tmp_path.iterdir())) == ("late", [])


def test_a_clean_up_that_hangs_is_ended_too(monkeypatch):
    def work():
        try:
            time.sleep(600)
        finally:
            time.sleep(600)

    monkeypatch.setattr(processes, "GRACE", 0.1)
    assert Pool(1).submit(work, seconds=0.2, late="late").result() == "late"


def test_a_job_that_is_killed_is_not_late_and_leaves_no_program():
    reader, writer = os.pipe()
    job = Pool(1).submit(
        lambda: subprocess.call(["sh", "-c", "kill -9 $PPID; sleep 600"], stdout=writer), seconds=600, late="late"
    )
    with pytest.raises(ChildProcessError, match="killed by signal 9"):
        job.result()
    os.close(writer)
    assert os.read(reader, 1) == b""


def test_no_job_outlives_its_parent(monkeypatch):
    """One of the two is stuck with a result that is larger than its pipe."""
    reader, writer = os.pipe()

    def parent():
        pool = Pool(2)
        pool.submit(lambda: time.sleep(600), seconds=600, late=None)
        pool.submit(lambda: "x" * 10**6, seconds=600, late=None)
        os._exit(0)

    monkeypatch.setattr(processes, "GRACE", 0.1)
    multiprocessing.get_context("fork").Process(target=parent).start()
    os.close(writer)
    assert select.select([reader], [], [], 60)[0]


def test_a_long_wait_says_for_whom(monkeypatch):
    lines = []
    monkeypatch.setattr(progress, "say", lines.append)
    monkeypatch.setattr(progress, "_FIRST", 0)
    pool = Pool(2, progress.Progress("pre_scale").tick)
    assert pool.submit(lambda: time.sleep(0.5), seconds=60, late="late", host="worker6").result() is None
    assert [line.rpartition(": ")[2] for line in lines] == ["waiting for worker6"]
