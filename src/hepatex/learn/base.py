"""What every estimator here has in common."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.core.errors import InputError
from hepatex.core.plain import Plain


class Estimator(Plain, BaseEstimator):
    """A scikit-learn estimator that a model file can hold, and that asks for the patients."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}


def training_table(estimator: Estimator, X: Any, y: Any) -> tuple[Floats, Array, Ints]:
    """The checked table, its classes, and each row's place among them."""
    X, y = validate_data(estimator, X, y, dtype=np.float64)
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    return X, classes, labels


def new_table(estimator: Estimator, X: Any) -> Floats:
    """A table for a fitted estimator, checked against the one that it was fitted to."""
    check_is_fitted(estimator)
    table: Floats = validate_data(estimator, X, dtype=np.float64, reset=False)
    return table


def require_two_classes(classes: Array) -> None:
    if len(classes) < 2:
        raise InputError("y has one class; expected two classes or more.")


def patient_codes(groups: Any, count: int) -> Ints:
    """Patients numbered from 0 in the order of their ids. With none, each row is its own."""
    if groups is None:
        return np.arange(count)
    groups = np.asarray(groups)
    if groups.shape != (count,):
        raise ValueError(f"groups has shape {groups.shape}; expected one patient a row, ({count},)")
    if (groups != groups).any() or (groups.dtype == object and None in groups):
        raise InputError("groups has a missing patient id; expected one for every row.")
    codes: Ints = np.unique(groups, return_inverse=True)[1]
    return codes


def as_decision(scores: Floats) -> Floats:
    """(cases, classes) scores in scikit-learn's form: of two classes, the second's lead."""
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


def draw_seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))
