"""What the report shows of a fusion study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.core.exhibits import Bars, Exhibit, Gallery, Lines, Picture, Table
from hepatex.core.image import Image, Region
from hepatex.core.recipe import Evidence, Notes, Sample
from hepatex.features.fusion_region import fusion_square
from hepatex.features.fusion_set import sub_bands
from hepatex.imaging.preview import preview
from hepatex.learn.fusion.classifier import FusionClassifier
from hepatex.recipes.hff_protocol import classifier_accuracies, protocol_table
from hepatex.recipes.hff_settings import FusionSettings

Spaces: TypeAlias = Mapping[str, Sequence[int]]

FEATURES_SHOWN = 25
BANDS_SHOWN = {
    "wavelet_00_00": "wavelet 00_00",
    "wavelet_10": "wavelet 10",
    "wavelet_01": "wavelet 01",
    "gabor_f2_a090": "Gabor f2, 90°",
    "gabor_f4_a090": "Gabor f4, 90°",
}
SECOND_LEVEL = "joined subsets"


def fold_notes(
    settings: FusionSettings, fitted: FusionClassifier, training: Sample, held_out: Sample
) -> Notes:
    fusion = fitted.fusion_
    searches = [*fusion.space_selectors_, fusion.final_selector_]
    notes: Notes = {
        "search_accuracy": fusion.final_selector_.accuracy_,
        "selected": fusion.support_,
        "histories": np.array([search.history_ for search in searches]),
        "candidates": [search.n_features_in_ for search in searches],
        "kept": [int(search.support_.sum()) for search in searches],
        "seconds": [search.search_seconds() for search in searches],
    }
    if settings.protocol == "paper":
        notes["accuracies"] = classifier_accuracies(settings, fusion, training, held_out)
    return notes


def exhibits(settings: FusionSettings, spaces: Spaces, evidence: Evidence) -> list[Exhibit]:
    searches = [*spaces, SECOND_LEVEL]
    return [
        *([protocol_table(settings, evidence)] if settings.protocol == "paper" else []),
        _how_often_chosen(evidence),
        _final_features(spaces, evidence),
        _convergence(searches, evidence.notes),
        _search_summary(searches, evidence.notes),
        _examples(settings, evidence),
    ]


def _how_often_chosen(evidence: Evidence) -> Bars:
    selected = np.array([notes["selected"] for notes in evidence.notes])
    shares = selected.mean(axis=0)
    shown = np.argsort(-shares, kind="stable")[: min(FEATURES_SHOWN, np.count_nonzero(shares))]
    return Bars(
        title="Features chosen most often",
        caption=f"{np.count_nonzero(shares)} of {len(shares)} features were chosen in at least one "
        f"of the {len(selected)} training folds, {selected.sum(axis=1).mean():.0f} at a time on "
        "average. Similar features stand in for one another, so one that is rarely chosen may "
        "still be informative.",
        value_label="Share of folds",
        values={evidence.task.columns[column]: float(shares[column]) for column in shown},
    )


def _final_features(spaces: Spaces, evidence: Evidence) -> Table:
    support = evidence.fitted.fusion_.support_
    chosen = {
        space: [evidence.task.columns[column] for column in columns if support[column]]
        for space, columns in spaces.items()
    }
    return Table(
        title="Features of the saved model",
        caption="Chosen on all cases.",
        columns=["Space", "Chosen", "Features"],
        rows=[[space, len(names), ", ".join(names)] for space, names in chosen.items()],
    )


def _convergence(searches: list[str], notes: Sequence[Notes]) -> Lines:
    histories = np.mean([fold["histories"] for fold in notes], axis=0)
    rounds = np.arange(1, histories.shape[1] + 1)
    return Lines(
        title="Convergence of the searches",
        caption="The best mask so far, averaged over the training folds. The search maximises "
        "this accuracy, so it overstates the accuracy on new patients.",
        x_label="Generation or swarm step",
        y_label="Training accuracy of 9-NN",
        series={name: (rounds, line) for name, line in zip(searches, histories, strict=True)},
    )


def _search_summary(searches: list[str], notes: Sequence[Notes]) -> Table:
    candidates, kept, histories, seconds = (
        np.mean([fold[key] for fold in notes], axis=0)
        for key in ("candidates", "kept", "histories", "seconds")
    )
    figures = np.column_stack([candidates.round(1), kept.round(1), histories[:, -1], seconds])
    return Table(
        title="Size and time of the searches",
        caption=f"Means over the training folds. One fold's searches took {seconds.sum():.2f} "
        "seconds of processor time in all.",
        columns=["Search", "Candidates", "Kept", "Training accuracy", "Seconds"],
        rows=[[name, *row] for name, row in zip(searches, figures.tolist(), strict=True)],
    )


def _examples(settings: FusionSettings, evidence: Evidence) -> Gallery:
    examples = [
        sub_bands(fusion_square(evidence.region(case), settings)) for case in evidence.examples()
    ]
    regions = [
        replace(_picture(example["orig"], name), limits=(0, 255))
        for name, example in zip(evidence.task.classes, examples, strict=True)
    ]
    bands = [
        _on_one_scale([_picture(example[band], label) for example in examples])
        for band, label in BANDS_SHOWN.items()
    ]
    return Gallery(
        title="A region of each class, and some of its sub-bands",
        caption="The case of each class that was recognised most surely when held out. "
        "Pictures in one column share a grey scale.",
        rows=list(zip(regions, *bands, strict=True)),
    )


def _picture(pixels: Floats, label: str) -> Picture:
    # Through `preview`, since a case with no mask or square may be a whole, lettered frame.
    return preview(Region(Image(pixels)), label)


def _on_one_scale(pictures: list[Picture]) -> list[Picture]:
    values = np.concatenate([picture.pixels.ravel() for picture in pictures])
    low, high = np.percentile(values, [0.5, 99.5]).tolist()
    return [replace(picture, limits=(low, high)) for picture in pictures]
