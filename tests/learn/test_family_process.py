import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from hepatex.core.plain import flatten, rebuild
from hepatex.learn import family_process
from hepatex.learn.family_process import FamilyProcess, weight_loss

FAMILIES = [0] * 3 + [1] * 60 + [2] * 60


def planted(count, seed, classes=2):
    """Only the small first family knows the class."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    table = random.normal(size=(count, len(FAMILIES)))
    table[np.arange(count), labels] += 1.6
    return table, labels


def auc(model, table, labels):
    return roc_auc_score(labels, model.decision_function(table))


@parametrize_with_checks([FamilyProcess()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_scores_match_scikit_learns_gaussian_process():
    table, labels = planted(50, 0)
    table, new = table[:40, :4], table[40:, :4]
    model = FamilyProcess().fit(table, labels[:40])
    kernel = 1 + kernels.RBF(2) + 0.2 / 4 * kernels.DotProduct(0)
    oracle = GaussianProcessRegressor(kernel, alpha=0.65, optimizer=None)
    oracle.fit(model.standardise(table), 2 * labels[:40] - 1)
    np.testing.assert_allclose(model.decision_function(new), oracle.predict(model.standardise(new)))


def test_weight_loss_is_the_log_posterior_and_its_gradient_is_right():
    random = np.random.default_rng(0)
    factors = random.normal(size=(2, 12, 4))
    stack, rest = factors @ factors.swapaxes(1, 2), np.eye(12)
    targets = np.eye(2)[np.arange(12) % 2] - 0.5

    def slow(logs):
        covariance = np.tensordot(np.exp(logs) / np.exp(logs).sum(), stack, 1) + rest
        scale = targets[:, 0] @ np.linalg.solve(covariance, targets[:, 0]) / 12
        prior = np.sum(logs**2) / 1.5**2
        return prior / 2 - multivariate_normal(cov=scale * covariance).logpdf(targets[:, 0])

    here, there = random.normal(size=(2, 2))
    loss, gradient = weight_loss(here, stack, rest, targets)
    assert loss - weight_loss(there, stack, rest, targets)[0] == pytest.approx(
        slow(here) - slow(there)
    )
    np.testing.assert_allclose(gradient, approx_fprime(here, slow, 1e-7), rtol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_informative_family_gets_most_weight(classes):
    model = FamilyProcess(FAMILIES).fit(*planted(150, 0, classes))
    assert model.weights_[0] > model.weights_[1:].sum()
    table, labels = planted(600, 1, classes)
    assert np.mean(model.predict(table) == labels) > 0.72


def test_families_beat_one_undivided_table():
    training, new = planted(80, 0), planted(1000, 1)
    assert auc(FamilyProcess(FAMILIES).fit(*training), *new) > 0.9
    assert auc(FamilyProcess().fit(*training), *new) < 0.87


def test_copies_of_one_patient_pull_less_than_as_many_patients():
    table, labels = planted(40, 0)
    rows = np.r_[np.arange(40), np.zeros(20, int)]
    labels[0] = 1
    as_one = FamilyProcess(FAMILIES).fit(table[rows], labels[rows], groups=rows)
    as_many = FamilyProcess(FAMILIES).fit(table[rows], labels[rows])
    assert as_one.decision_function(table[:1]) < as_many.decision_function(table[:1]) - 0.1


def test_flat_and_left_out_columns_change_nothing():
    table, labels = planted(60, 0)
    expected = FamilyProcess().fit(table[:, :3], labels).decision_function(table[:, :3])
    table[:, 3:64] = 7
    model = FamilyProcess([0] * 4 + [1] * 60 + [-1] * 59).fit(table, labels)
    assert model.weights_[1] == 0
    np.testing.assert_allclose(model.decision_function(table), expected)


def test_a_flat_table_gives_the_commoner_class():
    model = FamilyProcess().fit(np.ones((5, 2)), list("abbab"))
    assert model.predict([[0, 9]]).tolist() == ["b"]


def test_large_cohorts_are_sampled_repeatably(monkeypatch):
    monkeypatch.setattr(family_process, "MOST_ROWS_TO_WEIGH", 60)
    monkeypatch.setattr(family_process, "MOST_ROWS", 100)
    table, labels = planted(2100, 0)
    first, second = (FamilyProcess(FAMILIES, random_state=3).fit(table, labels) for _ in range(2))
    assert len(first.rows_) <= 100
    np.testing.assert_array_equal(first.coefficients_, second.coefficients_)
    assert auc(first, table, labels) > 0.9


def test_round_trip():
    table, labels = planted(30, 0, classes=3)
    model, arrays = FamilyProcess(FAMILIES).fit(table, labels), []
    again = rebuild(flatten(model, arrays), arrays)
    np.testing.assert_array_equal(again.decision_function(table), model.decision_function(table))
