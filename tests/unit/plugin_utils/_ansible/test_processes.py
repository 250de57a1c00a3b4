import os
import subprocess
import time

import pytest

from ansible_collections.scaleguard.kube.plugins.plugin_utils._ansible.processes import Pool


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
