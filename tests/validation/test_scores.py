from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from coverage_simulation import World, coverage
from scipy import stats
from scipy.special import softmax
from sklearn import metrics

from hepatex.validation import curves, scores
from hepatex.validation.held_out import HeldOut
from hepatex.validation.splits import gather, patient_splits
from hepatex.validation.stability import selection_stability


def random_predictions(classes, seed=0, repeats=2):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(45), random.integers(1, 6, 45))
    labels = groups % classes
    splits = patient_splits(labels, groups, 4, repeats, seed)
    answers = []
    for split in splits:
        noise = random.normal(size=(len(split.test), classes)).round()  # rounding makes ties
        probabilities = softmax(noise + np.eye(classes)[labels[split.test]], axis=1)
        answers.append((probabilities, probabilities.argmax(axis=1)))
    return gather(splits, answers, labels, groups)


@pytest.mark.parametrize("classes", [2, 3])
def test_scores_agree_with_scikit_learn(classes):
    held_out = random_predictions(classes)
    ours = scores.all_scores(held_out, "abc"[:classes])
    labels, theirs = held_out.labels, []
    for folds, chances, called in zip(
        held_out.folds, held_out.probabilities, held_out.predicted, strict=True
    ):
        aucs = []
        for label in range(classes) if classes > 2 else [1]:
            parts = [
                (labels[folds == fold] == label, chances[folds == fold, label]) for fold in range(4)
            ]
            pairs = [has.sum() * (~has).sum() for has, _ in parts]
            aucs.append(np.average([metrics.roc_auc_score(*part) for part in parts], weights=pairs))
        theirs.append(
            {
                "auc": np.mean(aucs),
                "accuracy": metrics.accuracy_score(labels, called),
                "balanced_accuracy": metrics.balanced_accuracy_score(labels, called),
                "sensitivity:a": metrics.recall_score(labels == 0, called == 0),
                "specificity:a": metrics.recall_score(labels != 0, called != 0),
                "brier": sum(
                    metrics.brier_score_loss(labels == k, chances[:, k]) for k in range(classes)
                )
                / 2,
            }
        )
    for name, value in pd.DataFrame(theirs).mean().items():
        assert ours[name].value == pytest.approx(value)
        assert ours[name].low < value < ours[name].high
    confusions = [metrics.confusion_matrix(labels, called) for called in held_out.predicted]
    assert held_out.confusion() == pytest.approx(np.mean(confusions, axis=0))


def test_knowing_only_the_training_prevalence_scores_a_half():
    held_out = random_predictions(2, repeats=1)
    labels, folds = held_out.labels, held_out.folds[0]
    prevalence = np.array([labels[folds != fold].mean() for fold in folds])
    blind = replace(held_out, probabilities=np.stack([1 - prevalence, prevalence], axis=1)[None])
    assert metrics.roc_auc_score(labels, prevalence) < 0.48
    assert scores.auc(blind).value == 0.5


def test_copies_of_cases_and_of_repeats_do_not_narrow_an_interval():
    held_out = replace(random_predictions(2, repeats=1), refitted=False)
    thrice = held_out[np.tile(np.arange(len(held_out.labels)), 3)]
    names = "folds", "probabilities", "predicted"
    thrice = replace(
        thrice, **{name: np.repeat(getattr(thrice, name), 3, axis=0) for name in names}
    )
    for measure in (scores.auc, scores.accuracy):
        assert vars(measure(thrice).score()) == pytest.approx(vars(measure(held_out).score()))


@pytest.mark.parametrize("right", [400, 330])
def test_independent_cases_get_wilsons_interval(right):
    labels = np.arange(400) % 2
    called = np.where(np.arange(400) < right, labels, 1 - labels)
    held_out = HeldOut(
        labels=labels,
        groups=np.arange(400),
        folds=np.zeros((1, 400), int),
        probabilities=np.eye(2)[called][None],
        predicted=called[None],
        refitted=False,
    )
    ours = scores.accuracy(held_out).score()
    wilson = stats.binomtest(right, 400).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx(wilson, abs=5e-4)


def test_patient_scores_average_each_patient_and_label():
    chance = np.array([0.45, 0.45, 0.9, 0.2, 0.7])
    held_out = HeldOut(
        labels=np.array([1, 1, 1, 0, 0]),
        groups=np.array([0, 0, 0, 0, 1]),
        folds=np.zeros((1, 5), int),
        probabilities=np.stack([1 - chance, chance], axis=1)[None],
        predicted=(chance > 0.5)[None].astype(int),
    )
    patients = held_out.by_patient(held_out.groups)
    assert patients.labels.tolist() == [0, 1, 0]
    assert patients.probabilities[0, :, 1] == pytest.approx([0.2, 0.6, 0.7])
    assert patients.predicted.tolist() == [[0, 1, 1]]
    assert held_out.by_patient(held_out.groups, by_vote=True).predicted.tolist() == [[0, 0, 1]]


def test_a_milder_call_is_a_false_negative():
    held_out = random_predictions(3, repeats=1)
    (_, _, _), (_, _, one_as_two), (_, _, _) = counts = held_out.confusion()
    milder = one_as_two + counts[0, 1] + counts[0, 2]
    assert scores.called_milder(held_out, [2, 1, 0]).value == pytest.approx(
        milder / counts[:2].sum()
    )


def test_curves_match_their_scores():
    held_out = random_predictions(2, repeats=1)
    false_alarms, hits = curves.roc(held_out, 1)
    assert np.trapezoid(hits, false_alarms) == pytest.approx(scores.auc(held_out).value, abs=0.005)
    recall, precision = curves.precision_recall(held_out, 1)
    assert (recall[-1], precision[-1]) == pytest.approx((1, held_out.labels.mean()))
    thresholds, benefit = curves.net_benefit(held_out, 1)
    called = held_out.probabilities[0, :, 1] >= 0.2
    (_, false), (_, true) = metrics.confusion_matrix(held_out.labels, called, normalize="all")
    assert np.interp(0.2, thresholds, benefit) == pytest.approx(true - false / 4)


def test_a_paired_difference_is_tighter_than_either_score():
    one = random_predictions(2)
    noise = np.random.default_rng(1).normal(size=one.probabilities.shape)
    other = replace(one, probabilities=one.probabilities + 0.05 * noise)
    lead, alone = scores.auc(one).minus(scores.auc(other)), scores.auc(one).score()
    assert lead.value == pytest.approx(alone.value - scores.auc(other).value)
    assert 0 < lead.high - lead.low < (alone.high - alone.low) / 2


def test_stability_runs_from_chance_to_agreement():
    random = np.random.default_rng(0).random((15, 300)) < 0.1
    assert selection_stability(random) == pytest.approx(0, abs=0.03)
    assert selection_stability(np.tile(random[0], (15, 1))) == 1


@pytest.mark.parametrize(
    "world",
    [World(), World(signal=0), World(model="neighbours", cases=3, prevalence=0.3)],
    ids=["signal", "no signal", "neighbours"],
)
def test_intervals_cover_the_score_on_fresh_patients(world):
    for share in coverage(world, studies=500, seed=0).values():
        assert 0.92 <= share <= 0.98
