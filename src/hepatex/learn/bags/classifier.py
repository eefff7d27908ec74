"""What the multiple-instance classifiers have in common."""

from abc import abstractmethod
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from hepatex.core.arrays import Array, Floats
from hepatex.core.classes import find_positive
from hepatex.core.errors import InputError
from hepatex.learn.bags.data import Bags, LabelledBags, check_bags
from hepatex.learn.base import Estimator, as_decision, patient_codes
from hepatex.learn.scaling import RangeScaler


class BagClassifier(ClassifierMixin, Estimator):
    """Classifies lists of (instances, features) arrays.

    `positive` is the finding: the class that a single instance can give to its bag. By default it
    is the one that names such as "cancer" or "normal" point to, or else the last. It loses ties.
    """

    positive: Any
    scale = True  # features to [0, 1], by the training instances

    @abstractmethod
    def _fit(self, bags: LabelledBags) -> None: ...

    @abstractmethod
    def _scores(self, bags: Bags) -> Floats:
        """(bags, classes); the highest wins."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        bags, y = check_bags(X), column_or_1d(y)
        if len(y) != len(bags):
            raise InputError(f"There are {len(y)} labels for {len(bags)} bags; expected one a bag.")
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise InputError(f"Every bag is labelled {y[0]}; expected two classes or more.")
        self.positive_index_ = self._find_positive()
        self.n_features_in_ = bags.instances.shape[1]
        self.scaler_ = RangeScaler().fit(bags.instances) if self.scale else None
        self._fit(self.labelled(X, y, groups))
        return self

    def labelled(self, X: Any, y: Any, groups: Any = None) -> LabelledBags:
        """Bags as `fit` sees them: scaled, with labels and patients as numbers from 0."""
        bags = self.scaled(X)
        labels = np.searchsorted(self.classes_, column_or_1d(y))
        return LabelledBags(bags.instances, bags.sizes, labels, patient_codes(groups, len(bags)))

    def scaled(self, X: Any) -> Bags:
        check_is_fitted(self)
        bags = check_bags(X, self.n_features_in_)
        if self.scaler_ is None:
            return bags
        return replace(bags, instances=self.scaler_.transform(bags.instances))

    def decision_function(self, X: Any) -> Floats:
        """(bags, classes); or for two classes one score, above 0 for `classes_[1]`."""
        return self._decision(self._scores(self.scaled(X)))

    def predict_proba(self, X: Any) -> Floats:
        """Uncalibrated probabilities, in the same order as the scores."""
        return self._probabilities(self._scores(self.scaled(X)))

    def predict(self, X: Any) -> Array:
        scores = self._scores(self.scaled(X))
        finding_last = np.argsort(
            np.arange(len(self.classes_)) == self.positive_index_, stable=True
        )
        predicted: Array = self.classes_[finding_last[scores[:, finding_last].argmax(axis=1)]]
        return predicted

    def _decision(self, scores: Floats) -> Floats:
        return as_decision(scores) / 2 if len(self.classes_) == 2 else scores

    def _probabilities(self, scores: Floats) -> Floats:
        probabilities: Floats = softmax(scores, axis=1)
        return probabilities

    def _find_positive(self) -> int:
        classes: list[Any] = self.classes_.tolist()
        if self.positive is None:
            named = find_positive(classes, None) if isinstance(classes[0], str) else None
            return len(classes) - 1 if named is None else named
        if self.positive not in classes:
            raise InputError(f"positive is {self.positive!r}; expected one of {classes}.")
        return classes.index(self.positive)

    def _check_counts(self, **least: int) -> None:
        for name, lowest in least.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or int(value) < lowest:
                raise InputError(f"{name} is {value!r}; expected a whole number from {lowest} up.")


class BagVoter(BagClassifier):
    """Its scores are shares of votes, which serve as probabilities too."""

    def _probabilities(self, scores: Floats) -> Floats:
        return scores
