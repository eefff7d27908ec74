"""How well the folds agree on which features to keep."""

import numpy as np

from hepatex.core.arrays import Mask


def selection_stability(selected: Mask) -> float:
    """Nogueira, Sechidis and Brown's index of (folds, features) choices.

    It is 1 when every fold chooses alike and about 0 when they choose at random.
    """
    share = selected.mean()
    if share in (0, 1):
        return 1.0
    return float(1 - np.var(selected, axis=0, ddof=1).mean() / (share * (1 - share)))
