import numpy as np
import pytest

from hepatex.search.ant_colony import ant_colony


def closeness_to(goal):
    return lambda tours: 1 - np.abs(tours - goal).mean(axis=1) / 9


@pytest.mark.parametrize("seed", range(5))
def test_it_finds_a_known_optimum_and_stops_there(seed):
    random = np.random.default_rng(seed)
    goal = random.integers(10, size=10)
    found = ant_colony(closeness_to(goal), 10, ants=20, cycles=500, random=random)
    np.testing.assert_array_equal(found.position, goal)
    assert found.history[-1] == found.value == 1 > found.history[-2]
    assert (np.diff(found.history) >= 0).all()


@pytest.mark.parametrize("seed", range(10))
def test_it_beats_random_digits_on_an_equal_budget(seed):
    random = np.random.default_rng(seed)
    closeness, tried = closeness_to(random.integers(10, size=10)), []

    def objective(tours):
        tried.extend(tours)
        return closeness(tours)

    found = ant_colony(objective, 10, ants=20, cycles=30, random=random)
    assert len(tried) <= 600
    assert found.value > closeness(random.integers(10, size=(600, 10))).max()


def test_a_flat_objective_uses_every_cycle():
    found = ant_colony(
        lambda tours: np.zeros(len(tours)), 4, ants=3, cycles=200, random=np.random.default_rng(0)
    )
    assert (found.value, len(found.history)) == (0, 200)
