import numpy as np

from hepatex.validation.permutations import describe_null, p_value, permute_labels


def test_labels_move_between_patients_as_wholes():
    groups = np.repeat(np.arange(20), np.arange(1, 21))
    labels, rows = (groups < 7).astype(int), np.arange(len(groups))
    permuted = permute_labels(labels, groups, rows, rows, 0)
    by_patient = [set(permuted[groups == patient]) for patient in range(20)]
    assert by_patient.count({1}) == 7
    assert by_patient.count({0}) == 13
    assert (permuted != labels).any()
    assert "shuffled between patients" in describe_null(labels, groups)


def test_mixed_labels_shift_round_each_scan_in_slice_order():
    order = np.random.default_rng(0).permutation(24)
    scans, places = np.divmod(order, 12)
    labels, groups = (places < 3 + scans).astype(int), np.zeros(24, int)
    seen = set()
    for seed in range(40):
        in_order = permute_labels(labels, groups, scans, places, seed)[np.argsort(order)]
        for scan, run in enumerate(in_order.reshape(2, 12)):
            assert run.sum() == 3 + scan
            assert (run != np.roll(run, 1)).sum() == 2
        seen.add(in_order.tobytes())
    assert len(seen) > 25
    assert "shifted round within each scan" in describe_null(labels, groups)


def test_a_patient_with_one_picture_a_label_is_shifted_too():
    rows, labels = np.arange(3), np.array([1, 0, 0])
    moved = {permute_labels(labels, rows * 0, rows, rows, seed).argmax() for seed in range(30)}
    assert moved == {0, 1, 2}


def test_ties_count_against_the_observed_score():
    assert p_value(0.8, [0.5, 0.8, 0.9, 0.4]) == 3 / 5
