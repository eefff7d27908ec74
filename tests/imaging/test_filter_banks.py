import fusion_twin as twin
import numpy as np
import pytest

from hepatex.imaging.gabor import ANGLES, FREQUENCIES, GABOR_BANDS, gabor_bands
from hepatex.imaging.wavelet import (
    WAVELET_BANDS,
    three_band_filters,
    two_band_filters,
    wavelet_bands,
)

# Narrower than the widest filter; odd; tall enough for the fast transform; a prime height.
SHAPES = [(16, 16), (17, 45), (64, 64), (120, 19), (101, 130)]
BANKS = [three_band_filters(), two_band_filters()]


@pytest.mark.parametrize("filters", BANKS)
def test_bank_is_orthonormal_to_its_shifts(filters):
    bands = len(filters)
    np.testing.assert_allclose(filters @ filters.T, np.eye(bands), atol=1e-12)
    np.testing.assert_allclose(filters[:, bands:] @ filters[:, :bands].T, 0, atol=1e-12)


@pytest.mark.parametrize("filters", BANKS)
def test_details_have_exactly_two_vanishing_moments(filters):
    moments = filters[1:] @ np.vander(np.arange(filters.shape[1]), 3, increasing=True)
    np.testing.assert_allclose(moments[:, :2], 0, atol=1e-12)
    assert np.abs(moments[:, 2]).max() > 0.1


def test_published_taps():
    np.testing.assert_allclose(three_band_filters()[0, :2], [0.338386, 0.530836], atol=1e-6)
    np.testing.assert_allclose(two_band_filters()[0], [0.4830, 0.8365, 0.2241, -0.1294], atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("names", "fast", "slow"),
    [
        (WAVELET_BANDS, wavelet_bands, twin.wavelet_bands),
        (GABOR_BANDS, gabor_bands, twin.gabor_bands),
    ],
)
def test_every_pixel_matches_the_slow_twin(shape, names, fast, slow):
    region = twin.speckle(shape)
    expected = slow(region)
    assert tuple(expected) == names
    bands = np.vstack([*fast(region)])
    np.testing.assert_allclose(bands, list(expected.values()), rtol=1e-6, atol=2e-4)


@pytest.mark.parametrize("angle", ANGLES)
def test_a_grating_excites_its_own_filter_most(angle):
    x, y = np.meshgrid(np.arange(64), -np.arange(64))
    along = x * np.cos(np.radians(angle)) + y * np.sin(np.radians(angle))
    grating = 128 + 100 * np.cos(2 * np.pi * FREQUENCIES[2] * along)
    middles = np.vstack([*gabor_bands(grating)])[:, 32, 32]
    assert GABOR_BANDS[middles.argmax()] == f"f3_a{angle:03d}"
    assert middles.max() == pytest.approx(50, rel=0.01)
