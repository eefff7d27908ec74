import json

import numpy as np
from sklearn.utils.estimator_checks import parametrize_with_checks

from hepatex.core.plain import flatten, rebuild
from hepatex.learn.redundancy import PrunedLogistic, distinct_columns


@parametrize_with_checks([PrunedLogistic(random_state=0)])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


def table():
    a, b = np.random.default_rng(0).normal(size=(2, 80))
    return np.column_stack([np.ones(80), a, -np.exp(3 * a), b, a + b, 2 * b]), (a > 0).astype(int)


def test_constant_and_monotone_copies_go():
    values, _ = table()
    assert distinct_columns(values, 0.95).tolist() == [1, 3, 4]
    assert distinct_columns(values, 0.5).tolist() == [1, 3]
    assert distinct_columns(values, 1).tolist() == [1, 2, 3, 4, 5]


def test_covariates_stay_and_the_model_survives_saving():
    values, labels = table()
    fitted = PrunedLogistic(columns=[2, 3], covariates=1, random_state=0).fit(values, labels)
    assert fitted.kept_.tolist() == [2, 3, 5]
    arrays = []
    rebuilt = rebuild(json.loads(json.dumps(flatten(fitted, arrays))), arrays)
    assert np.array_equal(rebuilt.decision_function(values), fitted.decision_function(values))
