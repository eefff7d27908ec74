import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GroupKFold, LeaveOneOut, cross_validate
from sklearn.svm import SVC

from hepatex import IOMIL, MISVM, WEMISVM, CitationKNN, InputError
from hepatex.core.plain import flatten, rebuild
from hepatex.learn.bags import key_instances
from hepatex.learn.bags.data import Bags, LabelledBags
from hepatex.learn.bags.key_instances import Trainer, choose_keys
from hepatex.learn.bags.mean_svm import BagMeanSVM
from hepatex.learn.bags.share_rule import THRESHOLDS, best_threshold, deciding_margins

ESTIMATORS = [
    IOMIL(evaluations=20, random_state=0),
    IOMIL("auto", evaluations=20, random_state=0),
    CitationKNN(),
    WEMISVM(3, random_state=0),
    MISVM("mi"),
    MISVM("MI"),
    BagMeanSVM(random_state=0),
]
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)


def planted(count=48, names=("normal", "cancer"), seed=0, marked=4):
    """Bags of five or six; those of class k > 0 begin with instances far out along axis k."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % len(names)
    bags = [random.normal(size=(random.integers(5, 7), 4)) for _ in labels]
    for bag, label in zip(bags, labels, strict=True):
        bag[:marked, label] += 8 * (label > 0)
    return bags, np.array(names)[labels]


@each_estimator
@pytest.mark.parametrize("names", [("normal", "cancer"), (-1, 1), ("clear", "cyst", "tumour")])
def test_learns_any_labels_and_answers_consistently_once_stored(estimator, names):
    # The closest pair of instances can be two unmarked ones, which misleads Citation-kNN.
    marked = 6 if isinstance(estimator, CitationKNN) else 4
    bags, labels = planted(names=names, marked=marked)
    unseen, truth = planted(names=names, marked=marked, seed=1)
    arrays = []
    tree = flatten(clone(estimator).fit(pd.Series(bags), pd.Series(labels)), arrays)
    fitted = rebuild(tree, arrays)
    predicted, probabilities = fitted.predict(unseen), fitted.predict_proba(unseen)
    assert np.mean(predicted == truth) >= 0.9
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    chosen = probabilities[np.arange(len(unseen)), np.searchsorted(fitted.classes_, predicted)]
    np.testing.assert_array_equal(chosen, probabilities.max(axis=1))
    scores = fitted.decision_function(unseen)
    np.testing.assert_allclose(clone(estimator).fit(bags, labels).decision_function(unseen), scores)
    if len(names) == 2:
        assert (predicted[scores > 0] == fitted.classes_[1]).all()
        assert (predicted[scores < 0] == fitted.classes_[0]).all()


@each_estimator
def test_fits_one_bag_a_class(estimator):
    bags, labels = planted(2, marked=6)
    predicted = clone(estimator).fit(bags, labels).predict(bags)
    assert len(predicted) == 2
    assert predicted[0] == "normal"


def test_patients_are_routed_and_never_straddle_an_inner_split(monkeypatch):
    bags, labels = planted()
    patients, real, seen = np.arange(48) // 4, key_instances.inner_splits, []

    def watched(labels, groups, *options):
        seen.append(set(np.unique(groups, return_counts=True)[1]))
        return real(labels, groups, *options)

    monkeypatch.setattr(key_instances, "inner_splits", watched)
    with sklearn.config_context(enable_metadata_routing=True):
        options = {"cv": GroupKFold(3), "params": {"groups": patients}, "scoring": "roc_auc"}
        scores = cross_validate(ESTIMATORS[1], bags, labels, **options)["test_score"]
    assert scores.min() > 0.95
    assert seen == [{4}] * 15


@each_estimator
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.empty((0, 4)), "Bag 3 is empty"),
        (np.ones(4), r"Bag 3 has shape \(4,\)"),
        (np.ones((2, 5)), "Bag 3 has 5 features; expected 4"),
        ([[1, 2, np.nan, 4]], "Bag 3 holds NaN"),
        ([[1, 2, 3, 4], [1]], "Bag 3 is not a table"),
        ([["a", "b", "c", "d"]], "Bag 3 is not a table"),
    ],
)
def test_names_a_bad_bag(estimator, bad, message):
    bags, labels = planted(6)
    bags[3] = bad
    with pytest.raises(InputError, match=message):
        clone(estimator).fit(bags, labels)


@pytest.mark.parametrize(
    ("estimator", "labels", "message"),
    [
        (IOMIL(), [0, 1, 0], "3 labels for 4 bags"),
        (IOMIL(), [1, 1, 1, 1], "two classes or more"),
        (IOMIL(1.0), [0, 1, 0, 1], "threshold is 1.0"),
        (IOMIL("best"), [0, 1, 0, 1], "threshold is 'best'"),
        (IOMIL(positive="cancer"), [0, 1, 0, 1], r"one of \[0, 1\]"),
        (CitationKNN(0), [0, 1, 0, 1], "references is 0"),
        (WEMISVM(2.5), [0, 1, 0, 1], "members is 2.5"),
        (MISVM("Mi"), [0, 1, 0, 1], "Unknown variant"),
    ],
)
def test_refuses_bad_labels_and_settings(estimator, labels, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(planted(4)[0], labels)


def test_refuses_to_predict_unfitted_or_for_other_features():
    bags, labels = planted(4)
    with pytest.raises(NotFittedError):
        CitationKNN().predict(bags)
    with pytest.raises(InputError, match="expected 4, as in training"):
        CitationKNN().fit(bags, labels).predict([np.ones((2, 3))])


def test_a_stated_finding_need_not_sort_last():
    bags, labels = planted(names=("z", "a"), marked=1)
    unseen, truth = planted(names=("z", "a"), marked=1, seed=1)
    assert MISVM(positive="a").fit(bags, labels).score(unseen, truth) >= 0.95


def slow_citation_votes(bags, labels, patients, query):
    def distance(first, second):
        return min(np.linalg.norm(a - b) for a in first for b in second)

    to_query = [distance(bag, query) for bag in bags]
    voters = list(np.argsort(to_query)[:2])
    for at, bag in enumerate(bags):
        others = [other for other, who in zip(bags, patients, strict=True) if who != patients[at]]
        if sum(distance(bag, other) <= to_query[at] for other in others) < 4:
            voters.append(at)
    return np.mean(labels[voters])


@pytest.mark.parametrize("patients", [np.arange(14), np.arange(14) // 3])
def test_citation_knn_agrees_with_a_slow_twin_and_a_tie_is_negative(patients, monkeypatch):
    monkeypatch.setattr("hepatex.learn.distances.BLOCK_ENTRIES", 200)
    bags, labels = planted(14, names=(0, 1), marked=0)
    queries = planted(12, seed=1, marked=0)[0]
    shares = np.array([slow_citation_votes(bags, labels, patients, query) for query in queries])
    assert (shares == 0.5).any()
    fitted = CitationKNN().fit(bags, labels, patients)
    np.testing.assert_allclose(fitted.predict_proba(queries)[:, 1], shares)
    np.testing.assert_array_equal(fitted.predict(queries), shares > 0.5)
    flipped = CitationKNN(positive=0).fit(bags, labels, patients)
    np.testing.assert_array_equal(flipped.predict(queries), shares >= 0.5)


def test_citation_knn_reaches_its_known_score_on_musk1(data):
    groups = [rows for _, rows in pd.read_csv(data / "bags" / "musk1.csv.gz").groupby("bag")]
    bags = [rows.iloc[:, 2:].to_numpy() for rows in groups]
    labels = [rows["label"].iloc[0] for rows in groups]
    scores = cross_validate(CitationKNN(), bags, labels, cv=LeaveOneOut())
    assert scores["test_score"].mean() == pytest.approx(0.902, abs=0.02)


@pytest.mark.parametrize("variant", ["mi", "MI"])
def test_misvm_is_an_svm_on_bags_of_one(variant):
    bags, labels = planted(names=(0, 1), marked=0)
    rows = np.array([bag[0] for bag in bags])
    expected = SVC(C=10, tol=1e-6).fit(unit := (rows - rows.min(0)) / np.ptp(rows, 0), labels)
    scores = MISVM(variant).fit(rows[:, None], labels).decision_function(rows[:, None])
    np.testing.assert_allclose(scores, expected.decision_function(unit), atol=0.01)


@pytest.mark.parametrize("variant", ["mi", "MI"])
def test_misvm_finds_a_lone_witness(variant):
    bags, labels = planted(marked=1)
    fitted = MISVM(variant, gamma=0.5).fit(bags, labels)  # too smooth to learn the noise
    (machine,) = fitted.machines_
    margins = [machine.decision_function(fitted.scaler_.transform(bag)) for bag in bags[1::2]]
    assert all(list(np.flatnonzero(each > 0)) == [0] for each in margins)


def test_the_deciding_margin_follows_the_threshold_rule():
    random = np.random.default_rng(0)
    sizes = np.tile(np.arange(1, 51), 8)
    margins = random.normal(np.repeat(random.normal(size=len(sizes)), sizes))
    bags = Bags(margins[:, None], sizes)
    negatives = np.array([np.sum(each <= 0) for each in np.split(margins, bags.starts[1:])])
    for fiftieths, threshold in enumerate(THRESHOLDS):
        is_negative = 50 * negatives > fiftieths * sizes
        np.testing.assert_array_equal(deciding_margins(bags, margins, threshold) <= 0, is_negative)


def bags_of_size(size, labels):
    count = len(labels)
    instances = np.zeros((size * count, 1))
    return LabelledBags(instances, np.full(count, size), np.array(labels), np.arange(count))


def test_auto_threshold_falls_between_the_classes_or_back_on_the_papers():
    bags = bags_of_size(10, [0, 1])
    margins = np.repeat([-1.0, 1, -1, 1], [6, 4, 2, 8])
    assert best_threshold(bags, margins) == pytest.approx(0.4)
    assert best_threshold(bags, -margins) == 0.86
    assert best_threshold(bags, margins * np.nan) == 0.86


def test_keys_are_the_correct_instances_of_each_classes_better_bags():
    bags = bags_of_size(3, [0, 0, 0, 1, 1, 1])
    correct = np.array([[1, 1, 1], [1, 0, 1], [0, 1, 0], [0, 0, 0], [0, 0, 1], [1, 1, 0]], bool)
    assert list(choose_keys(bags, correct.ravel())) == [0, 1, 2, 3, 5, 14, 15, 16]
    correct[3:] = False
    assert list(choose_keys(bags, correct.ravel())) == [0, 1, 2, 3, 5, *range(9, 18)]


def test_key_instances_of_positive_bags_are_the_marked_ones():
    bags, labels = planted(names=("normal", "cyst", "cancer"), count=72, marked=2)
    pairs = IOMIL(positive="cancer", random_state=0).fit(bags, labels).pairs_
    assert [(pair.positive, pair.negative) for pair in pairs] == [(0, 1), (0, 2), (2, 1)]
    assert [pair.threshold for pair in pairs[:2]] == [0.86, 0.86]
    bag, instance = pairs[1].keys.T
    assert set(labels[bag]) == {"cancer", "normal"}
    assert np.mean(instance[labels[bag] == "cancer"] < 2) > 0.75


def test_keys_are_still_chosen_when_one_class_is_rare():
    bags, _ = planted(120, marked=0)
    labels = np.arange(120) % 6 == 0
    (pair,) = IOMIL(random_state=0).fit(bags, labels).pairs_
    instances = np.repeat(labels, [len(bag) for bag in bags])
    kept = np.bincount(labels[pair.keys[:, 0]]) / np.bincount(instances)
    assert ((kept > 0.1) & (kept < 0.8)).all()


def test_held_out_margins_know_nothing_of_a_patients_label():
    """Each patient is a cluster with a label at random: only a leak could predict it."""
    random = np.random.default_rng(0)
    instances = np.repeat(random.random((120, 3)), 6, axis=0) + random.normal(0, 0.01, (720, 3))
    patients = np.arange(240) // 2
    bags = LabelledBags(instances, np.full(240, 3), patients % 2, patients)
    margins = Trainer(random_state=0).held_out_margins(bags, (100, 100), (100, 100))
    assert np.mean((margins > 0) == bags.inherited) < 0.6


@pytest.mark.parametrize("estimator", [*ESTIMATORS[:1], *ESTIMATORS[2:6]], ids=repr)
def test_max_instances_bounds_what_is_learned_from(estimator):
    bags, labels = planted(200, marked=0)
    arrays = []
    flatten(clone(estimator).set_params(max_instances=60).fit(bags, labels), arrays)
    assert max(len(array) for array in arrays if array.shape[1:] == (4,)) <= 66
