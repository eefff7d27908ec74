"""The ordinary SVM that multiple-instance methods are measured against."""

from typing import Any

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.learn.bags.classifier import BagClassifier
from hepatex.learn.bags.data import Bags, LabelledBags
from hepatex.learn.bags.key_instances import Trainer
from hepatex.learn.svm.machine import SVM


class BagMeanSVM(BagClassifier, stored_as="bag_mean_svm"):
    """One SVM, tuned by CPSO, on the mean of each bag's instances."""

    def __init__(self, *, positive: Any = None, random_state: Any = None) -> None:
        self.positive = positive
        self.random_state = random_state

    def _fit(self, bags: LabelledBags) -> None:
        ones = np.ones_like(bags.sizes)
        means = LabelledBags(bags.mean(bags.instances), ones, bags.labels, bags.patients)
        trainer, rows = Trainer(random_state=self.random_state), np.arange(len(means))
        self.machine_: SVM = trainer.fit(trainer.tune(means, rows), means, rows)

    def _scores(self, bags: Bags) -> Floats:
        scores = self.machine_.decision_function(bags.mean(bags.instances))
        return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
