"""Running a whole recipe again under harder or falsified conditions."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from hepatex.study.assessment import Assessment
from hepatex.study.findings import Centre, Centres, PermutationTest
from hepatex.study.options import Options
from hepatex.study.roster import Roster, codes, scan_of
from hepatex.study.trial import Trial
from hepatex.study.workshop import Workshop
from hepatex.study.yardsticks import ImageSplit
from hepatex.validation.held_out import HeldOut
from hepatex.validation.permutations import describe_null, p_value, permute_labels
from hepatex.validation.scores import auc
from hepatex.validation.splits import (
    Split,
    centre_splits,
    derived_seed,
    gather,
    patient_splits,
)


def cross_validate(
    trial: Trial, splits: Sequence[Split], workshop: Workshop, title: str
) -> HeldOut:
    folds = workshop.do(title, [partial(trial.fold, split) for split in splits])
    answers = [fold.answer for fold in folds]
    return gather(splits, answers, trial.sample.labels, trial.sample.patients)


def split_by_image(
    trial: Trial, honest: Assessment, splits: Sequence[Split], workshop: Workshop
) -> ImageSplit:
    blind_to_patients = trial.plain(groups=np.arange(len(trial.sample)))
    title = f"{honest.name}: split by image"
    inflated = cross_validate(blind_to_patients, splits, workshop, title)
    return ImageSplit(honest.name, honest.auc.value, auc(inflated).value)


def permutation_test(
    trial: Trial, observed: float, roster: Roster, options: Options, workshop: Workshop
) -> PermutationTest:
    people, scans = roster.people, codes(map(scan_of, roster.cases))
    places = np.array([case.slice or case.instance or 0 for case in roster.cases])
    calls = []
    for number in range(options.permutations):
        seed = derived_seed(options.seed, 0, 0, 0, number)
        labels = permute_labels(roster.labels, people, scans, places, seed)
        calls.append(partial(_null_auc, trial.plain(labels=labels), options))
    aucs = workshop.do(f"{trial.recipe.name}: permutations", calls)
    return PermutationTest(describe_null(roster.labels, people), aucs, p_value(observed, aucs))


def compare_centres(
    trial: Trial, mixed: HeldOut, roster: Roster, seed: int, workshop: Workshop, *, by_vote: bool
) -> Centres | None:
    names, centres = np.unique(roster.centres, return_inverse=True)
    if len(names) < 2:
        return None
    groups = roster.people
    splits = centre_splits(roster.labels, groups, centres, seed)
    assess = partial(Assessment.of, roster=roster, by_vote=by_vote)
    left_out, alone = None, {}
    if splits:
        title = f"{trial.recipe.name}: leaving out centres"
        held_out = cross_validate(trial.plain(groups=groups), splits, workshop, title)
        rows = np.sort(np.concatenate([split.test for split in splits]))
        left_out = assess("each centre left out", held_out, rows=rows)
        for split in splits:
            own = held_out[centres[rows] == split.fold]
            alone[split.fold] = assess(str(names[split.fold]), own, rows=split.test)
    each = []
    for number, name in enumerate(map(str, names)):
        rows = np.flatnonzero(centres == number)
        patients = len(np.unique(roster.patients[rows]))
        each.append(Centre(name, patients, assess(name, mixed[rows], rows=rows), alone.get(number)))
    return Centres(each, left_out)


def _null_auc(trial: Trial, options: Options) -> float:
    labels, groups = trial.sample.labels, trial.sample.patients
    splits = patient_splits(labels, groups, options.folds, options.repeats, options.seed)
    return auc(gather(splits, [trial.fold(split).answer for split in splits], labels, groups)).value
