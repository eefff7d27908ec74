import json

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from hepatex.core.plain import flatten, rebuild
from hepatex.learn.linear import Logistic


def table(rows, columns, classes=2, seed=0):
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    values = random.uniform(-2, 2, (rows, columns))
    values[:, :2] += labels[:, None]
    return values, labels


@parametrize_with_checks([Logistic(), Logistic("auto", random_state=0)])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", [(120, 5), (60, 200)])
@pytest.mark.parametrize("classes", [2, 3])
def test_matches_scikit_learn(shape, classes):
    values, labels = table(*shape, classes)
    oracle = LogisticRegression(C=0.25, tol=1e-10, max_iter=5000).fit(scale(values), labels)
    ours = Logistic(4.0).fit(values * 1000 + 7, labels)
    assert ours.predict_proba(values * 1000 + 7) == pytest.approx(
        oracle.predict_proba(scale(values)), abs=1e-3
    )


def test_one_wild_value_does_not_silence_its_column():
    values, labels = table(200, 1)
    spoiled = values.copy()
    spoiled[0] = 1e9
    clean, robust = (Logistic().fit(each, labels) for each in (values, spoiled))
    assert robust.predict_proba(values) == pytest.approx(clean.predict_proba(values), abs=0.06)


def test_constant_columns_leave_the_prevalence():
    labels = np.array([0] * 15 + [1] * 5)
    fitted = Logistic("auto", 0).fit(np.full((20, 3), 0.1), labels)
    assert fitted.predict_proba([[9.0, 9, 9]])[0] == pytest.approx([0.75, 0.25], abs=1e-4)
    assert np.ptp(fitted.out_of_fold_scores_) < 1e-4


def test_tuning_holds_out_whole_patients():
    random = np.random.default_rng(1)
    patients = np.repeat(np.arange(60), 5)
    values = random.normal(size=(60, 80))[patients] + random.normal(0, 0.1, (300, 80))
    labels = patients % 2
    by_row = Logistic("auto", 0).fit(values, labels)
    by_patient = Logistic("auto", 0).fit(values, labels, groups=patients)
    assert roc_auc_score(labels, by_row.out_of_fold_scores_) > 0.95
    assert roc_auc_score(labels, by_patient.out_of_fold_scores_) < 0.7
    assert by_patient.strength_ > 100 * by_row.strength_


def test_out_of_fold_scores_need_tuning_and_enough_patients():
    values, labels = table(20, 3)
    assert not hasattr(Logistic().fit(values, labels), "out_of_fold_scores_")
    assert not hasattr(Logistic("auto").fit(values, labels, groups=labels), "out_of_fold_scores_")


def test_survives_saving_without_its_training_scores():
    values, labels = table(60, 4, classes=3)
    fitted = Logistic("auto", 0).fit(values, labels)
    arrays = []
    rebuilt = rebuild(json.loads(json.dumps(flatten(fitted, arrays))), arrays)
    assert np.array_equal(rebuilt.decision_function(values), fitted.decision_function(values))
    assert all(len(array) != len(values) for array in arrays)


def test_out_of_fold_scores_are_on_the_final_scale():
    random = np.random.default_rng(0)
    labels = np.arange(4400) % 2
    values = random.normal(size=(4400, 600)) + 0.06 * labels[:, None]
    fitted = Logistic("auto", 0).fit(values[:400], labels[:400])
    ratio = fitted.out_of_fold_scores_.std() / fitted.decision_function(values[400:]).std()
    assert 0.93 < ratio < 1.15


def test_a_covariate_is_not_drowned_by_many_features():
    random = np.random.default_rng(0)
    labels = np.arange(1100) % 2
    values = random.normal(size=(1100, 400))
    values[:, -1] += 2 * labels
    plain, told = (
        Logistic("auto", 0, covariates).fit(values[:100], labels[:100]) for covariates in (0, 1)
    )
    assert roc_auc_score(labels[100:], plain.decision_function(values[100:])) < 0.8
    assert roc_auc_score(labels[100:], told.decision_function(values[100:])) > 0.89
