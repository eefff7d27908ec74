import numpy as np
import pytest
from scipy.special import softmax
from sklearn import preprocessing
from sklearn.base import clone
from sklearn.neighbors import KernelDensity, KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from hepatex.core.plain import flatten, rebuild
from hepatex.learn.neighbours import KNN, FuzzyKNN
from hepatex.learn.pnn import PNN
from hepatex.learn.scaling import RangeScaler, StandardScaler

RANDOM = np.random.default_rng(0)
X, QUERIES = RANDOM.random((80, 4)), RANDOM.random((30, 4))
Y = RANDOM.choice(["c", "a", "b"], size=80, p=[0.5, 0.3, 0.2])


class RenamedScaler(StandardScaler):
    """The checks take anything called StandardScaler for scikit-learn's own."""


@parametrize_with_checks([KNN(), FuzzyKNN(), PNN(), RangeScaler(), RenamedScaler()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("ours", "oracle"),
    [
        (KNN(), KNeighborsClassifier(9)),
        (KNN(500), KNeighborsClassifier(80)),
        (FuzzyKNN(), KNeighborsClassifier(9, weights=lambda distance: distance ** (-2 / 2.2))),
    ],
)
def test_votes_match_scikit_learn(ours, oracle, monkeypatch):
    monkeypatch.setattr("hepatex.learn.distances.BLOCK_ENTRIES", 600)
    ours.fit(X, Y), oracle.fit(X, Y)
    assert ours.predict_proba(QUERIES) == pytest.approx(oracle.predict_proba(QUERIES))
    assert np.array_equal(ours.predict(QUERIES), oracle.predict(QUERIES))


def test_pnn_matches_kernel_densities():
    densities = [KernelDensity(bandwidth=0.2).fit(X[label == Y]) for label in "abc"]
    expected = softmax([density.score_samples(QUERIES) for density in densities], axis=0).T
    assert PNN(0.2).fit(X, Y).predict_proba(QUERIES) == pytest.approx(expected)


def test_pnn_answers_far_from_every_row():
    assert PNN().fit([[0], [1]], [0, 1]).predict_proba([[1e4]]).tolist() == [[0, 1]]


def test_exact_matches_share_the_fuzzy_vote():
    fitted = FuzzyKNN(m=1.001).fit([[0], [0], [0], [1e-3], [5]], [0, 1, 1, 0, 0])
    assert fitted.predict_proba([[0], [4]]) == pytest.approx(np.array([[1 / 3, 2 / 3], [1, 0]]))


@pytest.mark.parametrize("k", [1, 2])
def test_ties_go_to_the_first_class(k):
    assert KNN(k).fit([[-1], [1]], ["b", "a"]).predict([[0]]) == ["a"]


@pytest.mark.parametrize("classifier", [KNN(0), FuzzyKNN(m=1), PNN(0)], ids=repr)
def test_bad_settings_are_refused(classifier):
    with pytest.raises(ValueError, match="must be >"):
        classifier.fit(X, Y)


@pytest.mark.parametrize("classifier", [KNN(), FuzzyKNN(), PNN()], ids=repr)
def test_classifiers_survive_saving(classifier):
    fitted, arrays = clone(classifier).fit(X, Y), []
    rebuilt = rebuild(flatten(fitted, arrays), arrays)
    assert np.array_equal(rebuilt.predict_proba(QUERIES), fitted.predict_proba(QUERIES))


@pytest.mark.parametrize(
    ("ours", "oracle"),
    [(RangeScaler, preprocessing.MinMaxScaler), (StandardScaler, preprocessing.StandardScaler)],
)
def test_scalers_match_scikit_learn_and_silence_flat_columns(ours, oracle):
    scaled = ours().fit(X * [1, 1, 1, 1e-10]).transform(QUERIES)
    assert scaled[:, :3] == pytest.approx(oracle().fit(X).transform(QUERIES)[:, :3])
    assert not scaled[:, 3].any()
