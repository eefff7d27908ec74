import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from hepatex.core.cohort import Square
from hepatex.core.errors import InputError
from hepatex.core.image import Image, Region
from hepatex.features import ibsi
from hepatex.features.radiomics.extract import IbsiSet
from hepatex.features.radiomics.settings import FAMILIES

SPACING = (2.5, 0.7, 1.1)


@pytest.fixture(scope="module")
def scan():
    random = np.random.default_rng(0)
    field = gaussian_filter(random.normal(size=(9, 22, 27)), 3, mode="constant")
    mask = (field > np.median(field)) & (random.random(field.shape) < 0.8)
    return random.integers(-200, 300, field.shape, dtype=np.int16), mask


def row(*arrays, **settings):
    return ibsi(*arrays, **settings).iloc[0]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 0, 2)])
@pytest.mark.parametrize("flips", [(0,), (1, 2)])
@pytest.mark.parametrize("settings", [{}, {"spacing": 1.3, "outliers": 2, "units": "grey"}])
def test_the_way_a_scan_is_stored_changes_nothing(scan, order, flips, settings):
    turned = [np.flip(array.transpose(order), flips) for array in scan]
    found = row(*turned, np.take(SPACING, order), **settings)
    expected = row(*scan, SPACING, **settings)
    assert found.to_dict() == pytest.approx(expected.to_dict(), rel=1e-6, abs=1e-7)


def test_a_family_alone_has_the_values_it_has_among_all(scan):
    settings = {"spacing": 1.5, "range": (-100, 200)}
    alone = {}
    for family in FAMILIES:
        alone |= row(*scan, SPACING, families=family, **settings).to_dict()
    assert alone == pytest.approx(row(*scan, SPACING, **settings).to_dict())
    assert len(alone) == 169


def test_binning_follows_the_units(scan):
    image, mask = scan
    assert row(image, mask).equals(row(image, mask, bin_width=25))
    assert row(image, mask, units="grey").equals(row(image, mask, bins=32))
    assert row((image + 200).astype(np.uint16), mask).ih_max == 32


def test_only_hounsfield_units_are_rounded_after_resampling(scan):
    assert row(*scan, SPACING, spacing=2, bins=8).stat_max % 1 == 0
    assert row(*scan, SPACING, spacing=2, bins=8, units="grey").stat_max % 1 != 0


def test_two_dimensions_leave_the_slices_where_they_are(scan):
    found = row(*scan, SPACING, spacing=2, dimensions=2, families="diagnostics")
    assert found.filter(regex="vox_dim_._interp").tolist() == [2, 2, 2.5]
    assert found.filter(regex="img_dim_._interp").tolist() == [15, 8, 9]


def test_resegmenting_leaves_the_outline_alone(scan):
    image, mask = scan
    whole, narrowed = row(*scan, SPACING), row(*scan, SPACING, range=(0, 100), outliers=1)
    values = image[mask & (image >= 0) & (image <= 100)]
    assert narrowed.morph_volume == whole.morph_volume
    kept = values[abs(values - values.mean()) <= values.std()]
    assert narrowed.stat_mean == pytest.approx(kept.mean())
    assert narrowed.ih_min == kept.min() // 25 + 1


def test_a_histogram_by_hand():
    found = row([[1, 1, 2, 4, 4, 5]], bin_width=1)
    assert found.ih_mode == 4  # of the two commonest, the nearer to the mean of 17/6
    assert found.ih_uniformity == pytest.approx(10 / 36)
    assert found.ih_entropy == pytest.approx(np.log2(6) - 4 / 6)
    assert found.filter(like="_grad").tolist() == [0.5, 3, -1, 1]
    assert found.filter(like="ivh_").tolist() == pytest.approx([4 / 6, 1 / 6, 5, 2, 1 / 2, 3])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("settings", [{}, {"ivh_bin_width": 2.5}, {"ivh_bins": 40}])
def test_the_volume_histogram_matches_its_table(seed, settings):
    values = np.random.default_rng(seed).normal(20, 25, 97 + seed).round().clip(-49, 99)
    if "ivh_bins" in settings:
        bins = np.minimum((values - values.min()) * 40 // np.ptp(values) + 1, 40)
        axis = np.arange(1, 41)
    elif settings:
        bins, axis = (values + 50) // 2.5 * 2.5 - 48.75, np.arange(-48.75, 100, 2.5)
    else:
        bins, axis = values, np.arange(-50, 101)
    volume = np.array([np.mean(bins >= each) for each in axis])
    fraction = (axis - axis[0]) / np.ptp(axis)
    found = row(values[None], families="ivh", range=(-50, 100), **settings)
    for percent in (10, 90):
        assert found[f"ivh_v{percent}"] == volume[fraction >= percent / 100].max()
        assert found[f"ivh_i{percent}"] == axis[volume <= percent / 100].min()


def test_the_volume_histogram_at_every_size():
    for size in range(2, 42):
        found = row(np.arange(size)[None], families="ivh")
        assert found.ivh_i10 == min(size - size // 10, size - 1)
        assert found.ivh_i90 == size - 9 * size // 10


def test_the_set_describes_a_square_of_one_plane(scan):
    region = Region(Image(scan[0], SPACING, "HU"), plane=4, square=Square(3, 2, 10))
    vector = IbsiSet().describe(region)
    expected = row(scan[0][4], region.mask, SPACING[1:])
    assert vector.names == tuple(expected.index)
    assert vector.values == pytest.approx(expected.to_numpy())


def test_arguments_may_be_named_and_masks_may_be_numbers(scan):
    image, mask = scan
    assert row(image, mask=mask * np.uint8(255), spacing=SPACING).equals(row(*scan, SPACING))


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (1, 1, 1), (2, 1, 1), (3, 3, 3)])
@pytest.mark.parametrize("value", [0, 0.1])
def test_tiny_flat_regions_keep_their_columns_and_stay_finite(shape, value):
    found = row(np.full(shape, value), None, 1)
    assert len(found) == {2: 161, 3: 169}[len(shape)]
    assert not np.isinf(found).any()
    assert found.ivh_i10 == found.stat_mean == value


@pytest.mark.parametrize(
    ("arrays", "settings", "message"),
    [
        ([np.ones(5)], {}, r"shape \(5,\)"),
        ([np.ones((2, 3)), np.ones((3, 2))], {}, r"\(3, 2\).*\(2, 3\)"),
        ([np.ones((2, 3)), np.zeros((2, 3))], {}, "mask is empty"),
        ([np.ones((1, 3)), [[0, 1, 2]]], {}, "0, 1, 2.*mask == 1"),
        ([np.ones((2, 3)), None, (1, 1, 1)], {}, "expected 2 sizes"),
        ([np.ones((2, 3)), None, (1, 0)], {}, "above 0"),
        ([np.full((2, 3), np.nan)], {}, "all NaN"),
        ([[[np.nan, 1]], [[1, 0]]], {}, "no pixel with a value"),
        ([np.ones((2, 3))], {"spacing": 1}, "does not say how large"),
        ([np.ones((2, 3)), None, 1], {"spacing": 1e-5}, "would take"),
        ([np.ones((9, 9)), np.eye(9)[::-1] * np.eye(9), 1], {"spacing": 5}, "vanishes"),
        ([np.ones((2, 3))], {"range": (5, 9)}, "run from 1 to 1.*range"),
        ([np.ones((2, 3))], {"range": (9, 5)}, "rising"),
        ([np.ones((2, 3))], {"bins": 8, "bin_width": 2}, "Both bins and bin_width"),
        ([np.ones((2, 3))], {"families": "glcm"}, "Did you mean 'cm'"),
        ([np.ones((2, 3))], {"binwidth": 2}, "Did you mean 'bin_width'"),
        ([np.ones((2, 3))], {"dimensions": 3}, "is a picture"),
    ],
)
def test_mistakes_are_named(arrays, settings, message):
    with pytest.raises(InputError, match=message):
        ibsi(*arrays, **settings)
