from itertools import combinations, product

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_circles
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from hepatex import DAGSVM, AntColonySVM
from hepatex.core.plain import flatten, rebuild
from hepatex.learn.svm.ant_colony import decode
from hepatex.learn.svm.dag import DagRule


def walk(classes, winner_of):
    left = list(classes)
    while len(left) > 1:
        left.pop(0 if winner_of(left[0], left[-1]) == left[-1] else -1)
    return left[0]


@parametrize_with_checks([DAGSVM(), AntColonySVM(ants=5, cycles=2)])
def test_scikit_learn_accepts_them(estimator, check):
    check(estimator)


def test_every_outcome_of_six_contests_follows_the_graph():
    rule, pairs = DagRule(), list(combinations(range(4), 2))
    rule.classes_, rule.margins = np.arange(4), np.asarray
    margins = list(product([-1, 1], repeat=6)) * np.random.default_rng(0).uniform(0.1, 2, (64, 6))
    expected = [
        walk(range(4), lambda a, b, row=row: b if row[pairs.index((a, b))] > 0 else a)
        for row in margins
    ]
    assert rule.predict(margins).tolist() == expected
    assert rule.decision_function(margins).argmax(axis=1).tolist() == expected


def test_it_equals_a_graph_of_scikit_learn_machines():
    X, y = make_blobs(160, centers=4, cluster_std=4, random_state=0)
    train, labels = X[:100], y[:100]
    machines = {
        pair: SVC(C=3, gamma=0.2).fit(train[np.isin(labels, pair)], labels[np.isin(labels, pair)])
        for pair in combinations(range(4), 2)
    }
    expected = [
        walk(range(4), lambda a, b, row=row: machines[a, b].predict([row])[0]) for row in X[100:]
    ]
    assert DAGSVM(C=3, gamma=0.2).fit(train, labels).predict(X[100:]).tolist() == expected


def test_digits_spell_c_and_gamma_and_neither_is_zero():
    tours = np.array([[0, 2, 6, 8, 6, 6, 9, 9, 0, 1], [0] * 10, [9] * 10])
    assert decode(tours).tolist() == [[26.86, 6.9901], [0.01, 0.0001], [999.99, 9.9999]]


def test_tuning_beats_an_untuned_machine_where_gamma_matters():
    X, y = make_circles(300, noise=0.03, factor=0.8, random_state=0)
    X, y = np.vstack([X, X + np.array([8, 0])]), np.append(y, 1 - y)
    tuned = AntColonySVM(cycles=5, random_state=0).fit(X[::2], y[::2])
    assert tuned.score(X[1::2], y[1::2]) > 0.95
    assert DAGSVM().fit(X[::2], y[::2]).score(X[1::2], y[1::2]) < 0.8


def test_the_colony_is_not_rewarded_for_recognising_patients():
    random = np.random.default_rng(0)
    patients = np.repeat(np.arange(40), 4)
    X = random.standard_normal((40, 6))[patients] + 0.01 * random.standard_normal((160, 6))
    model = AntColonySVM(cycles=3, random_state=0)
    assert model.fit(X, patients % 2).histories_[0][-1] > 0.95
    assert model.fit(X, patients % 2, groups=patients).histories_[0][-1] < 0.75


def test_one_patient_a_class_leaves_the_machine_untuned():
    model = AntColonySVM().fit([[0.0], [0.1], [1], [1.1]], list("aabb"), groups=[1, 1, 2, 2])
    assert model.histories_[0].size == 0
    assert model.predict([[0], [1]]).tolist() == ["a", "b"]


@pytest.mark.parametrize("model", [DAGSVM(), AntColonySVM(cycles=2, random_state=0)])
def test_they_survive_saving(model):
    X, y = make_blobs(45, centers=3, random_state=0)
    arrays = []
    saved = rebuild(flatten(model.fit(X, y), arrays), arrays)
    np.testing.assert_array_equal(saved.decision_function(X), model.decision_function(X))
