import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from small_cohorts import (
    SMALL_SEARCH_OPTIONS,
    grain,
    in_new_process,
    picture_cohort,
    save_picture,
    table_cohort,
    write_sheet,
)

import hepatex
from hepatex.recipes import FEATURE_SETS, RECIPES


@pytest.fixture
def cohort(tmp_path):
    return picture_cohort(tmp_path / "scans")


@pytest.fixture
def run(command, tmp_path):
    def run(frame, *options):
        sheet = write_sheet(frame, tmp_path / "cohort.csv")
        usual = ["--recipe=ga-hff", *SMALL_SEARCH_OPTIONS, "--repeats=2", "--jobs=1"]
        return command("run", sheet, "--out", tmp_path / "out", *usual, *options)

    return run


def test_run_writes_its_four_outputs_and_keeps_them(run, command, cohort, tmp_path):
    status, printed = run(cohort)
    out = tmp_path / "out"
    assert status == 0
    assert f"Report: {out / 'report.html'}" in printed
    assert (out / "models" / "ga-hff.hepatex").is_file()
    predictions = pd.read_csv(out / "predictions.csv")
    assert (
        " ".join(predictions)
        == "recipe case patient label repeat fold predicted p_cirrhosis p_normal"
    )
    assert predictions.case.tolist() == cohort.case.tolist() * 2
    assert (predictions.groupby(["repeat", "patient"]).fold.nunique() == 1).all()
    results = json.loads((out / "results.json").read_text())
    accuracy = results["recipes"]["ga-hff"]["scores"]["case"]["accuracy"]["value"]
    assert accuracy == pytest.approx(np.mean(predictions.label == predictions.predicted))
    assert results["recipes"]["ga-hff"]["settings"]["population"] == 8
    assert set(results["cohort"]["input_hashes"]) == set(cohort.case)

    for own in ("predictions.csv", "tables/scores.csv"):
        status, printed = command(
            "extract", tmp_path / "cohort.csv", "--features=hff", "--out", out / own
        )
        assert (status, "belongs to a finished study" in printed) == (2, True)
    status, printed = run(cohort, "--seed=1")
    assert (status, "--overwrite" in printed) == (2, True)
    assert json.loads((out / "results.json").read_text()) == results


@pytest.mark.parametrize(
    ("spoil", "options", "cause"),
    [
        (lambda frame: frame.drop(columns="label"), [], "no column 'label'"),
        (lambda frame: frame.drop(columns="patient"), [], "--independent-rows"),
        (lambda frame: frame.assign(label="normal"), [], "only one class (patients: normal 12)"),
        (lambda frame: frame.assign(liver_mask=frame.image), [], "'liver_mask' names files"),
        (lambda frame: frame[:14], [], "the counts are cirrhosis 3, normal 4"),
        (lambda frame: frame, ["--set", "populaton=3"], "Did you mean 'population'"),
        (lambda frame: frame, ["--recipe", "textur"], "Did you mean 'texture'"),
        (lambda frame: frame, ["--positive", "cirrosis"], "Did you mean 'cirrhosis'"),
        (lambda frame: frame, ["--set", "classifier=fuzzy"], "choices: knn, fuzzy-knn, pnn, svm"),
        (lambda frame: frame, ["--folds", "1"], ">= 2"),
        (lambda frame: frame, ["--severity", "normal"], "each of cirrhosis, normal once"),
        (lambda frame: frame, ["--covariates", "age"], "Unknown column 'age'"),
        (lambda frame: frame, ["--test", "absent.csv"], "absent.csv"),
        (lambda frame: frame.assign(age=1), ["--recipe=lesion", "--covariates=age"], "cannot join"),
        (lambda frame: frame.replace({"normal": "a"}), ["--recipe=lesion"], "--positive"),
    ],
)
def test_a_mistake_exits_2_before_any_work(run, cohort, tmp_path, spoil, options, cause):
    status, printed = run(spoil(cohort), *options)
    assert status == 2
    assert cause in printed
    assert not (tmp_path / "out").exists()


def test_bad_rows_are_listed_together_or_left_out(run, cohort, tmp_path):
    Path(cohort.image[0]).unlink()
    Path(cohort.image[5]).write_bytes(b"not a picture")
    cohort.loc[8, "label"] = "#N/A"
    status, printed = run(cohort)
    assert status == 2
    assert "Describing" not in printed
    for part in ("row 2 (00-0)", "0-0.png", "row 7 (02-1)", "2-1.png", "row 10 (04-0)"):
        assert part in printed

    status, printed = run(cohort, "--skip-bad")
    assert (status, "row 7 (02-1)" in printed) == (0, True)
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    assert [each["row"] for each in results["cohort"]["exclusions"]] == [2, 7, 10]


def test_a_folder_that_cannot_be_written_is_a_clear_error(run, command, cohort, tmp_path):
    (tmp_path / "file").touch()
    status, printed = run(cohort, "--out", tmp_path / "file" / "out")
    assert (status, "Cannot write to the folder" in printed) == (2, True)
    status, printed = command(
        "extract", tmp_path / "cohort.csv", "--features=hff", "--out", tmp_path / "file" / "t.csv"
    )
    assert (status, "Cannot write to" in printed) == (2, True)


def test_extract_keeps_the_sheets_order_and_its_text(command, cohort, tmp_path):
    cohort = cohort[::-1].assign(patient="007")
    sheet = write_sheet(cohort, tmp_path / "cohort.csv")
    assert command("extract", sheet, "--features=haralick", "--out", tmp_path / "t.xlsx")[0] == 0
    table = pd.read_excel(tmp_path / "t.xlsx", dtype=object)
    assert (
        table[["case", "patient", "label"]].to_numpy().tolist()
        == cohort.iloc[:, :3].to_numpy().tolist()
    )
    direct = hepatex.features.haralick(np.array([Image.open(path) for path in cohort.image]))
    assert table.iloc[:, 3:].to_numpy(float) == pytest.approx(direct.to_numpy())


def test_no_table_replaces_a_sheet(command, cohort, tmp_path):
    sheet = write_sheet(cohort, tmp_path / "cohort.csv")
    before = sheet.read_bytes()
    assert command("extract", sheet, "--features=hff", "--out", sheet)[0] == 2
    assert command("init", tmp_path / "scans", "--out", sheet)[0] == 2
    other = write_sheet(cohort, tmp_path / "other.csv")
    for precious in (sheet, cohort.image[0]):
        assert command("extract", other, "--features=hff", "--out", precious)[0] == 2
    assert sheet.read_bytes() == before


def test_from_bare_folders_to_a_report(command, tmp_path):
    random, mask = np.random.default_rng(0), np.pad(np.full((40, 50), 255), 20)
    for ill, label in enumerate(["benign", "malignant"]):
        (tmp_path / "scans" / label).mkdir(parents=True)
        for number in range(6):
            stem = tmp_path / "scans" / label / f"{label} ({number})"
            save_picture(f"{stem}.png", grain(random, 0.5 + ill, mask.shape))
            save_picture(f"{stem}_mask.png", mask)
    sheet = tmp_path / "cohort.csv"
    status, printed = command("init", tmp_path / "scans", "--out", sheet)
    assert (status, "Wrote 12 rows" in printed, "fill in who" in printed) == (0, True, True)
    status, printed = command("check", sheet, "--out", tmp_path / "look", "--jobs=1")
    assert (status, "No patient in 12 of the rows" in printed) == (0, True)
    assert (tmp_path / "look" / "overlays.html").read_text().count("<img") == 12
    options = ["--recipe=texture", "--independent-rows", "--repeats=1", "--jobs=1"]
    assert command("run", sheet, *options, "--out", tmp_path / "out")[0] == 0
    assert "12 cases from 12 patients" in (tmp_path / "out" / "report.html").read_text()


def test_check_lists_counts_duplicates_and_problems_at_once(command, cohort, tmp_path):
    cohort.loc[2, "image"] = cohort.image[0]
    cohort.loc[9, "image"] = "gone.png"
    status, printed = command("check", write_sheet(cohort, tmp_path / "cohort.csv"), "--jobs=1")
    assert status == 2
    assert ["normal", "6", "11"] in [line.split() for line in printed.splitlines()]
    assert "row 4 (01-0): the same picture as row 2 (00-0), under another patient" in printed
    assert "row 11 (04-1)" in printed


def test_recipes_lists_every_recipe_and_its_settings(command):
    status, printed = command("recipes")
    assert status == 0
    assert all(name in printed for name in RECIPES | FEATURE_SETS)
    assert "generations=200" in command("recipes", "ga-hff")[1]


def test_help_imports_no_numeric_library():
    code = "import sys, hepatex.cli; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_check_reads_a_table_as_its_recipe_would(command, tmp_path):
    cohort = table_cohort().astype({"measure_1": object})
    cohort.loc[3, "measure_1"] = "twelve"
    status, printed = command("check", write_sheet(cohort, tmp_path / "t.csv"), "--recipe=table")
    assert (status, "row 5 (c00003): measure_1" in printed) == (2, True)


def test_labels_saved_as_floats_are_whole_numbers(run, cohort, tmp_path):
    assert run(cohort.assign(label=1.0 * (cohort.label == "cirrhosis")), "--positive=1")[0] == 0
    assert json.loads((tmp_path / "out" / "results.json").read_text())["classes"] == ["0", "1"]


def test_a_label_that_the_console_cannot_show_is_escaped(cohort, tmp_path):
    sheet = write_sheet(cohort.replace({"normal": "正常"}), tmp_path / "cohort.csv")
    checked = in_new_process("check", sheet, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (checked.returncode, r"\u6b63" in checked.stdout) == (0, True)
