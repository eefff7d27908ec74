"""A genetic algorithm over masks. It maximises an objective that scores a whole generation."""

import numpy as np

from hepatex.core.arrays import Floats, Ints, Mask
from hepatex.search.objective import Found, Objective


def genetic_search(
    objective: Objective,
    bits: int,
    *,
    population: int,
    generations: int,
    crossover: float,
    mutation: float,
    random: np.random.Generator,
) -> Found:
    """Keep the better half, breed the rest from parents drawn by roulette, then mutate all."""
    masks = random.random((population, bits)) < 0.5
    best, record, history = masks[0], -np.inf, []
    for _ in range(generations):
        values = np.asarray(objective(masks), dtype=float)
        ranking = np.argsort(-values, kind="stable")
        if values[ranking[0]] > record:
            best, record = masks[ranking[0]], float(values[ranking[0]])
        history.append(record)

        kept = masks[ranking[: population // 2]]
        mothers, fathers = masks[spin_roulette(values, (population + 3) // 4, random)]
        children = cross_two_points(mothers, fathers, crossover, random)
        masks = np.concatenate([kept, children])[:population]
        masks ^= random.random(masks.shape) < mutation
    return Found(best, record, np.array(history))


def spin_roulette(values: Floats, couples: int, random: np.random.Generator) -> Ints:
    """(2, couples) parents, each drawn in proportion to its value. Values under 0 count as 0."""
    slots = values.clip(min=0)
    edges = np.cumsum(slots if slots.any() else np.ones(len(slots)))
    parents: Ints = np.searchsorted(edges, edges[-1] * random.random((2, couples)), side="right")
    return parents


def cross_two_points(
    mothers: Mask, fathers: Mask, rate: float, random: np.random.Generator
) -> Mask:
    """Two children a couple. A share `rate` of couples swap the bits between two cuts."""
    couples, bits = mothers.shape
    first_cut, second_cut = random.integers(bits + 1, size=(2, couples, 1))
    between = (np.arange(bits) < first_cut) != (np.arange(bits) < second_cut)
    swapped = between & (random.random((couples, 1)) < rate) & (mothers != fathers)
    return np.concatenate([mothers ^ swapped, fathers ^ swapped])
