"""Particle swarms. They maximise an objective that scores a whole swarm in one call."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from hepatex.core.arrays import Array, Ints
from hepatex.search.objective import Found, Objective

INERTIA = 1 / (2 * np.log(2))
ATTRACTION = 0.5 + np.log(2)
INFORMANTS = 3

BINARY_ATTRACTION = 2.0
BINARY_SPEED_LIMIT = 4.0


class _Memory:
    """The best place that each particle has been."""

    def __init__(self, objective: Objective, positions: Array) -> None:
        self.objective = objective
        self.positions = positions.copy()
        self.values = np.full(len(positions), -np.inf)
        self.history: list[float] = []

    def visit(self, positions: Array) -> bool:
        """Score the first particles at these positions. True if the swarm's best improved."""
        record = self.values.max()
        values = np.asarray(self.objective(positions), dtype=float)
        better = np.flatnonzero(values > self.values[: len(values)])
        self.positions[better] = positions[better]
        self.values[better] = values[better]
        self.history.append(self.values.max())
        return bool(self.history[-1] > record)

    def best(self) -> Found:
        leader = self.values.argmax()
        return Found(self.positions[leader], float(self.values[leader]), np.array(self.history))


def particle_swarm(
    objective: Objective,
    lower: ArrayLike,
    upper: ArrayLike,
    *,
    particles: int,
    evaluations: int,
    random: np.random.Generator,
    whole: bool = False,
) -> Found:
    """Standard PSO 2007 in the box from `lower` to `upper`, with all particles moving at once.

    With `whole`, each move ends at the nearest whole numbers, so a box of 0 to 1 holds masks.
    """
    settle = np.rint if whole else np.asarray
    lower, upper = np.asarray(lower, dtype=float), np.asarray(upper, dtype=float)
    shape = particles, len(lower)
    positions = settle(random.uniform(lower, upper, shape))
    velocities = (random.uniform(lower, upper, shape) - positions) / 2
    memory = _Memory(objective, positions)
    informs = _draw_informants(particles, random)
    for count in _batch_sizes(evaluations, particles):
        if not memory.visit(positions[:count]):
            informs = _draw_informants(particles, random)
        guides = np.where(informs, memory.values[:, None], -np.inf).argmax(axis=0)
        own_pull, guide_pull = ATTRACTION * random.random((2, *shape))
        guide_pull[guides == np.arange(particles)] = 0  # its own best pulls only once
        velocities *= INERTIA
        velocities += own_pull * (memory.positions - positions)
        velocities += guide_pull * (memory.positions[guides] - positions)
        free = settle(positions + velocities)
        positions = free.clip(lower, upper)
        velocities *= positions == free  # a wall stops a particle
    return memory.best()


def binary_swarm(
    objective: Objective,
    bits: int,
    *,
    particles: int,
    evaluations: int,
    random: np.random.Generator,
) -> Found:
    """Kennedy and Eberhart's swarm of masks: a velocity is the log-odds that its bit is set."""
    shape = particles, bits
    masks = random.random(shape) < 0.5
    velocities = np.zeros(shape)
    memory = _Memory(objective, masks)
    for count in _batch_sizes(evaluations, particles):
        memory.visit(masks[:count])
        here = masks.astype(np.int8)
        own_pull, leader_pull = BINARY_ATTRACTION * random.random((2, *shape))
        velocities += own_pull * (memory.positions - here)
        velocities += leader_pull * (memory.best().position - here)
        velocities = velocities.clip(-BINARY_SPEED_LIMIT, BINARY_SPEED_LIMIT)
        masks = random.random(shape) < 1 / (1 + np.exp(-velocities))
    return memory.best()


def _batch_sizes(evaluations: int, particles: int) -> Iterator[int]:
    return (min(particles, left) for left in range(evaluations, 0, -particles))


def _draw_informants(particles: int, random: np.random.Generator) -> Array:
    """Entry (a, b) says that a tells b of its best place. Each also tells itself."""
    informs = np.eye(particles, dtype=bool)
    listeners: Ints = random.integers(particles, size=(particles, INFORMANTS))
    np.put_along_axis(informs, listeners, True, axis=1)
    return informs
