"""One worker, two, and a real cluster on loopback give the same predictions."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pandas as pd
import pytest
from small_cohorts import picture_cohort, quick_run

from hepatex import InputError
from hepatex.core.errors import WorkersLost
from hepatex.study import workers
from hepatex.study.workshop import open_workshop


@contextmanager
def dask_cluster(folder, size):
    file = folder / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", str(file)]
    commands = [["scheduler", "--port", "0"]] + [["worker", "--nthreads", "1", "--no-nanny"]] * size
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *command, *shared], cwd=folder, stderr=subprocess.DEVNULL
        )
        for command in commands
    ]
    try:
        deadline = time.monotonic() + 60
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        yield json.loads(file.read_text())["address"], processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return picture_cohort(tmp_path_factory.mktemp("scans"), patients=16)


@pytest.fixture(scope="module")
def expected(cohort):
    return quick_run(cohort, repeats=3).predictions


def test_shuffled_rows_give_the_same_predictions(cohort, expected):
    shuffled = quick_run(cohort.sample(frac=1, random_state=0), repeats=3).predictions
    pd.testing.assert_frame_equal(
        shuffled.sort_values(["repeat", "case"], ignore_index=True), expected, check_exact=True
    )


def test_two_workers_give_the_same_predictions(cohort, expected, monkeypatch):
    # The second process joins late, so this one holds back until a call has gone to it.
    claim, elsewhere = workers._claim, []

    def others_first(waiting):
        if threading.current_thread() is not threading.main_thread():
            elsewhere.append(len(waiting))
        deadline = time.monotonic() + 60
        while not elsewhere and time.monotonic() < deadline:
            time.sleep(0.02)
        return claim(waiting)

    monkeypatch.setattr(workers, "_claim", others_first)
    pd.testing.assert_frame_equal(
        quick_run(cohort, repeats=3, jobs=2).predictions, expected, check_exact=True
    )
    assert len(elsewhere) > 3


def test_a_cluster_gives_the_same_predictions_and_survives_a_lost_worker(
    cohort, expected, tmp_path
):
    with dask_cluster(tmp_path, size=2) as (address, processes):
        with open_workshop(scheduler=address, cache=tmp_path / "cache") as workshop:
            assert set(workshop.do("", [os.getpid] * 9)) <= {each.pid for each in processes[1:]}

        def lose_a_worker(title, done, total):
            if "folds" in title and done == 2:
                processes[1].kill()

        study = quick_run(
            cohort, out=tmp_path / "out", repeats=3, scheduler=address, progress=lose_a_worker
        )
        pd.testing.assert_frame_equal(study.predictions, expected, check_exact=True)


@pytest.mark.parametrize(("victim", "cause"), [(0, "again to resume"), (1, "no worker for")])
def test_losing_the_scheduler_or_every_worker_is_a_clear_error(
    tmp_path, monkeypatch, victim, cause
):
    with dask_cluster(tmp_path, size=1) as (address, processes):

        def kill(title, done, total):
            if done == 1:
                monkeypatch.setattr("hepatex.study.cluster.NO_WORKER_SECONDS", 1)
                processes[victim].kill()

        with (
            pytest.raises(WorkersLost, match=cause),
            open_workshop(scheduler=address, cache=tmp_path, progress=kill) as workshop,
        ):
            workshop.do("", [os.getpid] * 500)


def test_an_unreachable_scheduler_is_a_clear_error(cohort, tmp_path, monkeypatch):
    monkeypatch.setattr("hepatex.study.cluster.CONNECT_SECONDS", 1)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at {address}"):
            quick_run(cohort, out=tmp_path, scheduler=address)
