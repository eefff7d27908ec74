"""How often the intervals cover a refitted model's score on fresh, simulated patients."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from scipy.stats import mannwhitneyu

from hepatex.validation import scores
from hepatex.validation.splits import gather, patient_splits


@dataclass(frozen=True)
class World:
    patients: int = 50
    cases: int = 5
    features: int = 10
    signal: float = 1.2  # the distance between the classes' means
    within_patient: float = 0.7  # the share of variance that a patient's cases have in common
    prevalence: float = 0.5
    repeats: int = 3
    model: str = "ridge"

    def draw(self, random, patients):
        groups = np.repeat(np.arange(patients), random.integers(1, 2 * self.cases, patients))
        labels = (np.arange(patients) < self._ill(random, patients)).astype(int)[groups]
        shared = random.normal(size=(patients, self.features))[groups]
        values = np.sqrt(self.within_patient) * shared
        values += np.sqrt(1 - self.within_patient) * random.normal(size=values.shape)
        values[:, :3] += self.signal / np.sqrt(3) * labels[:, None]
        return values, labels, groups

    def _ill(self, random, patients):
        """As many as chance brings, but enough of each class for five folds."""
        return np.clip(random.binomial(patients, self.prevalence), 5, patients - 5)

    def judge(self, train, labels, test):
        if self.model == "neighbours":
            distances = (train**2).sum(axis=1) - 2 * test @ train.T
            chance = labels[np.argpartition(distances, 9, axis=1)[:, :9]].mean(axis=1)
        else:
            centre = train.mean(axis=0)
            known = train - centre
            scatter = known.T @ known + 0.2 * len(known) * np.eye(self.features)
            line = (test - centre) @ np.linalg.solve(scatter, known.T @ labels) + labels.mean()
            chance = expit(4 * (line - 0.5))
        return np.column_stack([1 - chance, chance]), (chance > 0.5).astype(int)


def coverage(world, studies, seed):
    """The share of studies whose interval holds the truth, for AUC and for accuracy."""
    random = np.random.default_rng(seed)
    covered = []
    for study in range(studies):
        values, labels, groups = world.draw(random, world.patients)
        splits = patient_splits(labels, groups, 5, world.repeats, study)
        answers = [world.judge(values[s.train], labels[s.train], values[s.test]) for s in splits]
        held_out = gather(splits, answers, labels, groups)

        fresh, truth, _ = world.draw(random, 1500)
        probabilities, predicted = world.judge(values, labels, fresh)
        sick, well = probabilities[truth == 1, 1], probabilities[truth == 0, 1]
        true_auc = mannwhitneyu(sick, well).statistic / len(sick) / len(well)
        auc, accuracy = scores.auc(held_out).score(), scores.accuracy(held_out).score()
        covered.append(
            [
                auc.low <= true_auc <= auc.high,
                accuracy.low <= np.mean(predicted == truth) <= accuracy.high,
            ]
        )
    return dict(zip(["auc", "accuracy"], np.mean(covered, axis=0), strict=True))
