"""The report on a statistical fractal model: its maps, its reconstructions and its SVMs."""

from collections.abc import Sequence
from itertools import combinations
from math import ceil

import numpy as np

from hepatex.core.arrays import Array
from hepatex.core.exhibits import Exhibit, Gallery, Lines, Picture, Table
from hepatex.core.recipe import Evidence, Notes, Sample
from hepatex.features.fractal_tensor import CHANNELS, Texture, slice_channels
from hepatex.imaging.boxes import bounding_box
from hepatex.imaging.preview import fullest_plane
from hepatex.learn.fractal.gndpca import GNDPCA
from hepatex.learn.fractal.model import FractalModel
from hepatex.learn.fractal.reconstruction import (
    HeldOutReconstruction,
    core_compression,
    flat_compression,
    normalised_correlation,
)
from hepatex.learn.fractal.tensors import Part

# Each case that is rebuilt costs one GND-PCA fit for every core size.
REBUILT_CASES, THOROUGH_REBUILT_CASES = 4, 30
CORE_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4)  # of each side of the grid
SWEEPS_SHOWN = 4
FLATTENED = "flattened PCA"


def sides(sizes: Sequence[int]) -> str:
    return " x ".join(map(str, sizes))


def pair_notes(fitted: FractalModel, held_out: Sample) -> Notes:
    """For each pair of classes, its held-out cases and how many of them its own SVM got right."""
    says_second = fitted.classifier_.margins(fitted.features(held_out.data)) > 0
    pairs = np.array(list(combinations(fitted.classes_, 2)))
    labels = held_out.labels[:, None]
    return {
        "pair_cases": ((labels == pairs[:, 0]) | (labels == pairs[:, 1])).sum(axis=0),
        "pair_hits": (labels == np.where(says_second, pairs[:, 1], pairs[:, 0])).sum(axis=0),
    }


def fractal_exhibits(evidence: Evidence, texture: Texture) -> list[Exhibit]:
    pairs = [" / ".join(pair) for pair in combinations(evidence.task.classes, 2)]
    return [
        _maps(evidence, texture),
        *_reconstructions(evidence),
        _cost(evidence),
        _pairwise(evidence, pairs),
        *_convergence(evidence, pairs),
    ]


def _maps(evidence: Evidence, texture: Texture) -> Gallery:
    examples = []
    for case in evidence.examples():
        region = evidence.region(case)
        plane = fullest_plane(region.mask)
        box = bounding_box(region.mask[plane])
        examples.append(slice_channels(region.pixels[plane][box], region.mask[plane][box], texture))
    limits = [(0.0, 1.0), *(_limits([each[index] for each in examples]) for index in range(1, 5))]
    scales = ", ".join(
        f"{name} {low:.2f} to {high:.2f}"
        for name, (low, high) in zip(CHANNELS[1:], limits[1:], strict=True)
    )
    return Gallery(
        title="Fractal maps",
        caption="The widest slice of the most surely recognised liver of each class. Brighter is "
        f"rougher; black to white is {scales}.",
        rows=[
            [
                Picture(label=f"{label}: {name}", pixels=channel, limits=scale)
                for name, channel, scale in zip(CHANNELS, channels, limits, strict=True)
            ]
            for label, channels in zip(evidence.task.classes, examples, strict=True)
        ],
    )


def _limits(maps: Sequence[Array]) -> tuple[float, float]:
    """The central 98% of the dimensions, widened to at least 0.1."""
    values = np.concatenate([[2.0], *(dimensions.ravel() for dimensions in maps)])
    low, high = np.nanpercentile(values, [1, 99])
    return float(low), float(max(high, low + 0.1))


def _reconstructions(evidence: Evidence) -> list[Exhibit]:
    sample = evidence.sample
    rebuilder = HeldOutReconstruction(Part(sample.data, 0), sample.patients)
    shape = rebuilder.shape
    sizes = list(dict.fromkeys(tuple(ceil(share * n) for n in shape) for share in CORE_SHARES))
    names = [*(sides(ranks[::-1]) for ranks in sizes), FLATTENED]
    cases = _cases_to_rebuild(evidence)
    correlations = []
    pictures: list[list[Picture]] = []
    for case in cases:
        volume = rebuilder.volumes[case]
        rebuilt = [*rebuilder.by_gndpca(case, sizes, evidence.fitted.sweeps)]
        rebuilt.append(rebuilder.by_flattened_pca(case))
        correlations.append([normalised_correlation(volume, other) for other in rebuilt])
        if len(pictures) < REBUILT_CASES:
            label = evidence.task.classes[sample.labels[case]]
            pictures.append(_middle_slices([label, *names], [volume, *rebuilt]))

    count = round(np.mean([len(rebuilder.training_rows(case)) for case in cases]))
    rates = [core_compression(shape, ranks, count) for ranks in sizes]
    rates.append(flat_compression(shape, count - 1, count))
    gallery = Gallery(
        title="Held-out reconstructions",
        caption="The middle slice of a liver's grey channel, then the same slice rebuilt from "
        "growing cores and by PCA of flattened volumes. No model saw that patient.",
        rows=pictures,
    )
    return [gallery, _correlation_table(names, np.array(correlations), rates, len(sample))]


def _cases_to_rebuild(evidence: Evidence) -> list[int]:
    """The classes take turns, each offering its cases in order."""
    labels = evidence.sample.labels
    turn = (labels[:, None] == np.unique(labels)).cumsum(axis=0)[np.arange(len(labels)), labels]
    count = THOROUGH_REBUILT_CASES if evidence.task.thorough else REBUILT_CASES
    return [int(case) for case in np.lexsort((labels, turn))[:count]]


def _middle_slices(names: Sequence[str], volumes: Sequence[Array]) -> list[Picture]:
    return [
        Picture(label=name, pixels=np.array(volume[len(volume) // 2]), limits=(0, 1))
        for name, volume in zip(names, volumes, strict=True)
    ]


def _correlation_table(
    names: Sequence[str], correlations: Array, rates: Sequence[float], cohort: int
) -> Table:
    return Table(
        title="Held-out normalised correlation and compression rate",
        caption=f"The grey channel of {len(correlations)} of the {cohort} livers, each rebuilt by "
        "models of all the other patients. Normalised correlation is the cosine of a volume and "
        "its reconstruction. The rate is the numbers in the training volumes over those in their "
        "cores, the bases and the mean. Flattened PCA keeps every component.",
        columns=["Core", "Mean correlation", "Lowest correlation", "Compression rate"],
        rows=[
            [name, f"{column.mean():.4f}", f"{column.min():.4f}", f"{rate:.1f} to 1"]
            for name, column, rate in zip(names, correlations.T, rates, strict=True)
        ],
    )


def _cost(evidence: Evidence) -> Lines:
    ranks = evidence.fitted.ranks
    sweeps = max(SWEEPS_SHOWN, evidence.fitted.sweeps)
    energies = GNDPCA(ranks, sweeps).fit(Part(evidence.sample.data, 0)).energies_
    return Lines(
        title="Cost against sweeps",
        caption="The squared error of rebuilding every liver's grey channel, as a share of the "
        f"cohort's variance. The model stops after {evidence.fitted.sweeps} sweeps.",
        x_label="Sweeps",
        y_label="Cost (% of variance)",
        series={sides(ranks[::-1]): (np.arange(sweeps + 1), 100 * (1 - energies))},
    )


def _pairwise(evidence: Evidence, pairs: Sequence[str]) -> Table:
    hits, cases = (
        np.sum([notes[key] for notes in evidence.notes], axis=0)
        for key in ("pair_hits", "pair_cases")
    )
    machines = evidence.fitted.classifier_.machines_
    return Table(
        title="Each pairwise SVM",
        caption="Accuracy on the held-out cases of its two classes, over all folds. C and gamma "
        "are those of the saved model.",
        columns=["Classes", "Held-out accuracy", "C", "gamma"],
        rows=[
            [pair, float(accuracy), f"{machine.C:.2f}", f"{machine.gamma_:.4f}"]
            for pair, accuracy, machine in zip(pairs, hits / cases, machines, strict=True)
        ],
    )


def _convergence(evidence: Evidence, pairs: Sequence[str]) -> list[Exhibit]:
    colony = evidence.fitted.classifier_
    series = {
        pair: (np.arange(colony.cycles) + 1, np.pad(best, (0, colony.cycles - len(best)), "edge"))
        for pair, best in zip(pairs, colony.histories_, strict=True)
        if len(best)
    }
    lines = Lines(
        title="The colonies' convergence",
        caption="The best inner accuracy so far, for each SVM of the saved model. It is the best "
        "of many tries, so it flatters: quote the held-out accuracy. A colony that reaches the "
        "target stops, and its line runs on flat.",
        x_label="Cycle",
        y_label="Inner accuracy",
        series=series,
    )
    return [lines] if series else []
