import nibabel
import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter

import hepatex
from hepatex.core.errors import InputError
from hepatex.core.image import Image, Region
from hepatex.features import ibsi
from hepatex.recipes.radiomics import RadiomicsRecipe, RadiomicsSettings


def describe(image, **settings):
    vector = RadiomicsRecipe(RadiomicsSettings(**settings)).describe(Region(image))
    return pd.Series(vector.values, vector.names)


@pytest.mark.parametrize(
    ("shape", "facts", "settings", "spacing"),
    [
        ((5, 9, 12), {"units": "HU"}, {}, 1),
        ((9, 12), {"modality": "MR"}, {}, 1),
        ((9, 12), {"modality": "US"}, {}, 0.25),
        ((9, 12), {}, {"spacing": 2.0}, 2),
        ((9, 12), {}, {"resample": False}, None),
    ],
)
def test_the_common_spacing_suits_the_modality(shape, facts, settings, spacing):
    pixels = np.random.default_rng(0).integers(0, 200, shape)
    image = Image(pixels, (2.5, 0.7, 0.8)[-len(shape) :], **facts)
    expected = ibsi(pixels, None, image.spacing, spacing=spacing, units=image.units).iloc[0]
    assert describe(image, **settings)[expected.index].tolist() == expected.tolist()


def test_without_spacing_size_is_counted_in_pixels():
    found = describe(Image(np.arange(12).reshape(3, 4)))
    assert found.morph_pixel_count == 12
    assert np.isnan(found.morph_area_2D)


def test_only_settings_of_the_features_change_the_cache_key():
    default, pruned, binned = (
        RadiomicsRecipe(RadiomicsSettings(**each)).description_key()
        for each in ({}, {"max_correlation": 0.5}, {"bins": 8})
    )
    assert default == pruned != binned


@pytest.mark.parametrize(
    "settings", [{"families": ("diagnostics",)}, {"spacing": 1.0, "resample": False}]
)
def test_unsound_settings_are_refused(settings):
    with pytest.raises(InputError):
        RadiomicsSettings(**settings)


def test_a_study_of_volumes_tells_coarse_from_fine(tmp_path):
    random, rows = np.random.default_rng(0), []
    for number in range(18):
        field = gaussian_filter(random.normal(size=(14, 12, 8)), 0.5 + number % 2)
        affine = np.diag([*[random.uniform(0.9, 1.1)] * 2, 2, 1])
        nibabel.save(
            nibabel.Nifti1Image(60 * field / field.std(), affine), tmp_path / f"{number}.nii"
        )
        rows.append((f"p{number}", ("fine", "coarse")[number % 2], str(tmp_path / f"{number}.nii")))
    sheet = pd.DataFrame(rows, columns=["patient", "label", "image"])
    out = tmp_path / "out"
    hepatex.run(sheet, "radiomics", out, folds=3, repeats=1, baselines=True, jobs=1)
    held_out = pd.read_csv(out / "predictions.csv").query("recipe == 'radiomics'")
    assert (held_out["predicted"] == held_out["label"]).all()
    model = hepatex.load_model(out / "models" / "radiomics.hepatex")
    assert model.predict(sheet, jobs=1)["predicted"].tolist() == sheet["label"].tolist()
    assert "Texture alone" in (out / "report.html").read_text("utf-8")
