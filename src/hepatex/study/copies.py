"""Cases that appear twice, within one cohort or across two."""

from collections.abc import Hashable, Sequence

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.core.cohort import Case
from hepatex.core.errors import InputError, Problem
from hepatex.study.columns import SheetColumn
from hepatex.study.intake import Intake
from hepatex.study.roster import Roster, id_key, scan_of
from hepatex.validation.duplicates import Duplicate, find_duplicates

# Two rows of a table that agree in so many decimal digits are no coincidence.
TELLING_DECIMALS = 8


def find_copies(intakes: Sequence[Intake], columns: Sequence[SheetColumn] = ()) -> list[Duplicate]:
    """Indices run through the usable cases of each intake in turn."""
    if intakes[0].facts:
        return find_duplicates([each.facts[case.row] for each in intakes for case in each.cases])
    cases = [case for each in intakes for case in each.cases]
    rows = [values for each in intakes for values in each.numbers(columns)]
    first_seen: dict[Hashable, int] = {}
    copies = []
    for index, (case, values) in enumerate(zip(cases, rows, strict=True)):
        first = first_seen.setdefault(values.tobytes(), index)
        if first != index and _decimals(values) >= TELLING_DECIMALS:
            copies.append(Duplicate(first, index, exact=True, same_region=True))
        elif case.image and (first := first_seen.setdefault(scan_of(case), index)) != index:
            copies.append(Duplicate(first, index, exact=True, same_region=False))
    return copies


def describe_copies(roster: Roster) -> list[Problem]:
    """A remark on each copy that the user should know of.

    Other regions of one picture, and a patient's own similar frames, are to be expected.
    """
    remarks = []
    for copy in roster.duplicates:
        first, second = sorted((roster.cases[copy.first], roster.cases[copy.second]), key=_row)
        repeated = copy.exact and copy.same_region
        differences = []
        if roster.patients[copy.first] != roster.patients[copy.second]:
            differences.append(f"another patient ({second.patient} and {first.patient})")
        if first.label != second.label and (repeated or (differences and copy.same_region)):
            differences.append(f"a conflicting label ({second.label} and {first.label})")
        if differences or repeated:
            likeness = "the same picture as" if copy.exact else "a near-duplicate of"
            under = f", under {' and '.join(differences)}" if differences else ""
            message = f"{likeness} row {first.row} ({first.name}){under}"
            remarks.append(Problem(second.row, second.name, message))
    return sorted(remarks, key=lambda remark: remark.row)


def refuse_overlap(known: Sequence[Case], new: Sequence[Case], copies: Sequence[Duplicate]) -> None:
    """An outside cohort shares no patient and no picture with the training one."""
    centres: dict[str, set[str | None]] = {}
    for case in known:
        if key := id_key(case):
            centres.setdefault(key, set()).add(_centre(case))
    shared = {
        case.row: Problem(case.row, case.name, f"patient {case.patient} is in the training cohort")
        for case in new
        if (theirs := centres.get(id_key(case) or ""))
        and (_centre(case) is None or theirs & {None, _centre(case)})
    }
    advice = (
        " If equal ids are different people, give both sheets a centre column that tells their "
        "hospitals apart."
        if shared
        else ""
    )
    for copy in copies:
        first, second = sorted((copy.first, copy.second))
        if first < len(known) <= second:
            case, twin = new[second - len(known)], known[first]
            message = f"the same picture as row {twin.row} ({twin.name}) of the training cohort"
            shared[case.row] = Problem(case.row, case.name, message)
    if shared:
        listed = "".join(f"\n  {shared[row]}" for row in sorted(shared))
        raise InputError(
            f"The test cohort overlaps the training cohort, which would inflate its score:{listed}"
            f"\nRemove these rows from one of the sheets.{advice}"
        )


def _decimals(values: Floats) -> int:
    known = values[np.isfinite(values)]
    return sum(int((known.round(places) != known).sum()) for places in range(4))


def _row(case: Case) -> int:
    return case.row


def _centre(case: Case) -> str | None:
    return case.centre.casefold() if case.centre else None
