"""The instance-optimised multiple-instance SVM (Jiang, Zheng, Yi and Zhao, 2013)."""

from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Real
from typing import Any, Literal

import numpy as np

from hepatex.core.arrays import Floats, Ints
from hepatex.core.errors import InputError
from hepatex.core.plain import Plain
from hepatex.learn.bags.classifier import BagClassifier
from hepatex.learn.bags.data import Bags, LabelledBags
from hepatex.learn.bags.key_instances import Trainer, Tuning
from hepatex.learn.bags.share_rule import PUBLISHED_THRESHOLD, best_threshold, deciding_margins
from hepatex.learn.svm.machine import SVM


@dataclass(eq=False)
class PairModel(Plain, stored_as="iomil_pair"):
    """The paper's model for two classes, which are given as indices into `classes_`."""

    negative: int
    positive: int
    screening: Tuning  # of the SVMs that chose the key instances
    keys: Ints  # (key instances, 2): which training bag, and which instance in it
    machine: SVM
    threshold: float

    def scores(self, bags: Bags) -> Floats:
        margins = self.machine.decision_function(bags.instances)
        return deciding_margins(bags, margins, self.threshold)


class IOMIL(BagClassifier, stored_as="iomil"):
    """An SVM on key instances. A bag is negative when more than `threshold` of its instances are.

    There is one model in `pairs_` for each pair of classes, the finding's first, and the class
    whose worst result is best wins. Pairs without the finding always choose their own threshold.
    """

    own_decision = True

    def __init__(
        self,
        threshold: float | Literal["auto"] = PUBLISHED_THRESHOLD,
        *,
        positive: Any = None,
        particles: int = 10,
        evaluations: int = 100,
        max_instances: int = 4000,
        random_state: Any = None,
    ) -> None:
        self.threshold = threshold
        self.positive = positive
        self.particles = particles
        self.evaluations = evaluations
        self.max_instances = max_instances
        self.random_state = random_state

    def trainer(self) -> Trainer:
        return Trainer(
            particles=self.particles,
            evaluations=self.evaluations,
            max_instances=self.max_instances,
            random_state=self.random_state,
        )

    def _fit(self, bags: LabelledBags) -> None:
        self._check_counts(particles=1, evaluations=1, max_instances=1)
        share: Any = self.threshold
        if not (0 <= float(share) < 1 if isinstance(share, Real) else share == "auto"):
            raise InputError(f"threshold is {share!r}; expected 'auto', or from 0 to under 1.")
        finding = self.positive_index_
        others = [label for label in range(len(self.classes_)) if label != finding]
        self.pairs_ = [self._fit_pair(bags, other, finding, self.threshold) for other in others]
        self.pairs_ += [self._fit_pair(bags, *pair, "auto") for pair in combinations(others, 2)]

    def _fit_pair(
        self, bags: LabelledBags, negative: int, positive: int, threshold: float | Literal["auto"]
    ) -> PairModel:
        members, bags = pair_of(bags, negative, positive)
        trainer = self.trainer()
        screening = trainer.tune(bags, trainer.balanced(bags, np.arange(len(bags.instances))))
        keys = trainer.key_instances(bags, screening)
        final = trainer.tune(bags, keys)
        machine = trainer.fit(final, bags, keys)
        if threshold == "auto":
            threshold = best_threshold(bags, trainer.held_out_margins(bags, screening, final))
        owners = bags.owners[keys]
        places = np.column_stack([members[owners], keys - bags.starts[owners]]).astype(np.int32)
        return PairModel(negative, positive, screening, places, machine, float(threshold))

    def _scores(self, bags: Bags) -> Floats:
        worst = np.full((len(self.classes_), len(bags)), np.inf)
        for pair in self.pairs_:
            scores = pair.scores(bags)
            worst[pair.positive] = np.minimum(worst[pair.positive], scores)
            worst[pair.negative] = np.minimum(worst[pair.negative], -scores)
        return worst.T


def pair_of(bags: LabelledBags, negative: int, positive: int) -> tuple[Ints, LabelledBags]:
    """Which bags are of two classes, and those bags labelled 0 and 1."""
    members = np.flatnonzero(np.isin(bags.labels, [negative, positive]))
    pair = bags.take(members)
    return members, replace(pair, labels=(pair.labels == positive).astype(int))
