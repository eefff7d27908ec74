import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from hepatex.imaging.resample import grid_positions, resample, resample_mask


def test_the_new_grid_shares_the_centre_and_covers_the_old_one():
    assert grid_positions(4, 3, 2) == pytest.approx(1.5 + np.arange(-2.5, 3) * 2 / 3)
    assert len(grid_positions(5, 1, 2)) == 3


def test_single_precision_spacing_adds_no_voxel():
    stored = float(np.float32(0.8))
    assert len(grid_positions(500, stored, 2)) == 200
    assert grid_positions(7, stored, 0.8).tolist() == list(range(7))


@pytest.mark.parametrize(("interpolation", "order"), [("nearest", 0), ("linear", 1), ("cubic", 3)])
@pytest.mark.parametrize("part", [slice(None), slice(3, 7)])
def test_matches_scipy(interpolation, order, part):
    pixels = np.random.default_rng(0).integers(0, 256, (5, 21, 60), dtype=np.uint8)
    positions = [
        grid_positions(count, old, 1.37)[part]
        for count, old in zip(pixels.shape, (3.1, 0.7, 1.03), strict=True)
    ]
    points = np.meshgrid(*positions, indexing="ij")
    expected = map_coordinates(pixels.astype(float), points, order=order, mode="nearest")
    assert resample(pixels, positions, interpolation) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
@pytest.mark.parametrize("padding", [np.nan, -np.inf])
def test_padding_spoils_only_the_voxels_beside_it(interpolation, padding):
    pixels = np.full((1, 6), 7.0)
    pixels[0, 2] = padding
    found = resample(pixels, [np.zeros(1), np.arange(0, 5, 0.5)], interpolation)[0]
    assert np.flatnonzero(np.isnan(found)).tolist() == [3, 4, 5]
    assert found[~np.isnan(found)] == pytest.approx(7)


def test_a_mask_is_cut_at_a_half():
    found = resample_mask(np.array([False, True, False]), [np.array([0.49, 0.5, 1.5, 1.51])])
    assert found.tolist() == [False, True, True, False]
