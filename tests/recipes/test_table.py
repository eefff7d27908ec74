import numpy as np
import pandas as pd
import pytest

import hepatex
from hepatex.core.errors import InputError
from hepatex.core.recipe import Task
from hepatex.io.sheet import read_cohort
from hepatex.recipes.table import TableRecipe, TableSettings
from hepatex.recipes.table_columns import choose_columns
from hepatex.recipes.table_exhibits import column_table

ROWS = 60
RANDOM = np.random.default_rng(0)
PERSON = np.arange(ROWS) // 2
SICK = PERSON % 2


def sheet(patients=PERSON, **columns):
    labels = np.where(SICK, "hcc", "normal")
    return pd.DataFrame({"patient": [f"P{n:03d}" for n in patients], "label": labels, **columns})


def cohort(*patients, **columns):
    return read_cohort(sheet(*patients, **columns), require=())


def noise():
    return RANDOM.normal(size=ROWS)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("diagnostics_Mask-original_VoxelNum", noise(), "extraction"),
        *((name, noise(), "identifier") for name in ("ID", "StudyID", "lesion_id", "MRN", "No.")),
        *((name, noise(), "identifier") for name in ("index", "scan date", "fold", "row_number")),
        *((name, noise(), "like the label") for name in ("target", "label_encoded", "y")),
        ("a", np.arange(ROWS) ** 2 + 3, "counts the rows"),
        ("a", RANDOM.permutation(ROWS) * 10 + 500, "counts the rows"),
        ("a", RANDOM.choice(900_000, ROWS, replace=False) + 100_000, "each row"),
        ("a", PERSON, "repeats the number"),
        ("a", RANDOM.permutation(9999)[PERSON], "each patient"),
        ("a", SICK * 0.5 - 7, "label in another form"),
        ("a", SICK * 2 + RANDOM.integers(0, 2, ROWS), "label in another form"),
        ("a", np.where(SICK, noise(), np.nan), "one class only"),
        ("a", ["left", "right", "3"] * 20, "text"),
        ("a", [""] * ROWS, "empty"),
        ("a", [4] * ROWS, "one value"),
    ],
)
def test_what_is_left_out(name, values, reason):
    assert reason in choose_columns(cohort(**{name: values}), ())[name]


@pytest.mark.parametrize("patients", [PERSON, np.arange(ROWS)])
def test_measurements_that_resemble_identifiers_are_kept(patients):
    names = "original_glcm_Id", "wavelet-LH_glcm_Idn", "lipid", "body mass index", "PT", "0"
    columns = {name: noise() for name in names} | {
        "voxel_count": RANDOM.choice(50_000, ROWS, replace=False) + 10_000,
        "age": RANDOM.integers(40, 80, ROWS)[patients],
        "smoker": RANDOM.integers(0, 2, ROWS),
        "excellent": SICK * 10 + noise(),
    }
    assert choose_columns(cohort(patients, **columns), ()) == dict.fromkeys(columns)


def test_names_override_the_guess_and_patterns_do_not():
    found = choose_columns(
        cohort(index=noise(), x_id=noise(), x_mean=noise(), other=noise()), ("Index", "x_*")
    )
    assert [name for name, objection in found.items() if objection is None] == ["index", "x_mean"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (("sick",), "'sick' cannot be a feature"),
        (("sikc",), "Did you mean 'sick'"),
        (("z*",), "No column matches"),
        ((), r"no feature columns.*sick \(it is the label"),
    ],
)
def test_mistakes_are_named(columns, message):
    with pytest.raises(InputError, match=message):
        TableRecipe(TableSettings(columns=columns)).sheet_columns(cohort(sick=SICK))


def test_the_report_lists_each_column_once():
    task = Task(classes=("a", "b"), columns=("x", "sex=f", "sex=m"), covariates=2)
    table = column_table(task, {"x": None, "sex": "it holds text", "note": "it holds text"})
    assert [row[2] for row in table.rows] == ["x", "sex=f, sex=m", "note"]


def test_a_study_learns_from_the_measurements_alone(tmp_path):
    frame = sheet(signal=3 * SICK + noise(), other=noise(), sick=SICK, serial=np.arange(ROWS))
    frame.loc[3, "other"] = np.nan
    hepatex.run(frame, "table", tmp_path / "out", folds=3, repeats=1, jobs=1)
    model = hepatex.load_model(tmp_path / "out" / "models" / "table.hepatex")
    predicted = model.predict(frame[["patient", "other", "signal"]])["predicted"]
    assert np.mean(predicted == frame["label"]) > 0.85
    assert "it is the label in another form" in (tmp_path / "out" / "report.html").read_text(
        "utf-8"
    )
