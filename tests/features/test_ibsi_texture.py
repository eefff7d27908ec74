import tracemalloc

import ibsi_twin
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from hepatex.core.errors import InputError
from hepatex.features import ibsi
from hepatex.features.radiomics import matrix

TEXTURE = ("cm", "rlm", "szm", "dzm", "ngt", "ngl")


def texture(image, mask=None, **settings):
    return ibsi(image, mask, families=TEXTURE, **{"bin_width": 1} | settings).iloc[0]


def patchy(shape, levels, blur, seed):
    random = np.random.default_rng(seed)
    field = gaussian_filter(random.normal(size=shape), blur)
    image = np.digitize(field, np.quantile(field, np.linspace(0, 1, levels + 1)[:-1]))
    return image, random.random(shape) < 0.93


@pytest.mark.parametrize(
    ("shape", "levels", "blur"),
    [((5, 7, 9), 4, 1), ((3, 4, 37), 9, 0), ((6, 9, 3), 3, 0.6), ((2, 16, 90), 5, 2)],
)
def test_every_aggregation_matches_the_slow_twin(shape, levels, blur):
    image, mask = patchy(shape, levels + 1, blur, seed=levels)
    found = texture(image, mask, range=(1, levels), aggregations="all")
    expected = ibsi_twin.texture(image * (mask & (image <= levels)), mask)
    assert len(found) == sum(map(len, expected.values())) == 408
    for (family, aggregation), values in expected.items():
        ours = found.filter(regex=f"^{family}_.*[a-z0-9]_{aggregation}$")
        assert ours.to_numpy() == pytest.approx(values, rel=1e-9, abs=1e-7), (family, aggregation)


def test_a_picture_by_hand():
    found = texture([[1, 1, 2], [3, 1, 2]], aggregations="merged")
    # 11 pairs: 1-1 three times, 1-2 four, 1-3 three and 2-2 once.
    assert found["cm_contrast_2_5D_comb"] == pytest.approx((4 * 1 + 3 * 4) / 11)
    assert found["cm_joint_max_2_5D_comb"] == pytest.approx(6 / 22)
    # Each of the four equal pairs is a run of two, which leaves 16 runs of one.
    assert found["rlm_lre_2_5D_comb"] == pytest.approx((4 * 4 + 16) / 20)
    assert found["rlm_r_perc_2_5D_comb"] == pytest.approx(20 / 24)
    # Zones of 3, 2 and 1 pixels, all on the edge.
    assert found["szm_lzhge_2_5D"] == pytest.approx((9 * 1 + 4 * 4 + 1 * 9) / 3)
    assert found["dzm_lde_2_5D"] == 1
    assert found["ngl_hde_2_5D"] == pytest.approx((3 * 9 + 2 * 4 + 1) / 6)
    ones, twos, three = 2 / 3 + 4 / 5 + 4 / 5, 2 * 2 / 3, 2
    assert found["ngt_coarseness_2_5D"] == pytest.approx(6 / (3 * ones + 2 * twos + three))


def test_one_aggregation_a_family_by_default():
    image, mask = patchy((4, 6, 7), 5, 1, seed=0)
    everything = texture(image, mask, aggregations="all")
    for settings, endings in [
        ({}, ("3D", "3D_avg")),
        ({"dimensions": 2}, ("2D", "2D_avg")),
        ({"aggregations": "merged"}, ("3D", "3D_comb")),
    ]:
        found = texture(image, mask, **settings)
        assert len(found) == 95
        assert found.index.str.endswith(endings).all()
        assert found.to_numpy() == pytest.approx(everything[found.index].to_numpy())


def test_a_picture_is_a_volume_of_one_slice():
    image, mask = patchy((12, 20), 6, 1, seed=1)
    assert texture(image, mask).equals(texture(image[None], mask[None], dimensions=2))


def test_directions_counted_one_at_a_time_give_the_same(monkeypatch):
    image, mask = patchy((4, 6, 7), 5, 1, seed=2)
    together = texture(image, mask, aggregations="all")
    monkeypatch.setattr(matrix, "_STACK_CELLS", 100)
    assert texture(image, mask, aggregations="all").to_numpy() == pytest.approx(together.to_numpy())


def test_a_flat_region():
    found = texture(np.full((3, 4, 5), 7))
    assert found["cm_corr_3D_avg"] == found["cm_energy_3D_avg"] == 1
    assert found["cm_info_corr1_3D_avg"] == found["ngt_busyness_3D"] == 0
    assert found["ngt_coarseness_3D"] == 1e6
    assert found["szm_lze_3D"] == 60**2
    assert found.notna().all()


@pytest.mark.parametrize("image", [[[5]], [[1, np.nan, 2]]])
def test_pixels_without_neighbours_have_no_pairs(image):
    found = texture(image)
    assert set(found.index[found.isna()]) == set(found.filter(regex="^(cm|ngt)_").index)


def test_separate_flat_parts_are_as_coarse_as_can_be():
    assert texture([[1, 1, np.nan, 3, 3]])["ngt_coarseness_2D"] == 1e6


def test_sixteen_bits_make_no_giant_matrix():
    image = np.random.default_rng(0).integers(0, 2**16, (6, 20, 20), dtype=np.uint16)
    ibsi(image)
    tracemalloc.start()
    found = ibsi(image).iloc[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found["ih_max"] == 32
    assert peak < 2e6
    with pytest.raises(InputError, match=r"6\d,\d{3} bins of width 1.*larger bin_width"):
        texture(image)
