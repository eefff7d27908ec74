"""Nothing from a held-out patient may reach a model."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from small_cohorts import doubts, grain, picture_cohort, quick_run, score, table_cohort

import hepatex
from hepatex import InputError


@pytest.fixture(scope="module")
def lookalikes(tmp_path_factory):
    """Each patient's regions are near-identical, and labels have nothing to do with them."""

    def draw(random, patient, is_ill):
        own = np.random.default_rng(patient)
        return grain(own, own.uniform(0.4, 1.5, 2)) + random.normal(0, 0.5, (24, 28))

    return picture_cohort(tmp_path_factory.mktemp("alike"), patients=50, cases=8, draw=draw)


def test_random_labels_score_at_chance_unless_the_split_ignores_patients(lookalikes):
    study = quick_run(lookalikes, baselines=True)
    assert score(study).low < 0.5 < score(study).high
    assert score(study).value < 0.7
    assert "chance" in doubts(study)


def test_the_same_cohort_scores_high_when_split_by_image(lookalikes, monkeypatch):
    monkeypatch.setattr("hepatex.study.material.find_copies", lambda *_: [])
    assert score(quick_run(lookalikes.assign(patient=lookalikes.case))).low > 0.8


def test_changing_one_held_out_patient_leaves_the_rest_of_its_fold_alone():
    cohort = table_cohort().assign(age=lambda frame: 50 + 9 * frame.pop("measure_3"))
    cohort.loc[::7, ["age", "measure_1"]] = np.nan
    before = quick_run(cohort, "table", covariates="age").predictions
    changed = cohort.patient == "s0p4"
    cohort.loc[changed, ["age", "measure_0", "measure_1"]] = 1e4 + 0.5
    after = quick_run(cohort, "table", covariates="age").predictions
    same_fold = before.fold == before.fold[changed].iloc[0]
    pd.testing.assert_frame_equal(before[same_fold & ~changed], after[same_fold & ~changed])
    assert not np.allclose(before.p_normal[~same_fold], after.p_normal[~same_fold])


def test_copies_under_two_patients_never_straddle_a_split(tmp_path):
    cohort = picture_cohort(tmp_path)
    shutil.copy(cohort.image[0], cohort.image[2])
    study = quick_run(cohort, repeats=6)
    twins = study.predictions[study.predictions.patient.isin(["s0p00", "s0p01"])]
    assert (twins.groupby("repeat").fold.nunique() == 1).all()
    (doubt,) = (doubt.text for doubt in study.doubts if doubt.kind == "duplicates")
    assert "another patient" in doubt
    assert "conflicting label" in doubt


def test_an_outside_cohort_is_scored_by_the_final_model(tmp_path):
    training, outside = picture_cohort(tmp_path / "a"), picture_cohort(tmp_path / "b", seed=1)
    study = quick_run(training, out=tmp_path / "out", test=outside)
    written = pd.read_csv(tmp_path / "out" / "test-predictions.csv")
    assert written.p_normal.to_numpy() == pytest.approx(
        study.models["ga-hff"].predict(outside).p_normal
    )
    right = np.mean(written.label == written.predicted)
    assert score(study, "accuracy", validation="test cohort").value == pytest.approx(right)


def test_an_outside_cohort_may_share_neither_patients_nor_pictures(tmp_path):
    training, outside = picture_cohort(tmp_path / "a"), picture_cohort(tmp_path / "b", seed=1)
    outside = outside.assign(patient=training.patient)
    with pytest.raises(InputError, match=r"(?s)patient s0p00 is in the training.*centre column"):
        quick_run(training, test=outside)

    training, outside = training.assign(centre="north"), outside.assign(centre="south")
    assert score(quick_run(training, test=outside), validation="test cohort").value > 0.9
    shutil.copy(training.image[3], outside.image[5])
    with pytest.raises(InputError, match=r"row 7 \(02-1\): the same picture as row 5"):
        quick_run(training, test=outside)


def test_a_table_row_copied_to_the_outside_cohort_is_refused():
    training = table_cohort().round(3)
    outside = pd.concat([table_cohort(seed=1), training[:1].assign(patient="x", case="x")])
    with pytest.raises(InputError, match="overlaps the training cohort"):
        quick_run(training, "table", test=outside)


def test_permutations_give_a_small_p_only_for_real_signal():
    real = quick_run(table_cohort(patients=30), "table", permutations=19)
    noise = quick_run(table_cohort(patients=30, signal=0), "table", permutations=19)
    assert "permutation" not in doubts(real)
    assert "permutation" in doubts(noise)


@pytest.mark.parametrize(
    "classifier",
    [
        KNeighborsClassifier(3),
        AdaBoostClassifier(n_estimators=3),
        make_pipeline(hepatex.GeneticSelector(population=4, generations=2), LogisticRegression()),
        GridSearchCV(LogisticRegression(), {"C": [1, 10]}, cv=GroupKFold(3)),
    ],
    ids=["plain", "no routing", "selector", "search that needs patients"],
)
def test_a_custom_recipe_is_scored_but_not_saved(tmp_path, classifier):
    def roughness(region):
        pixels = region.pixels.astype(float)
        return {f"step_{axis}": np.abs(np.diff(pixels, axis=axis)).mean() for axis in (0, 1)}

    recipe = hepatex.custom_recipe(roughness, classifier, name="mine")
    study = quick_run(picture_cohort(tmp_path, patients=18), recipe, tmp_path / "out")
    assert score(study, model="mine").value > 0.9
    assert not (tmp_path / "out" / "models").exists()
    assert "saves no model file" in study.report.read_text()


@pytest.mark.parametrize("respell", ["{:03}", "{}.0"])
def test_ids_that_a_spreadsheet_respelled_never_straddle_a_split(respell):
    plain, other = (
        table_cohort().assign(patient=lambda frame: frame.index // 2),
        table_cohort(seed=1),
    )
    other = other.assign(patient=plain.patient.map(respell.format), case="o" + other.case)
    with pytest.raises(InputError, match="is in the training cohort"):
        quick_run(plain, "table", test=other)
    folds = quick_run(pd.concat([plain, other]), "table").predictions.fold.to_numpy()
    assert (folds[: len(plain)] == folds[len(plain) :]).all()


def test_a_centre_typed_on_a_patients_first_row_only_holds_for_all_of_them():
    cohort = table_cohort()
    cohort["centre"] = np.where(cohort.index < 60, "north", "south")
    sparse = cohort.assign(centre=cohort.centre.where(cohort.index % 2 == 0))
    filled, patchy = (
        score(quick_run(each, "table"), validation="centres left out") for each in (cohort, sparse)
    )
    assert patchy.value == pytest.approx(filled.value)


def test_rows_of_one_scan_in_a_table_stay_together():
    cohort = table_cohort().assign(image=lambda frame: frame.case + ".nii")
    cohort.loc[2, "image"] = cohort.image[0]
    study = quick_run(cohort, "table", repeats=5)
    assert (
        study.predictions.query("patient in ['s0p0', 's0p1']").groupby("repeat").fold.nunique() == 1
    ).all()


def test_a_row_of_blanks_gets_no_guess():
    cohort = table_cohort()
    cohort.iloc[0, :4] = cohort.iloc[1, :1] = np.nan
    study = quick_run(cohort, "table")
    assert study.left_out == ["row 2 (c00000): every feature is blank"]
    predictions = study.models["table"].predict(cohort)
    assert predictions.p_normal.isna().tolist()[:3] == [True, False, False]
    assert predictions.note[1].endswith("training medians: 1")
