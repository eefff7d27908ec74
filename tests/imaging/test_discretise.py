import numpy as np

from hepatex.imaging.discretise import fixed_bin_count, fixed_bin_width


def test_a_fixed_count_matches_whole_number_arithmetic():
    for top in range(1, 300, 7):
        values = np.arange(top + 1)
        expected = np.minimum(values * 24 // top + 1, 24)
        assert fixed_bin_count(values - 40.0, 24).tolist() == expected.tolist()


def test_a_flat_region_is_all_in_the_last_bin():
    assert fixed_bin_count(np.full(3, 2.5), 8).tolist() == [8, 8, 8]


def test_a_fixed_width_starts_at_the_least_value_or_where_it_is_told():
    values = np.array([-10.0, 14, 15, 40])
    assert fixed_bin_width(values, 25).tolist() == [1, 1, 2, 3]
    assert fixed_bin_width(values, 25, -100).tolist() == [4, 5, 5, 6]


def test_a_value_on_an_edge_is_in_the_bin_above():
    assert fixed_bin_width(np.arange(50) / 10, 0.1).tolist() == list(range(1, 51))
