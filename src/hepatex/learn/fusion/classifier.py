"""From fused features to a diagnosis: scale the chosen columns, then one of four classifiers."""

from collections.abc import Callable
from typing import Any, Self, TypeAlias

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.metaestimators import available_if

from hepatex.core.arrays import Floats, Ints
from hepatex.learn.base import Estimator, patient_codes
from hepatex.learn.calibration import INNER_FOLDS, scores_by_inner_folds
from hepatex.learn.folds import inner_splits
from hepatex.learn.fusion.hierarchy import HierarchicalFusion
from hepatex.learn.neighbours import KNN, DistanceClassifier, FuzzyKNN
from hepatex.learn.pnn import PNN
from hepatex.learn.scaling import RangeScaler
from hepatex.learn.svm.cpso import tune_svm
from hepatex.learn.svm.machine import SVM
from hepatex.learn.svm.objective import SvmObjective

FinalClassifier: TypeAlias = DistanceClassifier | SVM

# The share of the search's rounds that each inner fold gets when scores are calibrated.
CALIBRATION_BUDGET = 0.1
GRIDS: dict[type[DistanceClassifier], dict[str, list[float]]] = {
    KNN: {"k": [9, 1, 3, 5, 15, 25, 41]},
    FuzzyKNN: {"k": [9, 5, 15, 25], "m": [3.2, 1.25, 1.5, 2.0]},
    PNN: {"sigma": [0.05, 0.025, 0.1, 0.15, 0.2, 0.3, 0.5, 0.8]},
}


def _classifier_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(self.classifier, method)


class SubsetClassifier(ClassifierMixin, Estimator, stored_as="subset_classifier"):
    """`classifier` on some columns scaled to [0, 1]. `tune` picks its values by patient folds."""

    def __init__(
        self,
        columns: Ints,
        classifier: FinalClassifier,
        *,
        tune: bool = False,
        random_state: Any = None,
    ) -> None:
        self.columns = columns
        self.classifier = classifier
        self.tune = tune
        self.random_state = random_state

    def fit(self, X: Floats, y: Ints, groups: Any = None) -> Self:
        self.scaler_ = RangeScaler().fit(X[:, self.columns])
        scaled = self._scale(X)
        values = self._tuned_values(scaled, y, groups) if self.tune else {}
        self.classifier_ = clone(self.classifier).set_params(**values).fit(scaled, y)
        self.classes_ = self.classifier_.classes_
        return self

    def predict(self, X: Floats) -> Any:
        return self.classifier_.predict(self._scale(X))

    def class_scores(self, X: Floats) -> Any:
        """The SVM's decision function, or another classifier's probabilities."""
        if isinstance(self.classifier_, SVM):
            return self.classifier_.decision_function(self._scale(X))
        return self.classifier_.predict_proba(self._scale(X))

    predict_proba = available_if(_classifier_has("predict_proba"))(class_scores)
    decision_function = available_if(_classifier_has("decision_function"))(class_scores)

    def _scale(self, X: Floats) -> Floats:
        return np.asarray(self.scaler_.transform(X[:, self.columns]))

    def _tuned_values(self, scaled: Floats, y: Ints, groups: Any) -> dict[str, float]:
        splits = inner_splits(y, groups, INNER_FOLDS, self.random_state)
        if not splits:
            return {}
        if isinstance(self.classifier, SVM):
            objective = SvmObjective(scaled, y, groups, random_state=self.random_state)
            C, gamma = tune_svm(objective, random_state=self.random_state)
            return {"C": C, "gamma": gamma}
        search = GridSearchCV(self.classifier, GRIDS[type(self.classifier)], cv=splits, refit=False)
        return dict(search.fit(scaled, y).best_params_)


class FusionClassifier(ClassifierMixin, Estimator, stored_as="fusion_classifier"):
    """Hierarchical fusion, then a `SubsetClassifier` on the features that it chose."""

    def __init__(
        self,
        fusion: HierarchicalFusion,
        classifier: FinalClassifier,
        *,
        tune: bool = False,
        random_state: Any = None,
    ) -> None:
        self.fusion = fusion
        self.classifier = classifier
        self.tune = tune
        self.random_state = random_state

    def fit(self, X: Floats, y: Ints, groups: Any = None) -> Self:
        self.fusion_, self.subset_ = self._select_and_fit(self.fusion, X, y, groups)
        self.classes_ = self.subset_.classes_
        self._out_of_fold_scores = self.score_out_of_fold(X, y, groups, CALIBRATION_BUDGET)
        return self

    @property
    def out_of_fold_scores_(self) -> Floats:
        """Each training row's score from a short search that never saw its patient. Never saved.

        Votes on the features already chosen would be cheaper, but the search maximised those.
        """
        return self._out_of_fold_scores

    def predict(self, X: Floats) -> Any:
        return self.subset_.predict(X)

    def class_scores(self, X: Floats) -> Any:
        return self.subset_.class_scores(X)

    predict_proba = available_if(_classifier_has("predict_proba"))(class_scores)
    decision_function = available_if(_classifier_has("decision_function"))(class_scores)

    def score_out_of_fold(self, X: Floats, y: Ints, groups: Any, budget: float) -> Floats:
        """Scores by inner patient folds, each searched afresh with this share of the rounds."""
        short = clone(self.fusion).set_params(
            selector=self.fusion_.final_selector_.shortened(budget)
        )
        patients = patient_codes(groups, len(y))

        def score(train: Ints, held_out: Ints) -> Any:
            if np.ptp(patients[train]) == 0:  # a search needs two patients
                return np.nan
            _, subset = self._select_and_fit(short, X[train], y[train], patients[train])
            return subset.class_scores(X[held_out])

        row_shape = self.class_scores(X[:1]).shape[1:]
        return scores_by_inner_folds(score, y, patients, row_shape, self.random_state)

    def _select_and_fit(
        self, fusion: HierarchicalFusion, X: Floats, y: Ints, groups: Any
    ) -> tuple[HierarchicalFusion, SubsetClassifier]:
        fusion = clone(fusion).fit(X, y, groups)
        columns = np.flatnonzero(fusion.support_)
        subset = SubsetClassifier(
            columns, self.classifier, tune=self.tune, random_state=self.random_state
        )
        return fusion, subset.fit(X, y, groups)
