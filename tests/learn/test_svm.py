import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from hepatex.core.plain import flatten, rebuild
from hepatex.learn.sampling import sample_rows
from hepatex.learn.svm import smo
from hepatex.learn.svm.machine import SVM
from hepatex.learn.svm.objective import SvmObjective


def problem(rows=120, classes=2, seed=0):
    X, y = make_classification(
        rows, 6, n_informative=4, n_classes=classes, flip_y=0.1, random_state=seed
    )
    return X / 3, y


@parametrize_with_checks([SVM()])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize("gamma", ["scale", 2.0])
def test_svm_scores_as_svc_does_even_in_blocks_and_once_stored(classes, gamma, monkeypatch):
    monkeypatch.setattr("hepatex.learn.distances.BLOCK_ENTRIES", 500)
    X, y = problem(200, classes)
    X += 1000
    names = np.array(list("abcd"), dtype=object)[y]
    arrays = []
    ours = rebuild(flatten(SVM(C=7, gamma=gamma).fit(X[:120], names[:120]), arrays), arrays)
    oracle = SVC(C=7, gamma=gamma, break_ties=True).fit(X[:120], names[:120])
    np.testing.assert_allclose(ours.decision_function(X), oracle.decision_function(X), atol=1e-6)
    assert list(ours.predict(X)) == list(oracle.predict(X))


@pytest.mark.parametrize("seed", range(12))
def test_smo_gives_the_margins_of_svc_on_training_and_other_rows(seed):
    random = np.random.default_rng(seed)
    C, gamma = 10 ** random.uniform(-2, 2.5), 10 ** random.uniform(-2, 1.5)
    X, y = problem(seed=seed)
    X[1:6] = X[0]  # twins, some with the other label
    signs = np.where(np.arange(len(y)) < 90, 2.0 * y - 1, 0)
    expected = SVC(C=C, gamma=gamma, tol=1e-6).fit(X[:90], y[:90]).decision_function(X)
    found = smo.margins(rbf_kernel(X, gamma=gamma).astype(np.float32), signs, C)
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_smo_stops_on_a_hopeless_problem():
    X, y = problem(60)
    gram = rbf_kernel(X[:, :1], gamma=1.0).astype(np.float32)
    assert np.isfinite(smo.margins(gram, 2.0 * y - 1, 1e15)).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_objective_is_the_held_out_accuracy_of_svc(classes):
    X, y = problem(150, classes)
    patients = np.arange(150) // 5
    objective = SvmObjective(X, y, patients, random_state=0)
    candidates = [(1, 1), (30, 0.2), (0.5, 4), (30, 4), (1, 1)]
    for (C, gamma), score in zip(candidates, objective(candidates), strict=True):
        oracle = SVC(C=C, gamma=gamma, break_ties=True)
        hits = cross_val_predict(oracle, X, y, cv=objective.splits) == y
        assert score == pytest.approx(hits.mean(), abs=1.1 / 150)
    assert len(objective.scores) == 4
    for training, held_out in objective.splits:
        assert not set(patients[training]) & set(patients[held_out])


def test_objective_with_no_patient_to_hold_out_scores_nothing():
    X, y = problem(20)
    objective = SvmObjective(X, y, groups=y)
    assert objective.splits == []
    assert objective([(1, 1)]) == [0]


@pytest.mark.parametrize("candidate", [(0, 1), (1, -1), (np.nan, 1), (1, np.inf)])
def test_objective_refuses_impossible_candidates(candidate):
    with pytest.raises(ValueError, match="finite and above 0"):
        SvmObjective(*problem(20))([candidate])


def test_sample_keeps_proportions_every_patient_and_rare_classes():
    patients = np.arange(10_000) // 200
    labels = (np.arange(10_000) % 4 == 0).astype(int)
    labels[:3] = 2
    rows = sample_rows(labels, patients, 500, 0)
    assert 495 <= len(set(rows)) == len(rows) <= 500
    assert np.count_nonzero(labels[rows] == 2) == 3
    assert np.mean(labels[rows] == 1) == pytest.approx(0.25, abs=0.03)
    assert np.bincount(patients[rows]).min() >= 8
