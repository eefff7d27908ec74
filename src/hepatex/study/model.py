"""A fitted recipe, with all that is needed to apply it to new cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hepatex.core.arrays import Floats
from hepatex.core.description import Vector
from hepatex.core.errors import InputError
from hepatex.core.recipe import Recipe
from hepatex.io.sheet import read_cohort
from hepatex.learn.calibration import Calibrated
from hepatex.learn.envelope import Envelope
from hepatex.study.columns import SheetColumn
from hepatex.study.descriptions import Held, digests, stack
from hepatex.study.frames import case_frame
from hepatex.study.intake import Intake
from hepatex.study.scan_kind import ScanKind, region_kind
from hepatex.study.workshop import PathLike, Progress, Workshop, open_workshop

FEATURES = "features"
WATCHED_FACTS = ("mean brightness", "region size", "spacing")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model:
    recipe: Recipe[Any]
    classes: tuple[str, ...]
    features: tuple[str, ...]  # a vector's names
    sheet_columns: tuple[SheetColumn, ...]
    scan_kind: ScanKind | None
    estimator: Calibrated
    envelopes: Mapping[str, Envelope]
    simulated: bool
    source: Path | None = None  # the file it was loaded from

    def __repr__(self) -> str:
        return f"<Model {self.recipe.name}: {', '.join(self.classes)}>"

    def predict(
        self,
        cohort: PathLike | pd.DataFrame,
        *,
        maps: PathLike | None = None,
        skip_bad: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        cache: PathLike | None = None,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """A row for each case, in the sheet's order. With `maps`, heat maps go to that folder."""
        if maps is not None and not self.recipe.locates:
            raise InputError(
                f"A {self.recipe.name} model makes no heat maps. Leave out --maps, or train lesion."
            )
        require = ["image"] if self.recipe.reads_scans else []
        intake = Intake(read_cohort(cohort, require=require), skip_bad=skip_bad)
        if maps is not None:
            from hepatex.study.heat_maps import check_map_folder, write_heat_maps

            check_map_folder(Path(maps), intake.cohort.cases)
        with open_workshop(jobs=jobs, scheduler=scheduler, cache=cache, progress=progress) as shop:
            descriptions = self._admit(intake, shop)
            columns = self._answers(intake, descriptions) if descriptions else {}
            if maps is not None:
                fitted = self.estimator.estimator_
                columns |= write_heat_maps(self.recipe, fitted, intake.cases, Path(maps), shop)
        frame = case_frame(intake, columns, labelled=False)
        frame = frame.reindex(columns=list(dict.fromkeys([*self._columns(), *frame.columns])))
        if self.simulated:
            frame.attrs["remarks"].append("The model was trained on simulated data.")
        return frame

    def _admit(self, intake: Intake, workshop: Workshop) -> list[Held]:
        """Describe an intake's cases, refusing those that are unlike the training data."""
        intake.read_columns(self.sheet_columns)
        described = None
        if self.scan_kind is None:
            intake.set_aside_blank_rows(self.sheet_columns)
        else:
            described = intake.describe(self.recipe, workshop)
            self.scan_kind.reject_unlike(intake, any_dimensions=self.recipe.locates)
        intake.settle()
        descriptions = intake.join(described, self.sheet_columns)
        first = descriptions[0] if descriptions else None
        if isinstance(first, Vector) and first.names != self.features:
            raise InputError("These scans give other features than the model was trained on.")
        return descriptions

    def _columns(self) -> list[str]:
        peak = ["peak_x", "peak_y", "peak_slice"] if self.recipe.locates else []
        chances = [f"p_{name}" for name in self.classes]
        return ["case", "patient", "predicted", *chances, *peak, "unusual", "note"]

    def _answers(self, intake: Intake, descriptions: Sequence[Any]) -> dict[str, Any]:
        try:
            probabilities, predicted = self.estimator.judge(stack(descriptions))
            if not np.isfinite(probabilities).all():
                raise ValueError("it gives probabilities that are not numbers")
            columns = {"predicted": [self.classes[label] for label in predicted]}
            columns |= zip((f"p_{name}" for name in self.classes), probabilities.T, strict=True)
            if self.recipe.locates:
                columns |= self._peaks(descriptions)
            return columns | self._warnings(intake, descriptions)
        except Exception as error:
            if self.source is None:
                raise
            # A file can be well formed and still hold parts that do not fit together.
            raise InputError(
                f"{self.source} is damaged: its parts do not fit together ({error}). "
                "Copy it again from the study that made it."
            ) from error

    def _peaks(self, bags: Sequence[Any]) -> dict[str, Any]:
        fitted = self.estimator.estimator_
        peaks = np.array([bag.positions[self.recipe.peak(fitted, bag)] for bag in bags]).round()
        return {
            name: pd.array(values, dtype="Int64")
            for name, values in zip(("peak_x", "peak_y", "peak_slice"), peaks.T, strict=True)
        }

    def _warnings(self, intake: Intake, descriptions: Sequence[Held]) -> dict[str, Any]:
        watched = watched_values(intake, descriptions)
        far = {
            name: envelope.is_far(watched[name])
            for name, envelope in self.envelopes.items()
            if name in watched and watched[name].shape[1:] == envelope.low.shape
        }
        if self.scan_kind is not None:
            # Slices are no measure for the size or features of a whole scan, nor the reverse.
            dimensions = [intake.facts[case.row].dimensions for case in intake.cases]
            for name in far.keys() & {FEATURES, "region size"}:
                far[name] &= np.isin(dimensions, self.scan_kind.dimensions)
            kinds = list(map(region_kind, intake.cases))
            far["kind of region"] = ~np.isin(kinds, self.scan_kind.regions)
        reasons = [[name for name in far if far[name][row]] for row in range(len(descriptions))]
        blanks = [np.isnan(values).sum() for values in intake.numbers(self.sheet_columns)]
        return {
            "unusual": pd.array([bool(names) for names in reasons], dtype="boolean"),
            "note": list(map(_note, reasons, blanks)),
        }


def _note(far_in: Sequence[str], blanks: int) -> str | None:
    notes = [f"far outside the training data in {' and '.join(far_in)}"] if far_in else []
    if blanks:
        notes.append(f"blank values filled with training medians: {blanks}")
    return "; ".join(notes) or None


def watched_values(intake: Intake, descriptions: Sequence[Held]) -> dict[str, Floats]:
    """What a model compares with the range of its training data, by name."""
    shortcuts = intake.shortcut_values()
    return {FEATURES: digests(descriptions)} | {
        name: shortcuts[name] for name in WATCHED_FACTS if name in shortcuts
    }
