"""Each warning fires on a cohort built to deserve it, and none on a clean one."""

import nibabel
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from small_cohorts import (
    doubts,
    grain,
    picture_cohort,
    quick_run,
    save_picture,
    score,
    table_cohort,
)

import hepatex


def roughness(region):
    return [np.abs(np.diff(region.pixels.astype(float))).mean()]


SIMPLE = hepatex.custom_recipe(roughness, LogisticRegression())


@pytest.fixture
def clean(tmp_path):
    return picture_cohort(tmp_path, patients=44)


def shortcut_named(study):
    return next(doubt.text for doubt in study.doubts if doubt.kind == "shortcut")


def test_a_clean_cohort_raises_no_doubt(clean, tmp_path):
    clean["centre"] = np.where(clean.index // 4 % 2, "north", "south")
    clean["age"] = np.random.default_rng(0).normal(60, 9, len(clean))
    outside = picture_cohort(tmp_path / "outside", seed=1).assign(age=60)
    study = quick_run(clean, SIMPLE, repeats=3, permutations=19, covariates="age", test=outside)
    assert study.doubts == []


def test_a_clean_table_raises_no_doubt():
    study = quick_run(table_cohort(signal=5), "table")
    assert study.doubts == []


@pytest.mark.parametrize(
    ("shortcut", "draw"),
    [
        ("mean brightness", lambda random, _, ill: grain(random, 0.5 + 0.4 * ill) + 30 * ill),
        ("size", lambda random, _, ill: grain(random, 0.5 + 0.4 * ill, (24 + 8 * ill, 28))),
    ],
)
def test_a_shortcut_in_the_pictures_is_named(tmp_path, shortcut, draw):
    study = quick_run(picture_cohort(tmp_path, patients=24, draw=draw), SIMPLE)
    assert f"{shortcut} alone" in shortcut_named(study)


def test_a_telling_mask_shape_is_named(clean, tmp_path):
    masks = {}
    for label, (height, width) in {"normal": (12, 12), "cirrhosis": (6, 24)}.items():
        mask = np.zeros((24, 28))
        mask[2 : 2 + height, 2 : 2 + width] = 255
        masks[label] = save_picture(tmp_path / f"{label}.png", mask)
    study = quick_run(clean.assign(mask=clean.label.map(masks)), SIMPLE)
    assert "mask shape alone" in shortcut_named(study)


def test_a_telling_spacing_is_named(clean, tmp_path):
    random = np.random.default_rng(0)
    for row, ill in enumerate(clean.label == "cirrhosis"):
        clean.loc[row, "image"] = str(tmp_path / f"{row}.nii")
        picture = nibabel.Nifti1Image(
            grain(random, 0.5 + 0.4 * ill), np.diag([0.7 + 0.2 * ill] * 3 + [1])
        )
        picture.to_filename(clean.image[row])
    assert "spacing alone" in shortcut_named(quick_run(clean, SIMPLE))


def test_a_centre_that_gives_the_label_away_is_named(clean):
    study = quick_run(clean.assign(centre=clean.label), SIMPLE)
    assert "centre alone" in shortcut_named(study)
    assert "centre" in doubts(study)


def test_a_centre_where_the_model_fails_is_named():
    cohort = table_cohort(patients=120, signal=4)
    cohort["centre"] = np.array(["a", "b", "c", "d"])[cohort.index // 4 % 4]
    cohort.loc[cohort.centre == "d", "measure_0"] = 4 - cohort.measure_0
    (doubt,) = (each.text for each in quick_run(cohort, "table").doubts if each.kind == "centre")
    assert "every centre: d," in doubt


def test_centres_that_both_count_from_one_can_still_be_left_out():
    north, south = table_cohort(signal=4), table_cohort(signal=4, seed=1)
    south = south.assign(centre="south", patient=north.patient, case="s" + south.case)
    study = quick_run(pd.concat([north.assign(centre="north"), south]), "table")
    assert score(study, validation="centres left out").value > 0.95
    assert "shared_ids" in doubts(study)
    assert (study.predictions.groupby("patient").fold.nunique() == 1).all()


def test_a_fall_on_the_outside_cohort_is_named():
    assert "test" in doubts(quick_run(table_cohort(), "table", test=table_cohort(signal=0, seed=1)))


def test_clinical_columns_that_do_as_well_are_named():
    cohort = table_cohort().rename(columns={"measure_0": "ALT"})
    cohort["sex"] = np.array(["F", "m", "M ", "f", ""])[cohort.index % 5]
    study = quick_run(cohort, "table", covariates="alt,sex")
    assert "clinical" in doubts(study)
    assert score(study, role="clinical").value > 0.9
    assert study.models["table"].features[-3:] == ("ALT", "sex=f", "sex=m")


def test_a_search_on_noise_is_optimistic_and_unstable(tmp_path):
    cohort = picture_cohort(
        tmp_path, patients=40, cases=1, draw=lambda random, *_: grain(random, 0.7)
    )
    study = quick_run(cohort, settings={"population": 20, "generations": 20})
    assert {"chance", "optimism", "unstable_selection"} <= doubts(study)


def test_small_patchy_and_anonymous_cohorts_are_said_to_be(clean):
    clean.loc[:9, "image"] = "gone.png"
    study = quick_run(
        clean[:40].drop(columns="patient"), SIMPLE, skip_bad=True, independent_rows=True
    )
    assert doubts(study) == {"few_patients", "exclusions", "independent_rows"}
    assert len(study.left_out) == 10


def test_a_label_that_means_missing_is_named():
    cohort = table_cohort()
    cohort.loc[:11, "label"] = "n/a"
    assert "missing_label" in doubts(quick_run(cohort, "table"))


def test_a_model_that_cannot_tell_cases_apart_is_named(tmp_path):
    assert "flat" in doubts(quick_run(picture_cohort(tmp_path, cases=1)))


def test_a_search_that_finds_the_same_feature_in_every_fold_raises_no_doubt(clean):
    clean["marker"] = 9.0 * (clean.label == "normal") + np.random.default_rng(0).random(len(clean))
    for image in clean.image:
        save_picture(image, np.full((24, 28), 120))
    study = quick_run(clean, "pso-hff", covariates="marker")
    assert not {"optimism", "unstable_selection"} & doubts(study)
