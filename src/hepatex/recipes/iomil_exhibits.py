"""The `iomil` part of the report: key instances, the model for each pair, training time."""

import numpy as np

from hepatex.core.arrays import Ints
from hepatex.core.exhibits import Exhibit, Gallery, Picture, Table
from hepatex.core.galleries import one_a_patient
from hepatex.core.recipe import Evidence, Notes, Sample, Task
from hepatex.features.block_texture import textured_blocks
from hepatex.imaging.liver_square import liver_square
from hepatex.learn.bags.block_choice import OnBlocks, blocks_of_side
from hepatex.learn.bags.iomil import PairModel
from hepatex.recipes.iomil_settings import IomilSettings


def pair_name(task: Task, pair: PairModel) -> str:
    return f"{task.classes[pair.positive]} against {task.classes[pair.negative]}"


def notes(fitted: OnBlocks, held_out: Sample) -> Notes:
    """Training time, and (pairs, negative or positive, right or in all) held-out counts."""
    bags = fitted.estimator_.scaled(blocks_of_side(held_out.data, fitted.side))
    counts = []
    for pair in fitted.estimator_.pairs_:
        right = np.where(pair.scores(bags) > 0, pair.positive, pair.negative) == held_out.labels
        members = (held_out.labels == label for label in (pair.negative, pair.positive))
        counts.append([(right[rows].sum(), rows.sum()) for rows in members])
    return {"seconds": fitted.training_seconds, "pair_counts": np.array(counts)}


def exhibits(evidence: Evidence, settings: IomilSettings) -> list[Exhibit]:
    return [_key_instances(evidence, settings), _pair_models(evidence), _training_time(evidence)]


def _key_instances(evidence: Evidence, settings: IomilSettings) -> Gallery:
    sample, pairs, rows = evidence.sample, evidence.fitted.estimator_.pairs_, []
    for label, name in enumerate(evidence.task.classes):
        keys = next(pair.keys for pair in pairs if label in (pair.negative, pair.positive))
        eligible = (sample.labels == label) & np.isin(np.arange(len(sample)), keys[:, 0])
        rows.append(
            [
                _picture(evidence, settings, name, case, keys[keys[:, 0] == case, 1])
                for case in one_a_patient(
                    sample.patients, eligible, evidence.probabilities[:, label]
                )
            ]
        )
    return Gallery(
        title="Key instances",
        caption="Equalised livers, one row a class and one slice a patient. Boxes mark the blocks "
        "that were kept to train the final model: those that predicted their slice's label with "
        "the patient held out (or all of a class, if none did). They need not hold a lesion.",
        rows=rows,
    )


def _picture(
    evidence: Evidence, settings: IomilSettings, name: str, case: int, keys: Ints
) -> Picture:
    region = evidence.region(int(case))
    square, _ = liver_square(region.pixels, region.mask, settings.levels)
    _, corners = textured_blocks(square, settings.block, settings.levels)
    boxes = [(row, column, settings.block, settings.block) for row, column in corners[keys]]
    return Picture(label=name, pixels=square, limits=(1, settings.levels), boxes=boxes)


def _pair_models(evidence: Evidence) -> Table:
    rows: list[list[str | int | float | None]] = []
    totals = np.sum([fold["pair_counts"] for fold in evidence.notes], axis=0)
    for pair, counts in zip(evidence.fitted.estimator_.pairs_, totals, strict=True):
        shares = (counts.sum(axis=0), counts[1], counts[0])
        rows.append(
            [
                pair_name(evidence.task, pair),
                *(float(right / total) if total else None for right, total in shares),
                pair.machine.C,
                pair.machine.gamma,
                pair.threshold,
                len(pair.keys),
            ]
        )
    return Table(
        title="The model for each pair of classes",
        caption="Scores are over held-out slices of the two classes, by the threshold rule. C, "
        "gamma, P and the count of key instances are the final model's.",
        columns=("Model", "Accuracy", "Sensitivity", "Specificity", "C", "gamma", "P", "Keys"),
        rows=rows,
    )


def _training_time(evidence: Evidence) -> Table:
    seconds = [fold["seconds"] for fold in evidence.notes]
    return Table(
        title="Training time",
        caption="Processor seconds for one training fold: tuning, choosing key instances and "
        "fitting, without features or calibration.",
        columns=("Shortest", "Median", "Longest"),
        rows=[np.quantile(seconds, [0, 0.5, 1]).tolist()],
    )
