"""Who is in a study: its cases, their classes, and which of them belong together."""

import re
from collections import Counter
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

NO_CENTRE = "(not given)"


@dataclass(frozen=True, eq=False)
class Roster:
    cases: Sequence[Case]
    classes: tuple[str, ...]
    labels: Ints
    centres: Sequence[str]
    ids_restart: bool  # each centre numbers its own patients, so equal ids are different people
    patients: Ints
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
        people, centres = list(map(_person, cases)), _centres(cases)
        restart = _ids_restart(people, centres)
        return cls(
            cases=cases,
            classes=classes,
            labels=np.array([folded.index(name.casefold()) for name in names], dtype=int),
            centres=centres,
            ids_restart=restart,
            patients=codes(zip(centres, people, strict=True) if restart else people),
            groups=link(codes(id_key(case) or _person(case) for case in cases), duplicates),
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
    def people(self) -> Ints:
        """Like `groups`, but trusting that ids restart at each centre."""
        return link(self.patients, self.duplicates) if self.ids_restart else self.groups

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


def id_key(case: Case) -> str | None:
    """Equal for ids that may be one, since spreadsheets turn 007 into 7 or 7.0."""
    return case.patient and re.sub(r"^0*([0-9]+?)(\.0)?$", r"\1", case.patient.casefold())


def _person(case: Case) -> Hashable:
    """Without an id a row stands alone, but the rows of one scan are still one person."""
    return case.patient or (scan_of(case),)


def _centres(cases: Sequence[Case]) -> list[str]:
    """A blank takes the centre of the patient's other rows."""
    stated = {_person(case): case.centre for case in cases if case.centre}
    return [case.centre or stated.get(_person(case), NO_CENTRE) for case in cases]


def _ids_restart(people: Sequence[Hashable], centres: Sequence[str]) -> bool:
    """Whether most ids of some centre recur at another, as when each counts from 1."""
    pairs = set(zip(people, centres, strict=True))
    centres_of = Counter(person for person, _ in pairs)
    everyone = Counter(centre for _, centre in pairs)
    recurring = Counter(centre for person, centre in pairs if centres_of[person] > 1)
    return any(count > max(everyone[centre] / 2, 2) for centre, count in recurring.items())
