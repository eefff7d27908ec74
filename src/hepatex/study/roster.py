"""Who is in a study: its cases, their classes, and which of them belong together."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hepatex.core.arrays import Ints
from hepatex.core.cohort import Case
from hepatex.core.errors import InputError
from hepatex.validation.duplicates import Duplicate
from hepatex.validation.splits import groups_per_class


@dataclass(frozen=True, eq=False)
class Roster:
    cases: Sequence[Case]
    classes: tuple[str, ...]
    labels: Ints
    patients: Ints  # one id at two centres is two patients
    groups: Ints  # never split: all rows with one id, and with them the copies of their pictures
    duplicates: Sequence[Duplicate]

    @classmethod
    def of(
        cls,
        cases: Sequence[Case],
        duplicates: Sequence[Duplicate] = (),
        classes: Sequence[str] | None = None,
    ) -> "Roster":
        names = [case.label or "" for case in cases]
        classes = tuple(sorted(set(names)) if classes is None else classes)
        folded = [name.casefold() for name in classes]
        return cls(
            cases=cases,
            classes=classes,
            labels=np.array([folded.index(name.casefold()) for name in names], dtype=int),
            patients=codes((case.centre, _person(case)) for case in cases),
            groups=link(codes(map(_person, cases)), duplicates),
            duplicates=duplicates,
        )

    @property
    def patient_count(self) -> int:
        return len(np.unique(self.patients))

    @property
    def patients_per_class(self) -> Ints:
        return groups_per_class(self.labels, self.patients, len(self.classes))

    @property
    def cases_per_class(self) -> Ints:
        return np.bincount(self.labels, minlength=len(self.classes))

    @property
    def centres(self) -> list[str]:
        return [case.centre or "(not given)" for case in self.cases]

    def require_enough(self, folds: int) -> None:
        counts = groups_per_class(self.labels, self.groups, len(self.classes))
        listed = ", ".join(
            f"{name} {count}" for name, count in zip(self.classes, counts, strict=True)
        )
        if len(self.classes) < 2:
            raise InputError(
                f"The usable rows hold only one class (patients: {listed}); a study needs two or "
                "more. Check the label column."
            )
        if counts.min() < folds:
            linked = " Patients who share a picture count as one." if self.duplicates else ""
            remedy = f"Use --folds {counts.min()}, add" if counts.min() >= 2 else "Add"
            raise InputError(
                f"Too few patients for {folds} folds: each class needs at least {folds}, and the "
                f"counts are {listed}.{linked} {remedy} patients, or merge or drop the small class."
            )


def codes(keys: Iterable[Hashable]) -> Ints:
    """Equal keys get equal numbers, from 0 in order of appearance."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=int)


def link(owners: Ints, duplicates: Sequence[Duplicate]) -> Ints:
    """Merge the owners of rows that show the same picture."""
    if not duplicates:
        return owners
    ends = owners[[each.first for each in duplicates]], owners[[each.second for each in duplicates]]
    graph = coo_array((np.ones(len(duplicates)), ends), shape=(owners.max() + 1,) * 2)
    return np.asarray(connected_components(graph, directed=False)[1][owners], dtype=int)


def scan_of(case: Case) -> Hashable:
    return (case.image, case.series) if case.image else case.name


def _person(case: Case) -> Hashable:
    """Without an id a row stands alone, but the rows of one scan are still one person."""
    return case.patient.casefold() if case.patient else ("scan", scan_of(case))
