"""What a study needs from a recipe."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from hepatex.core.arrays import Floats, Ints
from hepatex.core.cohort import Cohort
from hepatex.core.description import Bag, Describer, S
from hepatex.core.exhibits import Exhibit

if TYPE_CHECKING:
    from hepatex.core.image import Region

# A scikit-learn classifier with `fit(X, y, groups=...)`, `predict`, and `predict_proba` or
# `decision_function`.
Classifier: TypeAlias = Any
# Dicts with text keys, lists, numbers, text and arrays.
Notes: TypeAlias = dict[str, Any]


def take(data: Any, rows: Ints) -> Any:
    """Some cases of a feature array, a list of bags or a lazy sequence of tensors."""
    return [data[row] for row in rows] if isinstance(data, list) else data[rows]


@dataclass(frozen=True, kw_only=True)
class Task:
    """The question that a study asks."""

    classes: tuple[str, ...]  # labels are indices into this
    positive: int | None = None  # the finding
    columns: tuple[str, ...] = ()  # the names of a vector's features, clinical ones last
    covariates: int = 0  # how many of the columns are clinical
    thorough: bool = False  # baselines were asked for, so costly extras are welcome

    @property
    def features(self) -> tuple[str, ...]:
        """The columns that are not clinical."""
        return self.columns[: len(self.columns) - self.covariates]


@dataclass(frozen=True, eq=False)
class Sample:
    """Cases as an estimator gets them."""

    data: Any
    labels: Ints
    patients: Ints

    def __getitem__(self, rows: Ints) -> "Sample":
        return Sample(take(self.data, rows), self.labels[rows], self.patients[rows])

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """What a finished evaluation offers to the report."""

    task: Task
    sample: Sample  # every case
    fitted: Classifier  # refitted on every case
    notes: Sequence[Notes]  # one for each fold, from `Recipe.notes`
    probabilities: Floats  # (cases, classes), held out, averaged over the repeats
    region: Callable[[int], "Region"]  # reads a case again

    def examples(self) -> list[int]:
        """For each class, the case that was recognised most surely when held out."""
        labels = self.sample.labels
        return [
            int(np.argmax(np.where(labels == label, self.probabilities[:, label], -1)))
            for label in range(len(self.task.classes))
        ]


class Recipe(Describer[S]):
    """A describe step and an estimator. The study calibrates and saves the estimator."""

    summary: ClassVar[str]  # what it is for, in a line
    finds: ClassVar[bool] = False  # one class is the finding, so `Task.positive` is always set
    # It searches slice by slice, so it has `peak` and `heat_map` and takes 2-D and 3-D alike.
    locates: ClassVar[bool] = False
    tabular: ClassVar[bool] = True  # it describes by a Vector, so clinical columns can join

    @property
    def reads_scans(self) -> bool:
        return type(self).sheet_columns is Recipe.sheet_columns

    @abstractmethod
    def estimator(self, task: Task, seed: int) -> Classifier:
        """A new, unfitted classifier. Called once before any fitting, to refuse bad settings."""

    @abstractmethod
    def method(self, task: Task) -> str:
        """Sentences for a paper's methods section, from the actual settings."""

    def baselines(
        self, task: Task, seed: int, training: Sample, fitted: Classifier
    ) -> Iterator[tuple[str, Classifier]]:
        """Fit and name each baseline. `fitted` is this fold's estimator, to share its work."""
        return iter(())

    def notes(self, task: Task, fitted: Classifier, training: Sample, held_out: Sample) -> Notes:
        """What `exhibits` needs from one fold. It never reaches a model.

        The study also reads `search_accuracy`, the share of training cases that a search
        claimed to get right, and `selected`, a mask over `Task.columns`.
        """
        return {}

    def exhibits(self, evidence: Evidence) -> list[Exhibit]:
        """This recipe's own part of the report."""
        return []

    def sheet_columns(self, cohort: Cohort) -> Sequence[str] | None:
        """The sheet's columns to take as features, for a recipe that reads no scans."""
        return None

    def peak(self, fitted: Classifier, bag: Bag) -> int:
        """Which instance is the most suspicious."""
        raise NotImplementedError

    def heat_map(self, fitted: Classifier, region: "Region") -> Floats:
        """Suspicion from 0 to 1 for each of `region.pixels`."""
        raise NotImplementedError
