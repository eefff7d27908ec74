import fusion_twin as twin
import mahotas
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from hepatex import InputError
from hepatex.features import haralick, hff
from hepatex.features.box_count import deviation_dimensions
from hepatex.features.fusion_set import NAMES, SPACES, sub_bands

NOISE = np.random.default_rng(0).integers(0, 256, (300, 280), dtype=np.uint8)
REGIONS = {
    "smallest": twin.speckle((16, 16)),
    "oblong": twin.speckle((45, 70)),
    "every level": NOISE,
    "large counts": NOISE // 128 * 255,
    "stripes": np.tile(NOISE[0, :33], (20, 1)),
}


def assert_features_match(found, expected, *, dimensions_within):
    is_dimension = expected.index.str.contains("_fd_")
    found = found[expected.index]
    np.testing.assert_allclose(found[~is_dimension], expected[~is_dimension], rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(found[is_dimension], expected[is_dimension], atol=dimensions_within)


def test_reference_values(data):
    reference = pd.read_csv(data / "hff-values" / "values.csv", index_col="image")
    assert tuple(reference.columns) == NAMES
    assert len(reference) == 3
    for name, expected in reference.iterrows():
        found = hff(np.asarray(Image.open(data / "hff-values" / name))).iloc[0]
        assert_features_match(found, expected, dimensions_within=0.02)


@pytest.mark.parametrize("name", REGIONS)
def test_haralick_matches_mahotas(name):
    expected = mahotas.features.haralick(REGIONS[name], use_x_minus_y_variance=True)[[0, 3, 2, 1]]
    expected[:, 5] += 2
    found = haralick(REGIONS[name]).to_numpy().reshape(13, 4)
    np.testing.assert_allclose(found, expected.T, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("name", ["smallest", "oblong", "stripes"])
def test_band_features_match_the_slow_twin(name):
    expected = pd.Series(twin.band_features(REGIONS[name]))
    assert len(expected) == 235 - 52
    assert_features_match(hff(REGIONS[name]).iloc[0], expected, dimensions_within=0.005)


@pytest.mark.parametrize("level", [0, 77, 255])
def test_a_flat_region(level):
    found = hff(np.full((20, 30), level)).iloc[0]
    gains = {"energy_orig": 1, "energy_00_00": 6}
    known = {"_fd_": 2, "asm": 1, "correlation": 1, "idm": 1, "sum_average": 2 * level + 2}
    known |= {part: gain * level for part, gain in gains.items()}
    expected = [sum(value for part, value in known.items() if part in name) for name in NAMES]
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_dimension_ranks_roughness_whatever_the_offset_and_gain():
    bands = np.float32([gaussian_filter(NOISE[:64, :64] / 1, sigma) for sigma in (0, 1, 3)])
    dimensions = deviation_dimensions(bands)
    assert dimensions[0] > dimensions[1] > dimensions[2] > 2
    for moved in bands * -4, bands - 128:
        np.testing.assert_allclose(deviation_dimensions(moved), dimensions, atol=0.002)


def test_spaces_share_out_the_columns():
    assert [len(columns) for columns in SPACES.values()] == [52, 45, 45, 31, 62]
    assert sum(SPACES.values(), ()) == tuple(range(235))


def test_sub_bands_are_the_images_that_were_measured():
    found = hff(REGIONS["oblong"]).iloc[0]
    bands = sub_bands(REGIONS["oblong"])
    assert len(bands) == 1 + 44 + 30
    for name, band in bands.items():
        column = "gabor_energy_orig" if name == "orig" else name.replace("_", "_energy_", 1)
        assert np.abs(band).mean() == pytest.approx(found[column], rel=1e-5)


@pytest.mark.parametrize("describe", [hff, haralick])
def test_rows_do_not_depend_on_stacking_type_or_layout(describe):
    stack = np.array([twin.speckle((24, 31), seed) for seed in range(3)])
    expected = pd.concat([describe(region) for region in stack], ignore_index=True)
    frozen = np.broadcast_to(stack, stack.shape)
    for same in stack, stack.astype(float), np.asfortranarray(stack), stack.tolist(), frozen:
        pd.testing.assert_frame_equal(describe(same), expected, check_exact=True)
    assert describe(stack[:0]).shape == (0, expected.shape[1])


def test_tables_do_not_share_a_header():
    haralick(REGIONS["smallest"]).columns.name = "renamed"
    assert haralick(REGIONS["smallest"]).columns.name is None


@pytest.mark.parametrize(
    ("regions", "message"),
    [
        (np.zeros(64), r"shape \(64,\)"),
        (np.zeros((64, 64, 3)), "colour"),
        (np.zeros((15, 64)), "15 x 64"),
        (np.full((16, 16), 256), "value 256"),
        (np.full((16, 16), -1), "value -1"),
        (np.full((16, 16), 0.5), "value 0.5"),
        (np.full((16, 16), np.nan), "value nan"),
        (np.ones((16, 16), bool), "bool"),
        ("scan.png", "array of numbers"),
        ([np.zeros((16, 16)), np.zeros((17, 17))], "differ in size"),
    ],
)
def test_bad_arrays_are_explained(regions, message):
    with pytest.raises(InputError, match=message):
        hff(regions)
