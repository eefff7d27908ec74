import numpy as np
import pytest

from hepatex.learn.folds import deal_patients, inner_splits
from hepatex.validation.splits import patient_splits


def random_cohort(seed):
    random = np.random.default_rng(seed)
    patients = np.repeat(np.arange(37), random.integers(1, 9, 37))
    return random.integers(0, 3, 37)[patients], patients


@pytest.mark.parametrize("seed", range(10))
def test_folds_keep_patients_whole_and_classes_balanced(seed):
    labels, patients = random_cohort(seed)
    folds = deal_patients(labels, patients, 5, seed)
    assert all(len(set(folds[patients == patient])) == 1 for patient in set(patients))
    for label in range(3):
        counts = [len(set(patients[(folds == fold) & (labels == label)])) for fold in range(5)]
        assert max(counts) - min(counts) <= 1


def test_folds_ignore_the_order_of_rows():
    labels, patients = random_cohort(0)
    order = np.random.default_rng(1).permutation(len(labels))
    shuffled = deal_patients(labels[order], patients[order], 5, 0)
    assert (shuffled == deal_patients(labels, patients, 5, 0)[order]).all()


def test_repeats_use_different_folds_even_when_patients_mix_labels():
    patients = np.repeat(np.arange(17), 20)
    labels = (np.random.default_rng(0).random(len(patients)) < patients / 20).astype(int)
    splits = patient_splits(labels, patients, 5, 30, 0)
    partitions = {
        frozenset(split.test.tobytes() for split in splits if split.repeat == repeat)
        for repeat in range(30)
    }
    assert len(partitions) == 30


def test_inner_splits_never_leave_a_class_untrained():
    labels = np.array([0, 0, 0, 0, 1])
    splits = inner_splits(labels, None, 3, 0)
    assert len(splits) == 2
    assert all(4 in train for train, _ in splits)


def test_every_class_is_trained_on_though_patients_mix_labels():
    patients = np.array([0, 0, 1, 1, 2, 2, 3, 3])
    labels = np.array([0, 1, 0, 2, 1, 3, 2, 3])
    for split in patient_splits(labels, patients, 2, 20, 0):
        assert set(labels[split.train]) == {0, 1, 2, 3}
