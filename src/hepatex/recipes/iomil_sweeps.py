"""The paper's sweeps of block size, P, C and gamma. They see one training fold and no more."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import recall_score

from hepatex.core.arrays import Floats
from hepatex.core.exhibits import Exhibit, Lines
from hepatex.core.recipe import Notes, Sample, Task
from hepatex.learn.bags.block_choice import OnBlocks, blocks_of_side
from hepatex.learn.bags.citation_knn import CitationKNN
from hepatex.learn.bags.data import LabelledBags
from hepatex.learn.bags.iomil import PairModel, pair_of
from hepatex.learn.bags.key_instances import FOLDS, Trainer
from hepatex.learn.bags.share_rule import THRESHOLDS, threshold_accuracies
from hepatex.learn.folds import inner_splits
from hepatex.learn.sampling import sample_rows
from hepatex.learn.svm.cpso import LOWER, UPPER
from hepatex.recipes.iomil_exhibits import pair_name

BLOCK_SWEEP_BAGS = 440  # as many as the paper had; the cost grows with the square
C_VALUES, GAMMA_VALUES = np.logspace(LOWER, UPPER, 13).T

ON_SLICES = "balanced accuracy over slices"
ON_KEYS = "accuracy over key instances"
KEYS_ARE_EASY = "Key instances are chosen for being easy, so this is no estimate of performance."
# The measure and a remark, for each setting that is swept.
SWEEPS = {
    "block size": (ON_SLICES, f"Citation-kNN on at most {BLOCK_SWEEP_BAGS} slices."),
    "P": (ON_SLICES, "Key instances are chosen afresh in each inner fold."),
    "C": (ON_KEYS, f"Gamma stays as tuned. {KEYS_ARE_EASY}"),
    "gamma": (ON_KEYS, f"C stays as tuned. {KEYS_ARE_EASY}"),
}


def sweep(task: Task, fitted: OnBlocks, training: Sample, sides: Sequence[int]) -> Notes:
    """For each setting and each line, the values tried above their scores."""
    iomil = fitted.estimator_
    curves: Notes = {setting: {} for setting in SWEEPS}
    scores = [_citation_accuracy(task, training, side, iomil.random_state) for side in sides]
    curves["block size"]["Citation-kNN"] = np.array([sides, scores])

    instances = blocks_of_side(training.data, fitted.side)
    bags = iomil.labelled(instances, training.labels, training.patients)
    for pair in iomil.pairs_:
        if pair.positive == task.positive:
            for setting, curve in _pair_curves(iomil.trainer(), pair, bags).items():
                curves[setting][pair_name(task, pair)] = curve
    return curves


def exhibits(folds: Sequence[Notes]) -> list[Exhibit]:
    return [
        Lines(
            title=f"Accuracy against {setting}",
            caption=f"From inner patient folds, averaged over the training folds. {remark}",
            x_label=setting,
            y_label=measure,
            series={
                name: _mean_curve([fold[setting][name] for fold in folds])
                for name in folds[0][setting]
            },
            log_x=measure == ON_KEYS,
        )
        for setting, (measure, remark) in SWEEPS.items()
    ]


def _mean_curve(curves: list[Floats]) -> tuple[Floats, Floats]:
    values, scores = np.ma.masked_invalid(curves).mean(axis=0).filled(np.nan)
    return values, scores


def _citation_accuracy(task: Task, training: Sample, side: int, seed: int) -> float:
    """NaN when no patient can be held out."""
    sample = Sample(blocks_of_side(training.data, side), training.labels, training.patients)
    sample = sample[np.flatnonzero([len(bag) for bag in sample.data])]
    sample = sample[sample_rows(sample.labels, sample.patients, BLOCK_SWEEP_BAGS, seed)]
    labels: list[int] = []
    predicted: list[int] = []
    for rows, held_out in inner_splits(sample.labels, sample.patients, FOLDS, seed):
        known, unseen = sample[rows], sample[held_out]
        model = CitationKNN(scale=True, positive=task.positive)
        predicted.extend(model.fit(known.data, known.labels, known.patients).predict(unseen.data))
        labels.extend(unseen.labels)
    if not labels:
        return np.nan
    return float(recall_score(labels, predicted, labels=np.unique(labels), average="macro"))


def _pair_curves(trainer: Trainer, pair: PairModel, bags: LabelledBags) -> dict[str, Floats]:
    members, bags = pair_of(bags, pair.negative, pair.positive)
    C, gamma = final = pair.machine.C, pair.machine.gamma_
    margins = trainer.held_out_margins(bags, pair.screening, final)
    keys = bags.starts[np.searchsorted(members, pair.keys[:, 0])] + pair.keys[:, 1]
    objective = trainer.objective(bags, keys)
    measured = 1 if objective.splits else np.nan
    return {
        "P": np.array([THRESHOLDS, threshold_accuracies(bags, margins)]),
        "C": np.array([C_VALUES, measured * objective([(each, gamma) for each in C_VALUES])]),
        "gamma": np.array([GAMMA_VALUES, measured * objective([(C, g) for g in GAMMA_VALUES])]),
    }
