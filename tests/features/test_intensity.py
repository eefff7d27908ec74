import numpy as np
import pytest
from scipy import stats

from hepatex.core.errors import InputError
from hepatex.core.image import Image, Region
from hepatex.features.intensity import IntensitySet, statistics
from hepatex.features.ranking import Ranking, ranked


def describe(pixels, mask=None):
    vector = IntensitySet().describe(Region(Image(np.asarray(pixels)), mask))
    return dict(zip(vector.names, vector.values, strict=True))


@pytest.mark.parametrize("kind", [np.uint8, np.float32])
def test_matches_numpy_and_scipy(kind):
    random = np.random.default_rng(0)
    pixels = (255 * random.beta(5, 1, (17, 23))).astype(kind)
    mask = random.random(pixels.shape) < 0.7
    x = pixels[mask].astype(float)
    p10, p25, p50, p75, p90 = np.percentile(x, [10, 25, 50, 75, 90])
    central = x[(x >= p10) & (x <= p90)]
    expected = {
        "mean": x.mean(), "var": x.var(), "skew": stats.skew(x), "kurt": stats.kurtosis(x),
        "median": p50, "min": x.min(), "p10": p10, "p90": p90, "max": x.max(),
        "iqr": stats.iqr(x), "range": np.ptp(x), "mad": np.abs(x - x.mean()).mean(),
        "rmad": np.abs(central - central.mean()).mean(), "medad": np.abs(x - p50).mean(),
        "cov": stats.variation(x), "qcod": (p75 - p25) / (p75 + p25), "energy": x @ x,
        "rms": np.sqrt(np.mean(x**2)),
    }  # fmt: skip
    assert describe(pixels, mask) == pytest.approx(
        {"voxel_count": mask.sum()} | {f"stat_{name}": value for name, value in expected.items()}
    )


@pytest.mark.parametrize("shape", [(1, 1), (7, 3)])
def test_a_flat_region_has_no_spread(shape):
    found = describe(np.full(shape, 0.1))
    assert found["stat_mean"] == found["stat_p90"] == 0.1
    assert found["stat_var"] == found["stat_skew"] == found["stat_kurt"] == 0


def test_undefined_values_are_nan():
    found = describe([[-1.0, 1.0]])
    assert np.isnan([found["stat_cov"], found["stat_qcod"], found["stat_rmad"]]).all()


def test_nan_pixels_are_left_out():
    assert describe([[1, np.nan], [2, 6]]) == describe([[1, 2, 6]])
    with pytest.raises(InputError, match="no pixel with a value"):
        describe([[np.nan]])


@pytest.mark.parametrize("seed", range(8))
def test_ranks_match_a_full_sort(seed):
    random = np.random.default_rng(seed)
    values = random.standard_cauchy(3 ** (seed + 1)).round(seed % 3)
    ranks = np.sort(random.integers(0, len(values), 9))
    found = ranked(values, ranks, values.min(), values.max())
    assert np.array_equal(found, np.sort(values)[ranks])


def test_counts_stand_for_repeats():
    values, counts = np.array([1.0, 2, 5, 9]), np.array([3, 1, 14, 2])
    repeated = statistics(Ranking(values.repeat(counts)))
    assert statistics(Ranking(values, 1.0 * counts)) == pytest.approx(repeated)
