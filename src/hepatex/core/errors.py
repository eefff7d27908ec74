"""What goes wrong through no fault of the program."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches


class InputError(ValueError):
    """A user's mistake. The message says what was found, what was expected and what to do."""


class WorkersLost(RuntimeError):
    """A worker or the cluster went away. Finished work stays in the cache."""


class NothingToScore(Exception):
    """A sound case that a recipe cannot judge, such as a slice with no liver. Says why."""


@dataclass(frozen=True)
class Problem:
    """What is wrong with one row of the sheet."""

    row: int
    case: str
    message: str

    def __str__(self) -> str:
        return f"row {self.row} ({self.case}): {self.message}"


class BadRows(InputError):
    """Every row that cannot be used, listed together."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems)
        self.problems = sorted(problems, key=lambda problem: problem.row)

    def __str__(self) -> str:
        count = len({problem.row for problem in self.problems})
        return "\n".join(
            [
                f"{count} {'row' if count == 1 else 'rows'} of the sheet cannot be used:",
                *(f"  {problem}" for problem in self.problems),
                "Fix them, or leave them out with --skip-bad.",
            ]
        )


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, suggesting the nearest."""
    choices = list(known)
    nearest = get_close_matches(name, choices, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    offer = f" Choose from: {', '.join(choices)}." if choices else " There are none to choose."
    return InputError(f"Unknown {kind} {name!r}.{hint}{offer}")
