"""An ant colony that spells out a number, one decimal digit at each step of its tour."""

import numpy as np

from hepatex.core.arrays import Floats, Ints
from hepatex.search.objective import Found, Objective

BASE = 10
GREED = 0.7  # the chance of taking the strongest digit: q0
EVAPORATION = 0.2
LOCAL_RATE = 0.1
REWARD = 10.0  # pheromone for a value of 1: Q
INITIAL_PHEROMONE = 1.0


def ant_colony(
    objective: Objective,
    digits: int,
    *,
    ants: int,
    cycles: int,
    target: float = 1.0,
    random: np.random.Generator,
) -> Found:
    """Maximise a value from 0 to 1 over (ants, digits) tours, stopping early at `target`."""
    pheromone = np.full((digits, BASE), INITIAL_PHEROMONE)
    steps = np.arange(digits)
    tours: Ints = random.integers(BASE, size=(ants, digits))
    best, record, history = tours[0], -np.inf, []
    for _ in range(cycles):
        values = np.asarray(objective(tours), dtype=float)
        if values.max() > record:
            best, record = tours[values.argmax()], float(values.max())
        history.append(record)
        if record >= target:
            break
        pheromone[steps, best] = (1 - EVAPORATION) * pheromone[steps, best] + REWARD * record
        tours = np.array([_tour(pheromone, *draws) for draws in random.random((ants, 2, digits))])
    return Found(best, record, np.array(history))


def _tour(pheromone: Floats, temptation: Floats, spin: Floats) -> Ints:
    """One ant's digits. Its passage draws their pheromone back towards the starting level."""
    wheel = pheromone.cumsum(axis=1)
    by_chance = (wheel >= spin[:, None] * wheel[:, -1:]).argmax(axis=1)
    tour: Ints = np.where(temptation < GREED, pheromone.argmax(axis=1), by_chance)
    taken = np.arange(len(tour)), tour
    pheromone[taken] += LOCAL_RATE * (INITIAL_PHEROMONE - pheromone[taken])
    return tour
