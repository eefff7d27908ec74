from itertools import product

import numpy as np
from sklearn.datasets import make_circles

from hepatex.learn.svm.cpso import LOWER, UNTUNED, UPPER, tune_svm
from hepatex.learn.svm.objective import SvmObjective


def test_matches_a_grid_of_four_times_the_budget_and_repeats():
    X, y = make_circles(200, noise=0.15, factor=0.6, random_state=0)
    objective = SvmObjective(X / 3, y, random_state=0)
    tuned = tune_svm(objective, random_state=0)
    assert objective([tuned])[0] == max(objective.scores.values())
    grid = objective(list(product(*np.logspace(LOWER, UPPER, 20).T)))
    assert objective([tuned])[0] >= grid.max() - 0.01 > np.median(grid)
    assert tune_svm(objective, random_state=0) == tuned


def test_is_not_tuned_when_no_patient_can_be_held_out():
    X, y = make_circles(20, random_state=0)
    assert tune_svm(SvmObjective(X, y, groups=y)) == UNTUNED
