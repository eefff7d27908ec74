"""95% intervals that cover both the sampling of patients and the training of the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from hepatex.core.arrays import Floats

# Both come from simulations that refit models. The bound below is seldom reached:
SHARE_OF_BOUND = 0.7
# The training variance, as a share of the sampling variance, when one repeat cannot show it:
ASSUMED_TRAINING_SHARE = 0.5


@dataclass(frozen=True)
class Score:
    """A value with its 95% interval. All three are NaN when it is undefined."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if np.isnan(self.value):
            return "undefined"
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


UNDEFINED = Score(np.nan, np.nan, np.nan)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A score, with how far each patient pulls it in each repeat."""

    value: float
    influence: Floats  # (repeats, patients)
    patients: int  # how many it rests on
    folds: int | None  # None when the model was fixed

    def score(self) -> Score:
        """Wilson's interval, for as many independent trials as would give this variance."""
        if np.isnan(self.value):
            return UNDEFINED
        share, variance = self.value, self._variance()
        trials = share * (1 - share) / variance if variance > 1e-12 else self.patients
        pull = self._quantile() ** 2 / trials
        reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
        return Score(share, float(np.clip(low, 0, share)), float(np.clip(high, share, 1)))

    def minus(self, other: "Estimate") -> Score:
        """The paired difference from another model's score on the same folds."""
        gap = self.value - other.value
        paired = replace(self, influence=self.influence - other.influence)
        reach = self._quantile() * float(np.sqrt(paired._variance()))
        return UNDEFINED if np.isnan(gap) else Score(gap, max(gap - reach, -1), min(gap + reach, 1))

    def _quantile(self) -> float:
        return float(stdtrit(max(self.patients - 1, 1), 0.975))

    def _variance(self) -> float:
        """The patients' sampling variance, plus what their part in training adds.

        Each patient also trains the models that judge the others, so the folds' errors covary,
        by at most the variance that training causes. Repeats redraw one in `folds` of the
        training patients and so show that share of it. It cannot exceed one repeat's variance.
        """
        correction = self.patients / max(self.patients - 1, 1)
        sampling = (self.influence.mean(axis=0) ** 2).sum()
        if self.folds is None:
            return float(correction * sampling)
        if len(self.influence) == 1:
            return float(correction * sampling * (1 + ASSUMED_TRAINING_SHARE))
        between_repeats = self.influence.var(axis=0, ddof=1).sum()
        one_repeat = (self.influence**2).sum(axis=1).mean()
        bound = min(self.folds * between_repeats, one_repeat)
        return float(correction * (sampling + SHARE_OF_BOUND * bound))


def average(estimates: Sequence[Estimate]) -> Estimate:
    """The plain mean of those that are defined."""
    defined = [estimate for estimate in estimates if not np.isnan(estimate.value)]
    if not defined:
        return estimates[0]
    everyone = defined[0].influence.shape[1]
    return Estimate(
        value=float(np.mean([estimate.value for estimate in defined])),
        influence=np.mean([estimate.influence for estimate in defined], axis=0),
        patients=min(len(defined) * min(estimate.patients for estimate in defined), everyone),
        folds=defined[0].folds,
    )
