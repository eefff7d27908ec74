import numpy as np
import pytest

from hepatex.features.cooccurrence import PLANE_OFFSETS, VOLUME_OFFSETS, count_pairs


def cooccurrence(levels, level_count, offsets):
    volume = np.array(levels, np.uint16, ndmin=3)
    counts = np.zeros((len(offsets), level_count + 1, level_count + 1), np.int32)
    for offset, matrix in zip(offsets, counts, strict=True):
        count_pairs(volume, np.array((0, *offset)[-3:]), matrix, None)
    return (counts + counts.swapaxes(1, 2))[:, 1:, 1:]


def slow_counts(levels, level_count, offset):
    counts = np.zeros((level_count, level_count), dtype=int)
    for here in np.ndindex(levels.shape):
        there = tuple(np.add(here, offset))
        in_frame = all(0 <= at < size for at, size in zip(there, levels.shape, strict=True))
        if in_frame and levels[here] and levels[there]:
            counts[levels[here] - 1, levels[there] - 1] += 1
    return counts + counts.T


def test_haralicks_worked_example():
    levels = np.array([[0, 0, 1, 1], [0, 0, 1, 1], [0, 2, 2, 2], [2, 2, 3, 3]]) + 1
    right, up_right, _, _ = cooccurrence(levels, 4, PLANE_OFFSETS)
    assert right.tolist() == [[4, 2, 1, 0], [2, 4, 0, 0], [1, 0, 6, 1], [0, 0, 1, 2]]
    assert up_right.tolist() == [[4, 1, 0, 0], [1, 2, 2, 0], [0, 2, 4, 1], [0, 0, 1, 0]]


@pytest.mark.parametrize(
    ("shape", "offsets"),
    [
        ((7, 9), [*PLANE_OFFSETS, (-2, 2), (0, -2), (0, 12), (0, -12), (9, 0)]),
        ((4, 5, 6), VOLUME_OFFSETS),
        ((1, 3, 1), VOLUME_OFFSETS),
    ],
)
def test_masked_counts_match_the_slow_twin(shape, offsets):
    levels = np.random.default_rng(0).integers(0, 6, shape)
    expected = [slow_counts(levels, 5, offset) for offset in offsets]
    np.testing.assert_array_equal(cooccurrence(levels, 5, offsets), expected)


def test_thirteen_directions_and_their_opposites_are_the_whole_neighbourhood():
    opposites = {tuple(-step for step in offset) for offset in VOLUME_OFFSETS}
    assert len(opposites | set(VOLUME_OFFSETS)) == 26
