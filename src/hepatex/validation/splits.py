"""Which rows train and which are held out, for each kind of validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hepatex.core.arrays import Floats, Ints
from hepatex.core.errors import InputError
from hepatex.learn.folds import deal_patients
from hepatex.validation.held_out import HeldOut

MOST_DEALS = 100


@dataclass(frozen=True, eq=False)
class Split:
    repeat: int
    fold: int
    train: Ints
    test: Ints
    seed: int


def derived_seed(*parts: int) -> int:
    """A seed that depends on its place in the study, and not on who computes it or when."""
    return int(np.random.SeedSequence([*parts, len(parts)]).generate_state(1)[0] >> 1)


def patient_splits(labels: Ints, groups: Ints, folds: int, repeats: int, seed: int) -> list[Split]:
    """Repeated folds that are balanced by class and keep each group whole."""
    splits = []
    for repeat in range(repeats):
        fold_of = _trainable_deal(labels, groups, folds, derived_seed(seed, repeat))
        for fold in map(int, np.unique(fold_of)):
            train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            splits.append(Split(repeat, fold, train, test, derived_seed(seed, repeat, fold)))
    return splits


def _trainable_deal(labels: Ints, groups: Ints, folds: int, seed: int) -> Ints:
    """Where patients mix labels, a deal can put all of a class in one fold: deal again."""
    random = np.random.RandomState(seed)
    for _ in range(MOST_DEALS):
        fold_of = deal_patients(labels, groups, folds, random)
        if groups_per_class(labels, fold_of, labels.max() + 1).min() > 1:
            return fold_of
    raise InputError(
        f"The patients cannot be dealt to {folds} folds so that every class is always trained on. "
        "Add patients, or merge or drop the smallest class."
    )


def centre_splits(labels: Ints, groups: Ints, centres: Ints, seed: int) -> list[Split]:
    """Each centre held out in turn, where the others hold two groups of every class.

    A group that has a row in the held-out centre does not train.
    """
    splits = []
    for centre in map(int, np.unique(centres)):
        test = np.flatnonzero(centres == centre)
        train = np.flatnonzero(~np.isin(groups, groups[test]))
        if groups_per_class(labels[train], groups[train], labels.max() + 1).min() >= 2:
            splits.append(Split(0, centre, train, test, derived_seed(seed, 0, 0, centre)))
    return splits


def groups_per_class(labels: Ints, groups: Ints, class_count: int) -> Ints:
    return np.array([len(np.unique(groups[labels == label])) for label in range(class_count)])


def gather(
    splits: Sequence[Split], answers: Sequence[tuple[Floats, Ints]], labels: Ints, groups: Ints
) -> HeldOut:
    """Join each split's probabilities and predictions, for the rows that were held out."""
    shape = splits[-1].repeat + 1, len(labels)
    folds, predicted = np.full(shape, -1), np.zeros(shape, dtype=int)
    probabilities = np.zeros((*shape, answers[0][0].shape[1]))
    for split, answer in zip(splits, answers, strict=True):
        place = split.repeat, split.test
        folds[place] = split.fold
        probabilities[place], predicted[place] = answer
    everything = HeldOut(
        labels=labels, groups=groups, folds=folds, probabilities=probabilities, predicted=predicted
    )
    return everything[folds[0] >= 0]
