"""Feature selection by a genetic algorithm or a particle swarm, with a 9-NN fitness."""

import time
from abc import abstractmethod
from math import ceil
from numbers import Integral, Real
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
from sklearn.base import clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from hepatex.core.arrays import Mask
from hepatex.core.errors import InputError, unknown
from hepatex.learn.base import (
    Estimator,
    draw_seed,
    patient_codes,
    require_two_classes,
    training_table,
)
from hepatex.learn.fusion.fitness import Fitness
from hepatex.search.genetic import genetic_search
from hepatex.search.objective import Found
from hepatex.search.swarm import binary_swarm, particle_swarm

LeaveOut: TypeAlias = Literal["patient", "row"]
Equations: TypeAlias = Literal["standard", "paper"]


class Selector(SelectorMixin, Estimator):
    """Keeps the columns in `support_`, unscaled."""

    support_: Mask

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class SearchSelector(Selector):
    """Searches for the mask of highest `Fitness`.

    After `fit`, `support_` is the first best mask found and `tied_support_` is the union of all
    that equal it. `history_` is the best mask's accuracy after each round and `accuracy_` its last
    value. The search maximised these, so they overstate the accuracy on new patients.
    """

    leave_out: LeaveOut
    random_state: Any

    @abstractmethod
    def _search(self, fitness: Fitness, random: np.random.Generator) -> Found: ...

    @abstractmethod
    def shortened(self, share: float) -> Self:
        """An unfitted copy that stops after this share of the rounds."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        started = time.thread_time()
        fitness = self._fitness(X, y, groups)
        found = self._search(fitness, np.random.default_rng(draw_seed(self.random_state)))
        best = fitness.best_masks()
        if not best.any():  # a tiny search can draw nothing but the empty mask
            best = ~best
        self.support_, self.tied_support_ = best[0], best.any(axis=0)
        self.history_ = fitness.hits(found.history) / fitness.rows
        self.accuracy_ = float(self.history_[-1])
        self._seconds = time.thread_time() - started
        return self

    def search_seconds(self) -> float:
        """The processor time of `fit`. It is not saved, so that equal models give equal files."""
        return self._seconds

    def _fitness(self, X: Any, y: Any, groups: Any) -> Fitness:
        if self.leave_out not in get_args(LeaveOut):
            raise unknown("leave_out", str(self.leave_out), get_args(LeaveOut))
        X, classes, labels = training_table(self, X, y)
        require_two_classes(classes)
        patients = patient_codes(groups if self.leave_out == "patient" else None, len(labels))
        if not patients.any():
            raise InputError(
                "groups names one patient, so leaving a patient out leaves no neighbours. "
                "Give two patients or more, or set leave_out='row'."
            )
        return Fitness(X, labels, patients)


class GeneticSelector(SearchSelector, stored_as="genetic_selector"):
    """Roulette selection, the better half kept, two-point crossover, and bit mutation on all."""

    def __init__(
        self,
        population: int = 100,
        generations: int = 200,
        *,
        crossover: float = 0.8,
        mutation: float = 0.01,
        leave_out: LeaveOut = "patient",
        random_state: Any = None,
    ) -> None:
        self.population = population
        self.generations = generations
        self.crossover = crossover
        self.mutation = mutation
        self.leave_out = leave_out
        self.random_state = random_state

    def shortened(self, share: float) -> Self:
        short: Self = clone(self).set_params(generations=ceil(share * self.generations))
        return short

    def _search(self, fitness: Fitness, random: np.random.Generator) -> Found:
        return genetic_search(
            fitness,
            fitness.candidates,
            population=check_scalar(self.population, "population", Integral, min_val=2),
            generations=check_scalar(self.generations, "generations", Integral, min_val=1),
            crossover=check_scalar(self.crossover, "crossover", Real, min_val=0, max_val=1),
            mutation=check_scalar(self.mutation, "mutation", Real, min_val=0, max_val=1),
            random=random,
        )


class SwarmSelector(SearchSelector, stored_as="swarm_selector"):
    """Standard PSO 2007 with positions rounded to bits, or the paper's sigmoid equations."""

    def __init__(
        self,
        particles: int = 100,
        evaluations: int = 20_000,
        *,
        equations: Equations = "standard",
        leave_out: LeaveOut = "patient",
        random_state: Any = None,
    ) -> None:
        self.particles = particles
        self.evaluations = evaluations
        self.equations = equations
        self.leave_out = leave_out
        self.random_state = random_state

    def shortened(self, share: float) -> Self:
        rounds = ceil(share * self.evaluations / self.particles)
        evaluations = min(self.evaluations, rounds * self.particles)
        short: Self = clone(self).set_params(evaluations=evaluations)
        return short

    def _search(self, fitness: Fitness, random: np.random.Generator) -> Found:
        particles = check_scalar(self.particles, "particles", Integral, min_val=1)
        evaluations = check_scalar(self.evaluations, "evaluations", Integral, min_val=1)
        bits = fitness.candidates
        match self.equations:
            case "standard":
                return particle_swarm(
                    lambda positions: fitness(positions > 0),
                    np.zeros(bits),
                    np.ones(bits),
                    particles=particles,
                    evaluations=evaluations,
                    random=random,
                    whole=True,
                )
            case "paper":
                return binary_swarm(
                    fitness, bits, particles=particles, evaluations=evaluations, random=random
                )
        raise unknown("equations", str(self.equations), get_args(Equations))
