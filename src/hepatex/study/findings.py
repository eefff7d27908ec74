"""Everything that a finished study found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hepatex.core.exhibits import Exhibit
from hepatex.core.recipe import Task
from hepatex.study.assessment import Assessment
from hepatex.study.material import Material
from hepatex.study.model import Model
from hepatex.study.options import Options
from hepatex.study.yardsticks import ImageSplit
from hepatex.validation.intervals import Score


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float | None  # the final model's; each fold chose its own
    sensitivity: Score
    specificity: Score


@dataclass(frozen=True)
class PermutationTest:
    null: str
    aucs: Sequence[float]
    p: float


@dataclass(frozen=True)
class Centre:
    name: str
    patients: int
    mixed: Assessment  # its cases in the ordinary folds
    left_out: Assessment | None  # by a model of the other centres


@dataclass(frozen=True)
class Centres:
    each: Sequence[Centre]
    left_out: Assessment | None  # all of them, each judged by the others


@dataclass(frozen=True, kw_only=True, eq=False)
class Finding:
    """One recipe's results."""

    model: Model
    task: Task
    assessment: Assessment
    describing_seconds: float  # a case
    training_seconds: Mapping[str, float]  # a fold, by the name of the recipe or baseline
    baselines: Sequence[Assessment] = ()
    test: Assessment | None = None
    operating_point: OperatingPoint | None = None
    called_milder: Score | None = None
    search_accuracy: float | None = None
    stability: float | None = None
    image_split: ImageSplit | None = None
    permutation: PermutationTest | None = None
    centres: Centres | None = None
    exhibits: Sequence[Exhibit] = ()

    @property
    def name(self) -> str:
        return self.model.recipe.name


@dataclass(frozen=True, kw_only=True, eq=False)
class Findings:
    options: Options
    training: Material
    recipes: Sequence[Finding]
    test: Material | None = None
    shortcuts: Sequence[Assessment] = field(default_factory=list)
    clinical: Assessment | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        return self.training.roster.classes

    @property
    def positive(self) -> int | None:
        return self.recipes[0].task.positive

    @property
    def simulated(self) -> bool:
        return any(each.intake.cohort.simulated for each in (self.training, self.test) if each)

    @property
    def best_shortcut(self) -> Assessment | None:
        return max(self.shortcuts, key=lambda shortcut: shortcut.auc.value, default=None)
