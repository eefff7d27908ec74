"""A graph of pairwise SVMs, each with its own C and gamma found by an ant colony."""

from itertools import combinations
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state, check_scalar

from hepatex.core.arrays import Floats, Ints
from hepatex.learn.base import (
    Estimator,
    draw_seed,
    new_table,
    patient_codes,
    require_two_classes,
    training_table,
)
from hepatex.learn.svm.dag import DagRule
from hepatex.learn.svm.machine import SVM
from hepatex.learn.svm.objective import SvmObjective
from hepatex.search.ant_colony import ant_colony

DIGITS = 10


def decode(tours: Ints) -> Floats:
    """Ten digits as C = ddd.dd and gamma = d.dddd. Five zeros count as 00001."""
    numbers = tours.reshape(*tours.shape[:-1], 2, 5) @ 10 ** np.arange(4, -1, -1)
    settings: Floats = numbers.clip(1) / (100, 10_000)
    return settings


class AntColonySVM(DagRule, ClassifierMixin, Estimator, stored_as="ant_colony_svm"):
    """Each pair's colony maximises accuracy over `folds` inner folds of whole patients.

    Features are used as given, and gamma runs from 0.0001 to 10: scale them to a total variance
    near 1. `machines_` holds each pair's SVM, and `histories_` its best accuracy after each cycle.
    A pair with too few patients to hold any out stays untuned, with an empty history.
    """

    def __init__(
        self,
        ants: int = 20,
        cycles: int = 30,
        target: float = 1.0,
        folds: int = 3,
        random_state: Any = None,
    ) -> None:
        self.ants = ants
        self.cycles = cycles
        self.target = target
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        for name, least in ("ants", 1), ("cycles", 1), ("folds", 2):
            check_scalar(getattr(self, name), name, Integral, min_val=least)
        check_scalar(self.target, "target", Real, min_val=0, max_val=1)
        X, classes, labels = training_table(self, X, y)
        require_two_classes(classes)
        self.classes_ = np.array(classes.tolist())  # text from pandas comes as objects
        patients = patient_codes(groups, len(labels))
        random = check_random_state(self.random_state)
        self.machines_, self.histories_ = [], []
        for pair in combinations(range(len(classes)), 2):
            rows = np.isin(labels, pair)
            machine, history = self._tune(X[rows], labels[rows], patients[rows], random)
            self.machines_.append(machine.fit(X[rows], labels[rows]))
            self.histories_.append(history)
        return self

    def margins(self, X: Any) -> Floats:
        """(rows, pairs), in the order (0, 1), (0, 2) .. (1, 2) ..; above 0 means the second."""
        X = new_table(self, X)
        return np.hstack([machine.margins(X) for machine in self.machines_])

    def _tune(
        self, X: Floats, labels: Ints, patients: Ints, random: np.random.RandomState
    ) -> tuple[SVM, Floats]:
        seed = draw_seed(random)
        accuracy = SvmObjective(X, labels, patients, folds=self.folds, random_state=seed)
        if not accuracy.splits:
            return SVM(), np.empty(0)
        found = ant_colony(
            lambda tours: accuracy(decode(tours)),
            DIGITS,
            ants=self.ants,
            cycles=self.cycles,
            target=self.target,
            random=np.random.default_rng(seed),
        )
        return SVM(*decode(found.position).tolist()), found.history
