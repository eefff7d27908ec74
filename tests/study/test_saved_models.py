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


def test_maps_replace_no_scan_and_a_whole_scan_row_gives_the_volume(tmp_path):
    model = hepatex.load_model(SAVED / "lesion.hepatex")
    case = new_cases("lesion", tmp_path)[:1]
    both = pd.concat([case, case.assign(case="whole", slice=None)])
    (tmp_path / "c100.png").write_text("mine")
    predictions = model.predict(both, maps=tmp_path, jobs=1)
    assert (tmp_path / "c100.png").read_text() == "mine"
    assert all(
        (tmp_path / name).is_file() for name in [*predictions.heat_map, *predictions.heat_volume]
    )
    with pytest.raises(hepatex.InputError, match="could spoil"):
        model.predict(case.assign(image=tmp_path / predictions.heat_volume[0]), maps=tmp_path)


@pytest.mark.parametrize("recipe", RECIPES)
def test_only_recipes_that_describe_by_a_vector_take_covariates(recipe):
    model = hepatex.load_model(SAVED / f"{recipe}.hepatex")
    assert model.recipe.tabular == bool(model.features)
