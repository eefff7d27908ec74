import mahotas
import numpy as np
import pandas as pd
import pytest
from fusion_twin import speckle
from scipy import ndimage

from hepatex import InputError
from hepatex.core.cohort import Square
from hepatex.core.image import Image, Region
from hepatex.features.grey_levels import GreySettings
from hepatex.features.sgldm import sgldm
from hepatex.features.texture.extract import texture_vector

pytestmark = pytest.mark.filterwarnings("error")

FRAME = speckle((120, 150))
ROWS, COLUMNS = np.indices(FRAME.shape)
RADIUS, ANGLE = np.hypot(ROWS - 60, COLUMNS - 70), np.arctan2(ROWS - 60, COLUMNS - 70)
DISC = RADIUS < 35


def describe(pixels, mask=None, square=None, units="grey"):
    image = Image(pixels, units=units, bit_depth=8)
    vector = texture_vector(Region(image, mask, square=square), GreySettings())
    return pd.Series(vector.values, vector.names)


def interior_of(features):
    return features[~features.index.str.contains("^outline|^surroundings|above_frame")]


def test_a_square_has_the_texture_of_its_crop_and_no_outline():
    cropped, squared = describe(FRAME[5:45, 20:60]), describe(FRAME, square=Square(20, 5, 40))
    pd.testing.assert_series_equal(interior_of(squared), interior_of(cropped))
    assert interior_of(squared).notna().all()
    assert squared.filter(regex="^outline|^surroundings").isna().all()
    assert list(squared.index) == list(describe(FRAME, DISC).index)


def test_what_lies_outside_the_mask_never_reaches_the_interior():
    on_black = describe(np.where(DISC, FRAME, 0), DISC)
    pd.testing.assert_series_equal(interior_of(on_black), interior_of(describe(FRAME, DISC)))


def test_the_edge_of_a_mask_is_no_texture():
    flat = describe(np.where(DISC, 200, 0), DISC)
    energies = flat.filter(regex="^wavelets|^gabor.*energy|^spots.*strength")
    np.testing.assert_allclose(energies, np.log(0.01), atol=0.02)


def test_masked_haralick_matches_mahotas():
    expected = mahotas.features.haralick(
        FRAME * DISC, ignore_zeros=True, use_x_minus_y_variance=True
    )
    expected[:, 5] += 2
    found = sgldm(np.array([FRAME, FRAME]), DISC)[1].reshape(13, 4)
    np.testing.assert_allclose(found, expected[[0, 3, 2, 1]].T, rtol=1e-7)


def test_a_dark_spot_shows_in_the_dark_tail():
    liver = 100 + FRAME / 5
    change = describe(liver - 50 * (RADIUS < 6), DISC) - describe(liver, DISC)
    assert change.spots_s4_darkest > 1
    assert change.spots_s4_skewness < -0.5


def test_the_outline_of_an_ellipse():
    found = describe(FRAME, np.hypot((ROWS - 60) / 25, (COLUMNS - 70) / 50) < 1)
    assert np.exp(found.outline_area) == pytest.approx(np.pi * 25 * 50, rel=0.01)
    assert np.exp(found.outline_elongation) == pytest.approx(4, rel=0.02)
    assert np.exp(found.outline_tallness) == pytest.approx(1 / 4, rel=0.02)
    # Its perimeter is 242.2.
    roughness = 242.2**2 / (4 * np.pi**2 * 25 * 50) - 1
    assert np.exp(found.outline_roughness) - 0.01 == pytest.approx(roughness, abs=0.015)
    assert np.exp(found.outline_concave_area) < 0.01


@pytest.mark.parametrize(("lobes", "band"), [(3, 2), (6, 4), (11, 8)])
def test_lobes_fall_in_their_band(lobes, band):
    found = describe(FRAME, 40 + 5 * np.cos(lobes * ANGLE) > RADIUS)
    assert found.filter(like="outline_lobes").idxmax() == f"outline_lobes_{band}"


def test_margin_and_shadow():
    lesion = np.where(DISC, 40.0, 120)
    sharp, blurred = describe(lesion, DISC), describe(ndimage.gaussian_filter(lesion, 5), DISC)
    assert sharp.surroundings_contrast == pytest.approx(80)
    assert sharp.surroundings_polarity_2 == pytest.approx(1, abs=0.02)
    assert sharp.surroundings_sharpness_1 > blurred.surroundings_sharpness_1 + 0.5
    shadowed = describe(np.where(~DISC & (abs(COLUMNS - 70) < ROWS - 60), 90, lesion), DISC)
    assert shadowed.surroundings_below == pytest.approx(-30)
    assert shadowed.surroundings_above == pytest.approx(0)


AWKWARD_MASKS = {
    "one pixel": RADIUS == 0,
    "two far pixels": (RADIUS == 0) | (ROWS + COLUMNS == 0),
    "row": ROWS == 9,
    "diagonal": ROWS == COLUMNS,
    "ring": DISC & (RADIUS > 33),
    "corner": ROWS + COLUMNS < 30,
    "scattered": FRAME > 150,
    "everything": RADIUS >= 0,
}


@pytest.mark.parametrize("name", AWKWARD_MASKS)
@pytest.mark.parametrize("pixels", [FRAME, 0 * FRAME], ids=["speckle", "black"])
def test_awkward_masks_give_numbers_or_nan(name, pixels):
    found = describe(pixels, AWKWARD_MASKS[name])
    assert not np.isinf(found).any()
    assert found.filter(regex="^outline|^gabor|^wavelets|^spots").notna().all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (7, 9)])
def test_tiny_pictures_are_described(shape):
    pixels = FRAME[: shape[0], : shape[1]]
    mask = np.arange(pixels.size).reshape(shape) < 5
    assert describe(pixels).brightness_mean == pytest.approx(pixels.mean())
    assert describe(pixels, mask).brightness_mean == pytest.approx(pixels[mask].mean())


def test_padding_is_no_part_of_the_region_or_its_surroundings():
    pixels = np.where(COLUMNS < 60, np.nan, np.where(DISC, 50.0, 110))
    found = describe(pixels, DISC, units="HU")
    assert found.brightness_mean == pytest.approx(127.5)
    assert found.surroundings_contrast == pytest.approx(60 * 255 / 300)
    with pytest.raises(InputError, match="only padding"):
        describe(pixels, COLUMNS < 20, units="HU")
