"""CPSO: a particle swarm over an SVM's C and gamma, then a local search along each."""

from typing import Any

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.learn.base import draw_seed
from hepatex.learn.svm.objective import SvmObjective
from hepatex.search.local import axis_search
from hepatex.search.swarm import particle_swarm

# Powers of ten for (C, gamma), wide enough for features scaled to [0, 1].
LOWER, UPPER = (-1.0, -2.0), (2.0, 2.0)
LOCAL_STEP, LOCAL_REACH = 0.05, 3
UNTUNED = 10.0, 1.0


def tune_svm(
    objective: SvmObjective,
    *,
    particles: int = 10,
    evaluations: int = 100,
    random_state: Any = None,
) -> tuple[float, float]:
    """The best (C, gamma) found, or `UNTUNED` when no patient can be held out."""
    if not objective.splits:
        return UNTUNED

    def accuracy(powers: Floats) -> Floats:
        return objective(10 ** powers.round(6))  # rounded, so that a return visit is recognised

    random = np.random.default_rng(draw_seed(random_state))
    found = particle_swarm(
        accuracy, LOWER, UPPER, particles=particles, evaluations=evaluations, random=random
    )
    found = axis_search(accuracy, found, LOWER, UPPER, step=LOCAL_STEP, reach=LOCAL_REACH)
    C, gamma = (10 ** found.position.round(6)).tolist()
    return C, gamma
