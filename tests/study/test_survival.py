"""Interruptions and faults end in the right result or a clear error."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from small_cohorts import COMMAND, grain, picture_cohort, quick_run, save_picture, write_sheet

from hepatex import InputError
from hepatex.core.errors import WorkersLost
from hepatex.study import folder, survey
from hepatex.study.cache import Cache
from hepatex.study.descriptions import is_whole
from hepatex.study.trial import Trial
from hepatex.study.workshop import open_workshop

SLOW_SEARCH = {"population": 60, "generations": 60}


@pytest.fixture
def cohort(tmp_path):
    return picture_cohort(tmp_path / "scans")


@pytest.fixture
def work_done(monkeypatch):
    """The cases read and the fits made from now on."""
    done = []
    read, fit = survey.read_regions, Trial._fit
    monkeypatch.setattr(
        survey,
        "read_regions",
        lambda cases, needs: done.extend(case.name for case in cases) or read(cases, needs),
    )
    monkeypatch.setattr(Trial, "_fit", lambda *arguments: done.append("fit") or fit(*arguments))
    return done


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_only_what_changed_is_recomputed(cohort, tmp_path, work_done):
    first = quick_run(cohort, cache=tmp_path / "cache")
    work_done.clear()
    pd.testing.assert_frame_equal(
        quick_run(cohort, cache=tmp_path / "cache").predictions, first.predictions
    )
    assert work_done == []

    quick_run(cohort, cache=tmp_path / "cache", settings={"population": 6, "generations": 2})
    assert set(work_done) == {"fit"}

    work_done.clear()
    before = Path(cohort.image[3]).stat()
    save_picture(cohort.image[3], grain(np.random.default_rng(9), 0.5))
    os.utime(cohort.image[3], ns=(before.st_atime_ns, before.st_mtime_ns))
    changed = quick_run(cohort, cache=tmp_path / "cache")
    assert set(work_done) == {"fit", cohort.case[3]}
    pd.testing.assert_frame_equal(changed.predictions, quick_run(cohort).predictions)


def test_other_code_does_not_use_the_cache(cohort, tmp_path, work_done, monkeypatch):
    quick_run(cohort, cache=tmp_path / "cache")
    work_done.clear()
    monkeypatch.setattr("hepatex.study.cache.source_hash", lambda: "another version")
    quick_run(cohort, cache=tmp_path / "cache")
    assert set(work_done) == {"fit", *cohort.case}


def test_damaged_entries_are_recomputed(cohort, tmp_path):
    expected = quick_run(cohort, cache=tmp_path / "cache").predictions
    entries = sorted((tmp_path / "cache").iterdir())
    swapped = entries[0].read_bytes()
    for number, entry in enumerate(entries[1:]):
        content = entry.read_bytes()
        entry.write_bytes(
            [b"", content[:-9], content[:-60] + b"?" + content[-59:], swapped][number % 4]
        )
    pd.testing.assert_frame_equal(quick_run(cohort, cache=tmp_path / "cache").predictions, expected)


def test_a_damaged_tensor_is_noticed(tmp_path):
    cache = Cache.lasting(tmp_path)
    entry = {"checksum": cache.put_tensor("key", np.ones((3, 4)))}
    assert is_whole(entry, cache, "key")
    cache.tensor_path("key").write_bytes(cache.tensor_path("key").read_bytes()[:-1] + b"!")
    assert not is_whole(entry, cache, "key")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_the_same_command_resumes_to_the_uninterrupted_result(
    cohort, tmp_path, command, work_done, how
):
    expected = quick_run(cohort, settings=SLOW_SEARCH, folds=5, repeats=3).predictions
    out = tmp_path / "out"
    arguments = [
        "run",
        write_sheet(cohort, tmp_path / "cohort.csv"),
        "--recipe",
        "ga-hff",
        "--out",
        out,
    ]
    arguments += [f"--set={key}={value}" for key, value in SLOW_SEARCH.items()]
    running = subprocess.Popen(
        [*COMMAND, *map(str, arguments), "--jobs", "2"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: len(list(out.glob("cache/[0-9a-f]*"))) >= 2 * len(cohort) + 3)
    running.send_signal(signal.SIGSTOP)
    status, printed = command(*arguments)
    assert (status, "Another hepatex command" in printed) == (2, True)
    running.send_signal(how)
    running.send_signal(signal.SIGCONT)
    assert "Traceback" not in running.communicate(timeout=60)[1]  # it ends when the workers do
    assert running.returncode != 0
    assert not any(file for name in folder.OUTPUTS for file in out.glob(name))

    work_done.clear()
    assert command(*arguments, "--jobs", "1")[0] == 0
    assert work_done.count("fit") <= 13
    assert len(work_done) - work_done.count("fit") < len(cohort) / 2  # the report's pictures
    written = pd.read_csv(out / "predictions.csv", converters={"p_normal": float})
    assert written.p_normal.tolist() == expected.p_normal.tolist()


def test_a_killed_worker_is_a_clear_error_and_leaves_no_process():
    parent = os.getpid()
    before = set(psutil.Process().children())

    def work():
        if os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.05)

    with pytest.raises(WorkersLost, match="again to resume"), open_workshop(jobs=2) as workshop:
        workshop.do("", [work] * 2000)
    left = set(psutil.Process().children()) - before
    assert all("resource_tracker" in " ".join(process.cmdline()) for process in left)


@pytest.mark.parametrize("name", ["report.html", "results.json", ".part"])
def test_a_full_disk_keeps_the_finished_study(cohort, tmp_path, command, monkeypatch, name):
    out = tmp_path / "out"
    quick_run(cohort, out=out)
    finished = {file: (out / file).read_bytes() for file in folder.files_in(out)}
    opening = Path.open

    def full(path, mode="r", *arguments, **options):
        if "w" in mode and name in path.name:
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        return opening(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", full)
    sheet = write_sheet(cohort, tmp_path / "cohort.csv")
    status, printed = command(
        "run",
        sheet,
        "--recipe=ga-hff",
        "--set=generations=2",
        "--out",
        out,
        "--overwrite",
        "--jobs=1",
    )
    assert (status, "No space left on device" in printed) == (2, True)
    assert finished == {file: (out / file).read_bytes() for file in finished}


def test_a_move_into_place_that_was_cut_short_is_completed(cohort, tmp_path):
    out = tmp_path / "out"
    quick_run(cohort, out=out)
    (out / folder.READY).mkdir()
    (out / "results.json").rename(out / folder.READY / "results.json")
    with pytest.raises(InputError, match="already holds a study"):
        quick_run(cohort, out=out)
    assert (out / "results.json").exists()


def test_overwriting_removes_the_old_study_but_not_the_users_files(cohort, tmp_path):
    out = tmp_path / "out"
    quick_run(cohort, out=out)
    (out / "figures" / "mine.svg").write_text("mine")
    quick_run(cohort, "pso-hff", out, settings={"evaluations": 100}, overwrite=True)
    assert [path.name for path in (out / "models").iterdir()] == ["pso-hff.hepatex"]
    assert not list(out.glob("figures/ga-hff*"))
    assert (out / "figures" / "mine.svg").read_text() == "mine"


def test_kernels_run_where_nothing_can_be_written(tmp_path):
    # A file in a folder's place stops even the root user.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    (tmp_path / "installed.py").write_text(
        "from hepatex.core.jit import kernel\n@kernel\ndef twice(x): return 2 * x\nprint(twice(21))"
    )
    homeless = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    printed = subprocess.check_output(
        [sys.executable, tmp_path / "installed.py"], env=os.environ | homeless
    )
    assert printed.strip() == b"42"
