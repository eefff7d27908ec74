from functools import partial

import numpy as np
import pytest

from hepatex.search.genetic import cross_two_points, genetic_search, spin_roulette
from hepatex.search.swarm import binary_swarm, particle_swarm

BITS = 235
BUDGET = {"particles": 100, "evaluations": 20_000}
SEARCHES = {
    "genetic": partial(
        genetic_search, bits=BITS, population=100, generations=200, crossover=0.8, mutation=0.01
    ),
    "standard": partial(
        particle_swarm, lower=np.zeros(BITS), upper=np.ones(BITS), whole=True, **BUDGET
    ),
    "binary": partial(binary_swarm, bits=BITS, **BUDGET),
}


@pytest.mark.parametrize(("name", "allowed"), [("genetic", 40), ("standard", 6), ("binary", 0)])
def test_searches_close_in_on_a_hidden_mask(name, allowed):
    # The best of 20,000 random masks has about 87 bits wrong. The GA mutates even its best.
    target, seen = np.random.default_rng(1).random(BITS) < 0.3, []

    def matches(masks):
        seen.append((masks == target).sum(axis=1))
        return seen[-1]

    found = SEARCHES[name](matches, random=np.random.default_rng(0))
    assert np.shape(seen) == (200, 100)
    assert np.array_equal(found.history, np.maximum.accumulate(np.max(seen, axis=1)))
    assert found.value == found.history[-1] == np.sum(found.position == target)
    assert BITS - found.value <= allowed


def test_the_swarm_stays_in_its_box_and_its_budget():
    seen = []

    def closeness(positions):
        seen.extend(positions.tolist())
        return -np.square(positions - [1, 9]).sum(axis=1)

    found = particle_swarm(
        closeness, [-5, 0], [5, 2], particles=12, evaluations=605, random=np.random.default_rng(0)
    )
    assert found.position == pytest.approx([1, 2], abs=0.01)
    assert len(seen) == 605
    assert np.array_equal(np.clip(seen, [-5, 0], [5, 2]), seen)


@pytest.mark.parametrize("population", [2, 3, 5, 6, 7])
def test_the_population_keeps_its_size(population):
    sizes = []

    def flat(masks):
        sizes.append(len(masks))
        return np.zeros(len(masks))

    SEARCHES["genetic"](flat, population=population, generations=3, random=np.random.default_rng(0))
    assert sizes == [population] * 3


def test_roulette_draws_in_proportion():
    parents = spin_roulette(np.array([-2.0, 1, 0, 3]), 10_000, np.random.default_rng(0))
    assert np.bincount(parents.ravel()) / 20_000 == pytest.approx([0, 0.25, 0, 0.75], abs=0.01)


def test_crossover_swaps_one_run_of_bits():
    mothers = np.zeros((2000, 200), dtype=bool)
    children = cross_two_points(mothers, ~mothers, 0.8, np.random.default_rng(0))
    daughters, sons = np.split(children, 2)
    assert np.array_equal(daughters, ~sons)
    assert set(np.diff(daughters, prepend=False, append=False).sum(axis=1)) == {0, 2}
    assert daughters.any(axis=1).mean() == pytest.approx(0.8, abs=0.03)
