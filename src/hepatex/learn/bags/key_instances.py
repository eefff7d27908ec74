"""The second instance optimisation: finding the instances that bear out their bag's label."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from hepatex.core.arrays import Floats, Ints, Mask
from hepatex.learn.bags.data import LabelledBags
from hepatex.learn.folds import inner_splits
from hepatex.learn.svm.cpso import tune_svm
from hepatex.learn.svm.machine import SVM
from hepatex.learn.svm.objective import SvmObjective

FOLDS = 3
TUNING_INSTANCES = 1000

Tuning: TypeAlias = tuple[float, float]  # C and gamma


def choose_keys(bags: LabelledBags, correct: Mask) -> Ints:
    """The rows of correct instances, in bags at or above their class's median share of them.

    A class with no correct instance keeps them all, since there is nothing to choose by.
    """
    shares = bags.mean(correct)
    keep = np.zeros(len(correct), dtype=bool)
    for label in np.unique(bags.labels):
        members = bags.labels == label
        excellent = members & (shares >= np.median(shares[members]))
        keys = excellent[bags.owners] & correct
        keep |= keys if keys.any() else members[bags.owners]
    return np.flatnonzero(keep)


@dataclass(frozen=True, kw_only=True)
class Trainer:
    """Tunes and fits SVMs on chosen rows of instances, which inherit their bags' labels."""

    particles: int = 10
    evaluations: int = 100
    max_instances: int = 4000
    random_state: Any = None

    def objective(self, bags: LabelledBags, rows: Ints) -> SvmObjective:
        return SvmObjective(
            bags.instances[rows],
            bags.inherited[rows],
            bags.patients[bags.owners[rows]],
            folds=FOLDS,
            max_rows=TUNING_INSTANCES,
            random_state=self.random_state,
        )

    def tune(self, bags: LabelledBags, rows: Ints) -> Tuning:
        return tune_svm(
            self.objective(bags, rows),
            particles=self.particles,
            evaluations=self.evaluations,
            random_state=self.random_state,
        )

    def fit(self, tuning: Tuning, bags: LabelledBags, rows: Ints) -> SVM:
        rows = bags.sample_instances(rows, self.max_instances, self.random_state)
        return SVM(*tuning).fit(bags.instances[rows], bags.inherited[rows])

    def balanced(self, bags: LabelledBags, rows: Ints) -> Ints:
        """Equally many rows of each class, for the SVMs that judge instances.

        Inherited labels are noisy, so an SVM would gain most by always naming the larger class.
        """
        classes = [rows[bags.inherited[rows] == label] for label in np.unique(bags.labels)]
        size = min(map(len, classes))
        draws = [bags.sample_instances(members, size, self.random_state) for members in classes]
        return np.sort(np.concatenate(draws))

    def key_instances(self, bags: LabelledBags, screening: Tuning) -> Ints:
        """Instances are judged with their patient held out; those that cannot be are trusted."""
        correct = np.ones(len(bags.instances), dtype=bool)
        for training, held_out in self._splits(bags):
            machine = self.fit(screening, bags, self.balanced(bags, bags.rows_of(training)))
            rows = bags.rows_of(held_out)
            correct[rows] = machine.predict(bags.instances[rows]) == bags.inherited[rows]
        return choose_keys(bags, correct)

    def held_out_margins(self, bags: LabelledBags, screening: Tuning, final: Tuning) -> Floats:
        """Each instance's margin, with its patient kept out of choosing the keys as well.

        NaN where the patient cannot be held out.
        """
        margins = np.full(len(bags.instances), np.nan)
        for training, held_out in self._splits(bags):
            others, rows = bags.take(training), bags.rows_of(held_out)
            machine = self.fit(final, others, self.key_instances(others, screening))
            margins[rows] = machine.decision_function(bags.instances[rows])
        return margins

    def _splits(self, bags: LabelledBags) -> list[tuple[Ints, Ints]]:
        return inner_splits(bags.labels, bags.patients, FOLDS, self.random_state)
