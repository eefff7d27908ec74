"""Released models keep opening, and keep giving the predictions that they gave."""

import pandas as pd
import pytest
from frozen_cohorts import SAVED, new_cases

import hepatex
from hepatex.recipes import RECIPES


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_version_1_model_predicts_as_it_did(recipe, tmp_path):
    model = hepatex.load_model(SAVED / f"{recipe}.hepatex")
    expected = pd.read_csv(SAVED / f"{recipe}.csv")
    predictions = model.predict(new_cases(recipe, tmp_path), jobs=1)[list(expected)]
    pd.testing.assert_frame_equal(predictions, expected, check_dtype=False, atol=2e-3)


def test_only_a_lesion_model_takes_whole_scans_after_slices(tmp_path):
    scans = new_cases("lesion", tmp_path).drop(columns="slice")
    predictions = hepatex.load_model(SAVED / "lesion.hepatex").predict(scans, jobs=1)
    assert predictions.p_cancer[1::2].min() > predictions.p_cancer[::2].max()
    assert not predictions.unusual.any()
    with pytest.raises(hepatex.InputError, match="slice"):
        hepatex.load_model(SAVED / "iomil.hepatex").predict(scans, jobs=1)
