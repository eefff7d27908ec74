"""What every estimator here has in common."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from hepatex.core.arrays import Ints
from hepatex.core.plain import Plain


class Estimator(Plain, BaseEstimator):
    """A scikit-learn estimator that a model file can hold, and that asks for the patients."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}


def patient_codes(groups: Any, count: int) -> Ints:
    """Patients numbered from 0 in the order of their ids. With none, each row is its own."""
    if groups is None:
        return np.arange(count)
    groups = np.asarray(groups)
    if groups.shape != (count,):
        raise ValueError(f"groups has shape {groups.shape}; expected one patient a row, ({count},)")
    codes: Ints = np.unique(groups, return_inverse=True)[1]
    return codes
