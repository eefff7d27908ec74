import numpy as np
import pytest
from fitness_twin import slow_hits
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from hepatex.core.jit import kernel
from hepatex.learn.fusion import lanes, neighbour_hits
from hepatex.learn.fusion.fitness import Fitness
from hepatex.learn.fusion.neighbour_hits import NeighbourHits, grid_steps


def random_case(seed, rows=None, columns=None):
    random = np.random.default_rng(seed)
    rows, columns = rows or random.integers(2, 90), columns or random.integers(1, 70)
    scaled = random.random((rows, columns))
    if seed % 2:  # few distinct values, so ties are everywhere
        scaled = np.rint(2 * scaled) / 2
    labels = random.integers(random.integers(2, 7), size=rows)
    patients = random.integers(random.integers(1, rows + 1), size=rows)
    masks = random.random((12, columns)) < random.random((12, 1))
    return scaled, labels, patients, masks


def expected_hits(scaled, labels, patients, masks):
    grid = np.rint(scaled * grid_steps(scaled.shape[1]))
    return [slow_hits(grid, labels, patients, mask) for mask in masks]


@pytest.mark.parametrize("seed", range(40))
def test_hits_equal_the_slow_count(seed):
    *table, masks = random_case(seed)
    assert NeighbourHits(*table)(masks).tolist() == expected_hits(*table, masks)


@pytest.mark.parametrize("columns", [63, 64, 255, 256, 1024, 3000])
def test_the_farthest_rows_do_not_overflow(columns):
    labels, patients = np.arange(24) % 3 // 2, np.arange(24) // 2
    scaled = np.tile(labels[:, None], columns).astype(float)
    masks = np.ones((1, columns), dtype=bool)
    found = NeighbourHits(scaled, labels, patients)(masks)
    assert found.tolist() == expected_hits(scaled, labels, patients, masks) == [24]


@pytest.mark.parametrize("block_bytes", [1, 30_000, 70_000, 2**22])
def test_blocks_and_earlier_masks_change_nothing(block_bytes, monkeypatch):
    monkeypatch.setattr(neighbour_hits, "BLOCK_BYTES", block_bytes)
    *table, masks = random_case(1, rows=170, columns=30)
    expected, hits = expected_hits(*table, masks), NeighbourHits(*table)
    assert hits(masks).tolist() == expected
    assert hits(masks[::-1]).tolist() == expected[::-1]
    assert [hits(mask[None])[0] for mask in masks] == expected


def test_fitness_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    labels, patients = random.integers(3, size=60), np.arange(60) // 3
    X = (random.normal(size=(60, 10)) + labels[:, None]) * 10.0 ** np.arange(10)
    scaled = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    for mask in random.random((4, 10)) < 0.6:
        predicted = cross_val_predict(
            KNeighborsClassifier(9), scaled[:, mask], labels, groups=patients, cv=LeaveOneGroupOut()
        )
        expected = np.sum(predicted == labels) * 10 - mask.sum()
        assert Fitness(X, labels, patients)(mask[None]) == [expected]


def test_ties_are_kept_and_the_empty_mask_is_worst():
    labels = np.arange(40) % 2
    X = np.column_stack([labels, 5 * labels, 1e-10 * labels])
    masks = np.array([[0, 0, 0], [0, 1, 0], [1, 1, 1], [1, 0, 0], [0, 0, 1], [0, 1, 0]], dtype=bool)
    fitness = Fitness(X, labels, np.arange(40))
    values = fitness(masks)
    assert values.tolist() == [-4, 119, 117, 119, 59, 119]  # the flat column always says class 0
    assert fitness.hits(values).tolist() == [0, 40, 40, 40, 20, 40]
    assert np.array_equal(fitness.best_masks(), masks[[1, 3]])


def test_compiled_lanes_match_their_python_bodies():
    def exercise(table, out):
        a, b = lanes.load(table, 0, 0), lanes.load(table, 1, 0)
        lanes.store(out, 0, 0, lanes.smaller(a, b) + lanes.repeat(3) * lanes.larger(a, b))
        lanes.store(out, 1, 0, lanes.dot_halves(lanes.join_halves(a, b), lanes.join_halves(b, b)))
        lanes.store(out, 2, 0, (a < b) & (a == a))
        lanes.transpose(table, 2, out, 3)

    table = np.random.default_rng(0).integers(-4096, 4096, size=(20, lanes.WIDTH), dtype=np.int32)
    expected, found = np.zeros_like(table), np.zeros_like(table)
    exercise(table, expected)
    kernel(exercise)(table, found)
    assert np.array_equal(found, expected)
    assert np.array_equal(found[1], table[0] * table[1] + table[1] ** 2)
