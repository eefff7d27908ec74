import numpy as np
import pytest
from fusion_twin import speckle

from hepatex import InputError
from hepatex.core.cohort import Square
from hepatex.core.image import Image, Region
from hepatex.features import hff
from hepatex.features.fusion_region import RegionSettings, deepest_square, fusion_square
from hepatex.features.fusion_set import FusionSet, HaralickSet

FRAME = speckle((90, 120))


def square_of(image, *, settings=None, **where):
    return fusion_square(Region(image, **where), settings or RegionSettings())


def disc(row, column, radius):
    rows, columns = np.indices(FRAME.shape)
    return np.hypot(rows - row, columns - column) <= radius


def test_a_whole_picture_is_unchanged():
    np.testing.assert_array_equal(square_of(Image(FRAME)), FRAME)


def test_the_frame_is_shifted_by_its_non_zero_mean_and_clipped():
    frame = np.zeros((40, 60), np.uint8)
    frame[:, 30:] = 50
    frame[0, 30:32] = 250, 1
    found = square_of(Image(frame), square=Square(x=28, y=0, size=16))
    assert found.shape == (16, 16)
    assert found[0, :5].tolist() == [78, 78, 255, 79, 128]


def test_a_mask_gives_the_square_at_its_deepest_point():
    assert deepest_square(disc(40, 70, 20) | disc(70, 15, 8), 32) == Square(54, 24, 32)
    by_mask = square_of(Image(FRAME), whole_mask=disc(40, 70, 20))
    np.testing.assert_array_equal(by_mask, square_of(Image(FRAME), square=Square(38, 8)))


def test_the_square_stays_in_the_frame_and_takes_the_middle_of_a_ridge():
    assert deepest_square(disc(85, 3, 4), 64) == Square(0, 26)
    assert deepest_square(np.ones((65, 121), bool), 64) == Square(28, 0)


@pytest.mark.parametrize(
    ("image", "settings"),
    [
        (Image(FRAME.astype(np.uint16) * 257, bit_depth=16), RegionSettings()),
        (Image(np.rint(FRAME * (4095 / 255)), bit_depth=16), RegionSettings(bit_depth=12)),
        (Image(FRAME * (300 / 255) - 100, units="HU"), RegionSettings()),
        (Image(FRAME / 255), RegionSettings(window=(0, 1))),
    ],
)
def test_deeper_images_match_their_eight_bit_twin(image, settings):
    np.testing.assert_array_equal(square_of(image, settings=settings), FRAME)


def test_padding_takes_the_regions_mean():
    pixels = np.full((16, 16), 200.0)
    pixels[:4] = np.nan
    assert (square_of(Image(pixels, units="HU")) == 255).all()


@pytest.mark.parametrize(
    ("image", "where", "message"),
    [
        (Image(FRAME / 7), {}, "bit depth is unknown"),
        (Image(FRAME, bit_depth=4), {}, "4 bits cannot hold"),
        (Image(FRAME), {"square": Square(0, 0, 8)}, "8 x 8"),
        (Image(FRAME[:40]), {"whole_mask": disc(20, 20, 9)[:40]}, "side=40"),
        (Image(np.full((16, 16), np.nan), units="HU"), {}, "only padding"),
    ],
)
def test_unusable_regions_are_explained(image, where, message):
    with pytest.raises(InputError, match=message):
        square_of(image, **where)


@pytest.mark.parametrize("settings", [{"window": (5, 5)}, {"window": (0, 9), "bit_depth": 8}])
def test_contradictory_settings_are_refused(settings):
    with pytest.raises(InputError, match="window"):
        RegionSettings(**settings)


@pytest.mark.parametrize("describer", [FusionSet(), HaralickSet()])
def test_describers_agree_with_the_array_functions(describer):
    vector = describer.describe(Region(Image(FRAME)))
    np.testing.assert_array_equal(vector.values, hff(FRAME).iloc[0][list(vector.names)])
