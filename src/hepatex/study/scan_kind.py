"""The kind of scan that a model was trained on, and so can judge."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from hepatex.core.cohort import Case
from hepatex.core.facts import Facts
from hepatex.study.intake import Intake, kind_in_words
from hepatex.study.survey import image_of


@dataclass(frozen=True)
class ScanKind:
    dimensions: Annotated[tuple[int, ...], Meta(min_length=1)]
    units: str
    modalities: tuple[str, ...]  # those that the files stated
    regions: tuple[str, ...]  # from `region_kind`

    @classmethod
    def of(cls, intake: Intake) -> "ScanKind":
        facts = [intake.facts[case.row] for case in intake.cases]
        modalities = sorted({each.modality for each in facts if each.modality})
        regions = sorted(set(map(region_kind, intake.cases)))
        dimensions = sorted({each.dimensions for each in facts})
        return cls(tuple(dimensions), facts[0].units, tuple(modalities), tuple(regions))

    def reject_unlike(self, intake: Intake, *, any_dimensions: bool) -> None:
        for case in intake.cases:
            if mismatch := self._mismatch(case, intake.facts[case.row], any_dimensions):
                intake.reject(case, f"{image_of(case)} {mismatch}")

    def _mismatch(self, case: Case, facts: Facts, any_dimensions: bool) -> str | None:
        found = kind_in_words(None if any_dimensions else facts.dimensions, facts.units)
        expected = kind_in_words(None if any_dimensions else self.dimensions[0], self.units)
        if found != expected:
            return f"gives {found}, but the model expects {expected}"
        if facts.modality and self.modalities and facts.modality not in self.modalities:
            return f"is {facts.modality}, but the model expects {' or '.join(self.modalities)}"
        if self.regions == ("mask",) and case.mask is None:
            return "has no mask, but the model was trained on masks and expects one"
        return None


def region_kind(case: Case) -> str:
    return "mask" if case.mask else "square" if case.square else "whole"
