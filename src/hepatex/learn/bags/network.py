"""Small networks that learn which instances give a bag its label."""

from typing import Any

import numpy as np
from scipy.special import logsumexp
from sklearn.utils import check_random_state

from hepatex.core.arrays import Floats, Ints, Mask
from hepatex.learn.bags.classifier import BagClassifier
from hepatex.learn.bags.data import Bags, LabelledBags
from hepatex.learn.bags.instance_network import InstanceNetwork, Lessons, shortlist, train_network
from hepatex.learn.folds import inner_splits

INNER_FOLDS = 5
CASES = 1000, 5000  # a pass is as long as the cohort, within these limits
FENCE = 4  # standard deviations; a network's guesses beyond its training range are not trusted
FLAT_SPREAD = 1e-5


class BagNetwork(BagClassifier, stored_as="bag_network"):
    """Averaged networks give each instance odds for each class; a bag sums its highest.

    The `background` class is the absence of evidence, and has constant odds; of two classes it is
    the one that is not `positive`. Each network leaves out a fold of patients, which gives scores
    for calibration without further fits.

    The last `optional` features may be all zero, for missing. Training hides them now and then.
    """

    scale = False

    def __init__(
        self,
        *,
        positive: Any = None,
        background: Any = None,
        optional: int = 0,
        rounds: int = 2,
        passes: int = 12,
        random_state: Any = None,
    ) -> None:
        self.positive = positive
        self.background = background
        self.optional = optional
        self.rounds = rounds
        self.passes = passes
        self.random_state = random_state

    def _fit(self, bags: LabelledBags) -> None:
        self._check_counts(optional=0, rounds=1, passes=1)
        random = check_random_state(self.random_state)
        self.findings_ = self._find_findings()
        self._fit_scaling(bags.instances)
        inputs = self._inputs(bags)
        self.largest_bag_ = int(bags.sizes.max())
        draws = self.passes * int(np.clip(len(bags), *CASES))
        self.networks_: list[InstanceNetwork] = []
        totals, counts = np.zeros((len(bags), len(self.classes_))), np.zeros((len(bags), 1))
        for _ in range(self.rounds):
            for training, held_out in _splits(bags, random):
                chances = np.zeros(len(bags))
                chances[training] = _chances(bags.labels[training], bags.patients[training])
                lessons = Lessons(inputs, bags.labels, chances, self.findings_, self.optional)
                self.networks_.append(train_network(lessons, draws, random))
                logits = self.networks_[-1].logits(inputs.instances)
                totals[held_out] += self._pool(inputs, logits)[held_out]
                counts[held_out] += 1
        self._held_out_scores = totals / np.where(counts, counts, np.nan)

    @property
    def out_of_fold_scores_(self) -> Floats:
        """As `decision_function`; NaN for a bag that could not be held out. It is not saved."""
        return self._decision(self._held_out_scores)

    def instance_odds(self, instances: Floats) -> Floats:
        """For each instance of one bag, the odds that it is a finding of any class."""
        logits = self._logits(self._inputs(self.scaled([instances])))
        return np.asarray(np.exp(logits, dtype=float).sum(axis=1))

    def _scores(self, bags: Bags) -> Floats:
        return self._pool(bags, self._logits(self._inputs(bags)))

    def _logits(self, inputs: Bags) -> Floats:
        total = sum(network.logits(inputs.instances) for network in self.networks_)
        return np.asarray(total / len(self.networks_))

    def _pool(self, bags: Bags, logits: Floats) -> Floats:
        rows, padding = shortlist(bags, logits)
        scores = np.zeros((len(bags), len(self.classes_)))
        scores[:, self.findings_] = logsumexp(logits[rows] + padding[..., None], axis=1)
        # A bag the size of several, such as a scan put to a model of slices, gets their mean odds.
        scores[:, self.findings_] -= np.log(np.maximum(bags.sizes / self.largest_bag_, 1))[:, None]
        return scores

    def _find_findings(self) -> Mask:
        """Which classes have instances of their own."""
        if len(self.classes_) == 2:
            return np.asarray(np.arange(2) == self.positive_index_)
        return np.array([label != self.background for label in self.classes_.tolist()])

    def _fit_scaling(self, instances: Floats) -> None:
        self.means_, spreads = instances.mean(axis=0), instances.std(axis=0)
        complete = ~self._lacks_optional(instances)
        if complete.any() and not complete.all():
            optional = instances[complete, -self.optional :]
            self.means_[-self.optional :] = optional.mean(axis=0)
            spreads[-self.optional :] = optional.std(axis=0)
        self.factors_ = np.divide(
            1, spreads, out=np.zeros_like(spreads), where=spreads > FLAT_SPREAD
        )

    def _lacks_optional(self, instances: Floats) -> Mask:
        if not self.optional:
            return np.zeros(len(instances), dtype=bool)
        return np.asarray(~instances[:, -self.optional :].any(axis=1))

    def _inputs(self, bags: Bags) -> Bags:
        """Standardised features, then 1 where the optional ones are missing or were never seen."""
        inputs = np.zeros((len(bags.instances), self.n_features_in_ + 1), np.float32)
        inputs[:, :-1] = bags.instances
        inputs[:, :-1] -= self.means_.astype(np.float32)
        inputs[:, :-1] *= self.factors_.astype(np.float32)
        if self.optional:
            lacking = self._lacks_optional(bags.instances)
            lacking |= not self.factors_[-self.optional :].any()
            inputs[lacking, -self.optional - 1 :] = np.append(np.zeros(self.optional), 1)
        return Bags(inputs.clip(-FENCE, FENCE, out=inputs), bags.sizes)


def _splits(bags: LabelledBags, random: np.random.RandomState) -> list[tuple[Ints, Ints]]:
    """Inner folds; or all bags and none held out, if there are too few patients."""
    everyone = np.arange(len(bags))
    splits = inner_splits(bags.labels, bags.patients, INNER_FOLDS, random)
    return splits or [(everyone, everyone[:0])]


def _chances(labels: Ints, patients: Ints) -> Floats:
    """Classes are drawn equally often, and a patient by the square root of their bags in it."""
    groups = patients * (labels.max() + 1) + labels
    weights = np.bincount(groups)[groups] ** -0.5
    weights /= np.bincount(labels, weights)[labels]
    return np.asarray(weights / weights.sum())
