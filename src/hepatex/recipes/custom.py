"""A recipe made of a user's own function and any scikit-learn classifier."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.metaestimators import available_if

from hepatex.core.arrays import Array, Ints
from hepatex.core.description import Description, NoSettings, Vector
from hepatex.core.errors import InputError
from hepatex.core.image import Region
from hepatex.core.recipe import Classifier, Recipe, Task


def custom_recipe(
    describe: Callable[[Region], Any], estimator: Classifier, *, name: str = "custom"
) -> Recipe[NoSettings]:
    """A recipe for `hepatex.run`. Its study caches nothing and saves no model file.

    `describe` takes a region, which has `pixels`, `mask` and `spacing`, and returns numbers: a
    sequence, a mapping by name, or a DataFrame of one row.
    """
    return CustomRecipe(describe, estimator, name)


class CustomRecipe(Recipe[NoSettings]):
    summary = "The user's own features and classifier"
    built_in = False

    def __init__(
        self, function: Callable[[Region], Any], classifier: Classifier, name: str
    ) -> None:
        super().__init__()
        self.function, self.classifier = function, classifier
        vars(self)["name"] = name

    def describe(self, region: Region) -> Description:
        found = self.function(region)
        values = list(found.values()) if isinstance(found, Mapping) else found
        try:
            values = np.asarray(values, dtype=float).ravel()
        except (TypeError, ValueError):
            raise InputError(
                f"the describe function gave {found!r:.80}; expected numbers"
            ) from None
        names = list(found.keys()) if hasattr(found, "keys") else []
        if len(names) != len(values):
            names = [f"feature_{index}" for index in range(len(values))]
        return Vector(tuple(map(str, names)), values)

    def estimator(self, task: Task, seed: int) -> Classifier:
        classifier = clone(self.classifier)
        for key, value in classifier.get_params().items():
            name = key.rpartition("__")[2]
            if name == "random_state" and value is None:
                classifier.set_params(**{key: seed})
            elif name == "decision_function_shape":  # a score for each class, not for each pair
                classifier.set_params(**{key: "ovr"})
        return Routed(classifier)

    def method(self, task: Task) -> str:
        return (
            f"Each case was described by {len(task.features)} features from the authors' own "
            f"function and classified by {' '.join(repr(self.classifier).split())}."
        )


class Routed(BaseEstimator):
    """Hands the patients to those parts of a classifier that ask for them."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier

    def fit(self, X: Array, y: Ints, groups: Ints) -> Self:
        wanted = self._wants_groups()
        with config_context(enable_metadata_routing=wanted):
            self.classifier.fit(X, y, **({"groups": groups} if wanted else {}))
        if not any(
            hasattr(self.classifier, name) for name in ("decision_function", "predict_proba")
        ):
            raise InputError(
                f"{type(self.classifier).__name__} has neither decision_function nor "
                "predict_proba, so it cannot rank cases. Use a classifier that has one."
            )
        return self

    @available_if(lambda self: hasattr(self.classifier, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Array) -> Any:
        return self.classifier.decision_function(X)

    def predict_proba(self, X: Array) -> Any:
        return self.classifier.predict_proba(X)

    def _wants_groups(self) -> bool:
        with config_context(enable_metadata_routing=True):
            try:
                return bool(get_routing_for_object(self.classifier).consumes("fit", ["groups"]))
            except NotImplementedError:  # some ensembles route nothing
                return False
