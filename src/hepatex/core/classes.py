"""The classes of a study, and which of them is the finding."""

from collections.abc import Sequence

from hepatex.core.errors import InputError, unknown

# Labels whose meaning is beyond doubt. Any others leave the choice to the user.
ABSENT = frozenset(
    [
        "0",
        "absent",
        "benign",
        "clear",
        "control",
        "false",
        "healthy",
        "low",
        "negative",
        "no",
        "none",
        "normal",
    ]
)
MALIGNANT = frozenset(
    ["cancer", "carcinoma", "hcc", "hepatoma", "malignant", "metastasis", "tumor", "tumour"]
)


def class_index(name: str, classes: Sequence[str]) -> int:
    """Where a class stands, however the user spaced or capitalised it."""
    folded = [each.casefold() for each in classes]
    if (wanted := name.strip().casefold()) not in folded:
        raise unknown("class", name, classes)
    return folded.index(wanted)


def find_positive(classes: Sequence[str], stated: str | None) -> int | None:
    if stated is not None:
        return class_index(stated, classes)
    present = [index for index, name in enumerate(classes) if name.casefold() not in ABSENT]
    malignant = [index for index, name in enumerate(classes) if name.casefold() in MALIGNANT]
    return next((found[0] for found in (present, malignant) if len(found) == 1), None)


def severity_order(classes: Sequence[str], mildest_first: Sequence[str]) -> list[int]:
    order = [class_index(name, classes) for name in mildest_first]
    if order and sorted(order) != list(range(len(classes))):
        raise InputError(
            f"--severity lists {', '.join(mildest_first)}; expected each of "
            f"{', '.join(classes)} once, mildest first."
        )
    return order
