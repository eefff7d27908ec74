import numpy as np
import pytest
import skimage_blocks
from scipy import ndimage

from hepatex.core.errors import NothingToScore
from hepatex.features.block_texture import NAMES, block_features, textured_blocks
from hepatex.imaging.liver_square import cut_blocks, liver_square, to_slice


def liver(seed=0, shape=(150, 220)):
    random = np.random.default_rng(seed)
    pixels = (100 + 60 * ndimage.gaussian_filter(random.normal(size=shape), 1)).round()
    rows, columns = np.indices(shape) / np.array(shape)[:, None, None]
    return pixels, (rows > 0.1) & (columns > 0.05) & (rows**0.8 + columns**0.8 < 1.13)


@pytest.mark.parametrize("levels", [2, 16, 17, 64])
@pytest.mark.parametrize("shape", [(16, 16), (23, 41), (113, 113)])
def test_features_agree_with_scikit_image(levels, shape):
    random = np.random.default_rng(levels)
    blocks = random.integers(levels, size=(5, *shape), dtype=np.uint8)
    blocks[1] *= random.random(shape) < 0.05
    blocks[2, :, 5:] = 0
    blocks[3], blocks[4] = 0, levels - 1
    expected = skimage_blocks.block_features(blocks, levels)
    np.testing.assert_allclose(block_features(blocks + 1, levels), expected, atol=1e-9)


def test_names_say_what_the_columns_hold():
    stripes = np.tile([1, 3], (1, 20, 10))
    found = dict(zip(NAMES, block_features(stripes, 16)[0], strict=True))
    assert found["contrast_mean_d1"] == found["contrast_variance_d1"] == 3
    assert found["contrast_mean_d2"] == 0
    assert found["correlation_mean_d1"] == pytest.approx(-0.5)
    assert found["entropy_mean_d2"] == pytest.approx(np.log(2))


@pytest.mark.parametrize("level", [0, 17])
def test_levels_out_of_range_are_refused(level):
    with pytest.raises(ValueError, match="expected 1 to 16"):
        block_features(np.full((1, 16, 16), level), 16)


@pytest.mark.parametrize("shape", [(150, 220), (512, 400), (9, 14)])
def test_the_square_agrees_with_scikit_image(shape):
    pixels, mask = liver(shape=shape)
    square, _ = liver_square(pixels, mask, 16)
    differences = square.astype(int) - 1 - skimage_blocks.square(pixels, mask)
    assert np.mean(differences != 0) < 1e-3


def test_blank_blocks_are_dropped_as_by_scikit_image():
    pixels, mask = liver()
    features, corners = textured_blocks(liver_square(pixels, mask, 16)[0], 113, 16)
    assert corners.tolist() == [[0, 0], [0, 113], [0, 226], [113, 0], [113, 113], [226, 0]]
    np.testing.assert_allclose(features, skimage_blocks.slice_features(pixels, mask), atol=2e-3)


def test_the_square_is_equalised_whatever_the_grey_scale_or_the_surroundings():
    pixels, mask = liver()
    square, _ = liver_square(pixels, mask, 16)
    changed = np.asfortranarray(np.where(mask, 4 * pixels - 1000, np.nan))
    np.testing.assert_array_equal(liver_square(changed, mask, 16)[0], square)
    counts = np.bincount(square.ravel())[2:]
    np.testing.assert_allclose(counts, counts.mean(), rtol=0.03)


def test_padding_is_no_liver():
    pixels, mask = liver()
    with pytest.raises(NothingToScore, match="only padding"):
        liver_square(pixels * np.nan, mask, 16)


def test_blocks_are_centred_and_map_back_to_the_slice():
    square = np.arange(339 * 339).reshape(339, 339)
    blocks, corners = cut_blocks(square, 100)
    assert corners[[0, 5]].tolist() == [[19, 19], [119, 219]]
    np.testing.assert_array_equal(blocks[5], square[119:219, 219:319])
    edges = np.array([[-0.5, -0.5], [338.5, 338.5]])
    found = to_slice(edges, (slice(10, 50), slice(20, 120)))
    np.testing.assert_allclose(found, [[9.5, 19.5], [49.5, 119.5]])
