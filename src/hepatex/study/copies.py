"""Cases that appear twice, within one cohort or across two."""

from collections.abc import Sequence
from typing import Any

from hepatex.core.cohort import Case
from hepatex.core.errors import InputError, Problem
from hepatex.study.columns import SheetColumn
from hepatex.study.intake import Intake
from hepatex.study.roster import Roster
from hepatex.validation.duplicates import Duplicate, find_duplicates

# So many equal fractions in two rows of a table are no coincidence.
TELLING_FRACTIONS = 5


def find_copies(intakes: Sequence[Intake], columns: Sequence[SheetColumn] = ()) -> list[Duplicate]:
    """Indices run through the usable cases of each intake in turn."""
    if intakes[0].facts:
        return find_duplicates([each.facts[case.row] for each in intakes for case in each.cases])
    rows: list[Any] = [vector for each in intakes for vector in each.join(None, columns)]
    first_seen: dict[bytes, int] = {}
    copies = []
    for index, values in enumerate(row.values for row in rows):
        first = first_seen.setdefault(values.tobytes(), index)
        if first != index and (values % 1 > 0).sum() >= TELLING_FRACTIONS:
            copies.append(Duplicate(first, index, exact=True, same_region=True))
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
        if case.patient:
            centres.setdefault(case.patient.casefold(), set()).add(_centre(case))
    shared = {
        case.row: Problem(case.row, case.name, f"patient {case.patient} is in the training cohort")
        for case in new
        if (theirs := centres.get((case.patient or "").casefold()))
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


def _row(case: Case) -> int:
    return case.row


def _centre(case: Case) -> str | None:
    return case.centre.casefold() if case.centre else None
