"""The statistical fractal model: tensor cores, a grey and a fractal group, and a classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.validation import has_fit_parameter

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.core.recipe import Classifier
from hepatex.learn.base import Estimator, patient_codes
from hepatex.learn.calibration import class_scores, scores_by_inner_folds
from hepatex.learn.fractal.gndpca import GNDPCA
from hepatex.learn.fractal.kernel_pca import KernelPCA
from hepatex.learn.fractal.tensors import Part

GREY, FRACTAL = slice(0, 1), slice(1, None)  # channels
LEAST_SPREAD = 1e-4  # of a group; below this it is rounding, which scaling would magnify


class FractalModel(ClassifierMixin, Estimator, stored_as="fractal_model"):
    """Classifies tensors whose first mode holds the channels, grey first.

    `ranks` are those of the other modes. `weights` are the grey and the fractal group's; with a
    fractal weight of 0, only the grey channel is ever read.
    """

    own_decision = True

    def __init__(
        self,
        classifier: Classifier,
        ranks: tuple[int, ...],
        *,
        sweeps: int = 2,
        weights: tuple[float, float] = (0.4, 0.6),
        kernel_components: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.classifier = classifier
        self.ranks = ranks
        self.sweeps = sweeps
        self.weights = weights
        self.kernel_components = kernel_components
        self.random_state = random_state

    def fit(self, X: Any, y: Ints, groups: Any = None) -> Self:
        reduction = GNDPCA((None, *self.ranks), self.sweeps).fit(self._channels(X))
        cores = reduction.cores(self._channels(X))
        return self._fit_cores(reduction, cores, np.asarray(y), patient_codes(groups, len(y)))

    def refitted(self, **changes: Any) -> "FractalModel":
        """Another classifier or other weights, on the same bases and training cores."""
        sibling: FractalModel = clone(self).set_params(**changes)
        return sibling._fit_cores(self.reduction_, *self._training)

    def features(self, X: Any) -> Floats:
        """What the classifier sees."""
        return self._weighted(self.reduction_.cores(self._channels(X)))

    def predict(self, X: Any) -> Array:
        return np.asarray(self.classifier_.predict(self.features(X)))

    def decision_function(self, X: Any) -> Floats:
        """(cases, classes)."""
        return class_scores(self.classifier_, self.features(X))

    @property
    def out_of_fold_scores_(self) -> Floats:
        """Scores from classifiers tuned and fitted without the row's patient. Never saved.

        The bases and scales use no labels, so the inner folds share them.
        """
        cores, y, patients = self._training
        features = self._weighted(cores)

        def score(training: Ints, held_out: Ints) -> Floats:
            inner = self._fit_classifier(features[training], y[training], patients[training])
            return class_scores(inner, features[held_out])

        return scores_by_inner_folds(score, y, patients, (len(self.classes_),), self.random_state)

    def _channels(self, X: Any) -> Any:
        return X if self.weights[1] else Part(X, GREY)

    def _fit_cores(self, reduction: GNDPCA, cores: Floats, y: Ints, patients: Ints) -> Self:
        self.reduction_, self._training = reduction, (cores, y, patients)
        self.classes_ = np.unique(y)
        self.kernels_: list[KernelPCA] = []
        if self.kernel_components is not None:
            self.kernels_ = [KernelPCA(self.kernel_components).fit(g) for g in self._groups(cores)]
        spreads = [float(np.sqrt(group.var(axis=0).sum())) for group in self._groups(cores)]
        self.factors_ = [
            weight / spread if spread > LEAST_SPREAD else 0.0
            for weight, spread in zip(self.weights, spreads, strict=False)
        ]
        self.classifier_ = self._fit_classifier(self._weighted(cores), y, patients)
        return self

    def _fit_classifier(self, features: Floats, y: Ints, patients: Ints) -> Classifier:
        extras = {"groups": patients} if has_fit_parameter(self.classifier, "groups") else {}
        return clone(self.classifier).fit(features, y, **extras)

    def _groups(self, cores: Floats) -> list[Floats]:
        parts = [GREY, FRACTAL] if self.weights[1] else [GREY]
        groups = [cores[:, part].reshape(len(cores), -1).astype(float) for part in parts]
        if not self.kernels_:
            return groups
        return [pca.transform(group) for pca, group in zip(self.kernels_, groups, strict=True)]

    def _weighted(self, cores: Floats) -> Floats:
        groups = zip(self.factors_, self._groups(cores), strict=True)
        return np.hstack([factor * group for factor, group in groups])
