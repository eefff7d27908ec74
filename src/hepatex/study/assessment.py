"""One model's held-out predictions with their scores."""

from dataclasses import dataclass
from functools import cached_property

from hepatex.core.arrays import Ints
from hepatex.study.roster import Roster
from hepatex.validation.held_out import HeldOut
from hepatex.validation.intervals import Estimate, Score
from hepatex.validation.scores import all_scores, auc


@dataclass(frozen=True, eq=False)
class Assessment:
    name: str
    cases: HeldOut
    patients: HeldOut
    classes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        name: str,
        held_out: HeldOut,
        roster: Roster,
        *,
        rows: Ints | None = None,
        by_vote: bool = False,
    ) -> "Assessment":
        """`rows` says which of the roster's cases were held out, if not all."""
        patients = roster.patients if rows is None else roster.patients[rows]
        return cls(name, held_out, held_out.by_patient(patients, by_vote=by_vote), roster.classes)

    @cached_property
    def case_scores(self) -> dict[str, Score]:
        return all_scores(self.cases, self.classes)

    @cached_property
    def patient_scores(self) -> dict[str, Score]:
        return all_scores(self.patients, self.classes)

    @property
    def auc(self) -> Score:
        return self._auc.score()

    def lead_over(self, other: "Assessment") -> Score:
        """The paired difference in AUC over cases. Both must come from the same folds."""
        return self._auc.minus(other._auc)

    @cached_property
    def _auc(self) -> Estimate:
        return auc(self.cases)
