import numpy as np
import pytest
from matplotlib.path import Path as Outline
from scipy.ndimage import binary_fill_holes

from hepatex.imaging.holes import fill_holes
from hepatex.imaging.polygons import fill_even_odd


@pytest.mark.parametrize("seed", range(5))
def test_holes_are_filled_as_scipy_fills_them(seed):
    random = np.random.default_rng(seed)
    for share in np.linspace(0, 1, 21):
        mask = random.random((3, *random.integers(1, 40, 2))) < share
        np.testing.assert_array_equal(
            fill_holes(mask), [binary_fill_holes(plane) for plane in mask]
        )


@pytest.mark.parametrize("seed", range(20))
def test_polygons_are_filled_as_matplotlib_tests_points(seed):
    random = np.random.default_rng(seed)
    polygons = [random.uniform(-5, 30, (random.integers(3, 9), 2)) for _ in range(3)]
    centres = np.argwhere(np.ones((17, 26)))
    inside = sum(Outline(polygon).contains_points(centres) for polygon in polygons) % 2
    np.testing.assert_array_equal(fill_even_odd(polygons, (17, 26)).ravel(), inside)


def test_polygons_that_share_an_edge_share_no_pixel():
    left = np.array([[1.0, 1], [1, 4], [5, 4], [5, 1]])
    masks = [fill_even_odd([left + np.array([0, shift])], (7, 9)) for shift in (0, 3)]
    assert not (masks[0] & masks[1]).any()
    assert (masks[0] | masks[1])[1:5, 1:7].all()
