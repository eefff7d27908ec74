import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import hepatex

NAMES = [name for name in dir(hepatex) if name[0].isupper() and name != "InputError"]


@pytest.mark.parametrize("name", NAMES)
def test_every_estimator_takes_a_seed_and_asks_for_the_patients(name):
    required = [(2,)] if name == "GNDPCA" else []
    estimator = getattr(hepatex, name)(*required, random_state=3)
    assert clone(estimator).random_state == 3
    assert estimator.get_metadata_routing().consumes("fit", ["groups"]) == {"groups"}


@pytest.mark.parametrize("blank", [None, np.nan])
def test_a_missing_patient_id_is_named(blank):
    groups = pd.Series(["a", "b", "c", blank], dtype=object)
    with pytest.raises(hepatex.InputError, match="missing patient id"):
        hepatex.GeneticSelector().fit(np.eye(4), [0, 1, 0, 1], groups=groups)
