import pytest
from ibsi_reference import CONFIGURATIONS, half_digit, misses, read_phantom, read_reference

from hepatex.features import ibsi
from hepatex.features.radiomics.settings import FAMILIES

# Value and tolerance, from the tables of the IBSI manual.
FROM_THE_MANUAL = {
    "config_b": {
        "morph_area_mesh": (33700, 300),
        "morph_moran_i": (0.0329, 0.0001),
        "loc_peak_loc": (178, 10),
        "ih_max_grad": (3220, 50),
        "ih_mad": (2.67, 0.03),
        "ivh_v10": (0.977, 0.001),
        "dzm_zd_entr_2_5D": (7.58, 0.01),
        "ngt_contrast_2D": (0.181, 0.001),
        "ngt_complexity_2_5D": (496, 5),
    },
    "config_e": {
        "morph_com": (68.5, 2.1),
        "morph_geary_c": (0.853, 0.001),
        "loc_peak_loc": (181, 13),
        "ih_max_grad": (6010, 130),
        "ih_mad": (3.69, 0.1),
        "ivh_v10": (0.975, 0.002),
        "dzm_zd_entr_3D": (7.06, 0.01),
        "ngt_contrast_3D": (0.0752, 0.0019),
        "ngt_complexity_3D": (574, 1),
    },
}


def extract(data, name):
    phantom = read_phantom(data / "ibsi" / ("digital" if name == "digital" else "ct"))
    families = (*FAMILIES, "diagnostics")
    return ibsi(*phantom, aggregations="all", families=families, **CONFIGURATIONS[name]).iloc[0]


@pytest.mark.parametrize(
    ("name", "count"), [("digital", 482), ("config_a", 406), ("config_c", 270), ("config_d", 270)]
)
def test_every_reference_value(data, name, count):
    reference = read_reference(data / "ibsi" / "reference" / f"{name}.csv")
    assert len(reference) == count
    assert misses(extract(data, name), reference) == {}


@pytest.mark.parametrize("name", FROM_THE_MANUAL)
def test_the_other_configurations(data, name):
    assert misses(extract(data, name), FROM_THE_MANUAL[name]) == {}


def test_printed_digits():
    assert [half_digit(text) for text in ("2.6", "0.0946", "125256", "1200")] == pytest.approx(
        [0.005, 0.00005, 0.5, 5]
    )
