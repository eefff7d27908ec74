"""Names for rows that have none, made from their content so that row order does not matter."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from hepatex.core.cohort import Case
from hepatex.io.files import stem
from hepatex.io.grouping import group_by


def with_names(cases: Sequence[Case]) -> list[Case]:
    """Name each nameless case, adding detail only where two would share a name."""
    names = [case.name or _plain_name(case) for case in cases]
    for refine in (_add_folders, _add_mask, _add_patient, _add_digest):
        for name, places in group_by(range(len(names)), names.__getitem__).items():
            if len(places) > 1:
                _refine(refine, name, [p for p in places if not cases[p].name], cases, names)
    taken = {case.name for case in cases}
    copies: Counter[str] = Counter()
    named = []
    for case, plain in zip(cases, names, strict=True):
        name = plain
        while not case.name and name in taken:  # the rows are the same in every cell
            copies[plain] += 1
            name = f"{plain}#{copies[plain] + 1}"
        taken.add(name)
        named.append(replace(case, name=name))
    return named


def _refine(
    refine: Callable[[str, list[Case]], list[str]],
    name: str,
    places: list[int],
    cases: Sequence[Case],
    names: list[str],
) -> None:
    finer = refine(name, [cases[place] for place in places])
    if len(set(finer)) > 1:
        for place, finer_name in zip(places, finer, strict=True):
            names[place] = finer_name


def _plain_name(case: Case) -> str:
    square = case.square
    parts = [
        stem(case.image) if case.image else case.patient,
        case.series and f"series{case.series}",
        case.slice is not None and f"slice{case.slice}",
        case.instance is not None and f"instance{case.instance}",
        square and f"x{square.x}_y{square.y}",
    ]
    return "_".join(part for part in parts if isinstance(part, str) and part) or "case"


def _add_folders(name: str, cases: list[Case]) -> list[str]:
    """Only the folders in which the paths differ."""
    folders = [case.image.parent.parts if case.image else () for case in cases]
    common = set.intersection(*map(set, folders)) if folders else set()
    return ["/".join([*(p for p in parts if p not in common), name]) for parts in folders]


def _add_mask(name: str, cases: list[Case]) -> list[str]:
    return [
        "_".join(filter(None, [name, stem(case.mask) if case.mask else "", case.mask_label]))
        for case in cases
    ]


def _add_patient(name: str, cases: list[Case]) -> list[str]:
    return ["_".join(filter(None, [case.patient, name])) for case in cases]


def _add_digest(name: str, cases: list[Case]) -> list[str]:
    return [f"{name}_{_digest(case)}" for case in cases]


def _digest(case: Case) -> str:
    files = [path.parts[-2:] for path in (case.image, case.mask) if path]
    content = files, case.label, case.centre, case.square, sorted(case.extra.items())
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:8]
