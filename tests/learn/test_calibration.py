import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import RidgeClassifier

from hepatex import FuzzyKNN
from hepatex.learn.calibration import Calibrated
from hepatex.learn.envelope import Envelope
from hepatex.learn.linear import Logistic
from hepatex.recipes.custom import Routed


def draw(random, count):
    values = random.normal(size=(count, 2))
    truth = expit(2 * values[:, 0] - 1)
    return values, (random.random(count) < truth).astype(int), truth


def test_a_timid_model_is_brought_to_the_true_probabilities():
    random = np.random.default_rng(0)
    values, labels, _ = draw(random, 3000)
    model = Calibrated(Routed(RidgeClassifier()), positive=1).fit(values, labels, np.arange(3000))
    fresh, fresh_labels, truth = draw(random, 5000)
    calibrated = model.judge(fresh)[0][:, 1]
    assert np.abs(expit(model.estimator_.decision_function(fresh)) - truth).mean() > 0.15
    assert np.abs(calibrated - truth).mean() < 0.04
    assert np.mean(calibrated[fresh_labels == 1] >= model.threshold_) == pytest.approx(
        0.95, abs=0.03
    )


def test_recognising_patients_earns_no_confidence():
    random = np.random.default_rng(0)
    patients = np.repeat(np.arange(60), 10)
    values = random.normal(size=(60, 5))[patients] + 0.01 * random.normal(size=(600, 5))
    model = Calibrated(FuzzyKNN()).fit(values, patients % 2, patients)
    assert np.abs(model.judge(random.normal(size=(500, 5)))[0] - 0.5).max() < 0.25


def test_missing_values_take_the_training_median():
    values = np.array([[1, np.nan], [2, np.nan], [np.nan, np.nan], [9, np.nan]] * 3)
    model = Calibrated(Logistic()).fit(values, np.arange(12) % 2, np.arange(12))
    assert model.impute(np.array([[np.inf, np.nan], [100, 5]])).tolist() == [[2, 0], [100, 5]]


@pytest.mark.parametrize("features", [2, 20, 200])
def test_the_envelope_flags_far_cases_and_few_ordinary_ones(features):
    random = np.random.default_rng(0)
    envelope = Envelope(random.normal(size=(100, features)))
    fresh = random.normal(size=(1000, features))
    assert envelope.is_far(fresh).mean() < 0.01
    assert envelope.is_far(fresh + 12).all()
    fresh[:, 0] = 1000
    assert envelope.is_far(fresh).all()


def test_scores_far_beyond_those_calibrated_keep_their_order_but_claim_no_certainty():
    values, labels, _ = draw(np.random.default_rng(0), 30)
    model = Calibrated(Routed(RidgeClassifier())).fit(values, labels, np.arange(30))
    chances = model.judge(np.array([[10.0, 0], [100, 0], [1e4, 0]]))[0][:, 1]
    assert (np.diff(chances) > 0).all()
    assert logit(chances[-1]) < logit(chances[0]) + 2
