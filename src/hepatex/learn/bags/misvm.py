"""mi-SVM and MI-SVM (Andrews, Tsochantaridis and Hofmann, NIPS 2002)."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.core.errors import unknown
from hepatex.learn.bags.classifier import BagClassifier
from hepatex.learn.bags.data import Bags, LabelledBags
from hepatex.learn.svm.machine import SVM


class MISVM(BagClassifier, stored_as="misvm"):
    """An SVM that works out which instances make a bag positive. A bag scores as its highest.

    Variant "mi" relabels all the instances of positive bags; "MI" picks one witness from each.
    With more than two classes, each in turn is positive against the rest.
    """

    def __init__(
        self,
        variant: Literal["mi", "MI"] = "MI",
        *,
        C: float = 10.0,
        gamma: float | str = "scale",
        rounds: int = 20,
        positive: Any = None,
        max_instances: int = 5000,
        random_state: Any = 0,
    ) -> None:
        self.variant = variant
        self.C = C
        self.gamma = gamma
        self.rounds = rounds
        self.positive = positive
        self.max_instances = max_instances
        self.random_state = random_state

    def _fit(self, bags: LabelledBags) -> None:
        self._check_counts(rounds=1, max_instances=1)
        variants = {"mi": self._relabel_instances, "MI": self._choose_witnesses}
        if self.variant not in variants:
            raise unknown("variant", self.variant, variants)
        bags = bags.sample_bags(self.max_instances, self.random_state)
        findings = [self.positive_index_] if len(self.classes_) == 2 else range(len(self.classes_))
        self.machines_ = [
            variants[self.variant](replace(bags, labels=(bags.labels == finding).astype(int)))
            for finding in findings
        ]

    def _scores(self, bags: Bags) -> Floats:
        margins = [machine.decision_function(bags.instances) for machine in self.machines_]
        scores = np.column_stack([values[bags.highest(values)] for values in margins])
        if len(self.classes_) == 2:
            scores = scores * np.where(np.arange(2) == self.positive_index_, 1, -1)
        return scores

    def _relabel_instances(self, bags: LabelledBags) -> SVM:
        labels = bags.inherited == 1
        for _ in range(self.rounds):
            machine = SVM(self.C, self.gamma).fit(bags.instances, labels)
            margins = machine.decision_function(bags.instances)
            previous, labels = labels, margins > 0
            labels[bags.highest(margins)] = True  # a positive bag keeps at least one
            labels &= bags.inherited == 1
            if np.array_equal(labels, previous):
                break
        return machine

    def _choose_witnesses(self, bags: LabelledBags) -> SVM:
        positives = bags.take(np.flatnonzero(bags.labels))
        negatives = bags.instances[bags.inherited == 0]
        labels = np.repeat([False, True], [len(negatives), len(positives)])
        witnesses = positives.mean(positives.instances)
        for _ in range(self.rounds):
            machine = SVM(self.C, self.gamma).fit(np.vstack([negatives, witnesses]), labels)
            margins = machine.decision_function(positives.instances)
            previous, witnesses = witnesses, positives.instances[positives.highest(margins)]
            if np.array_equal(witnesses, previous):
                break
        return machine
