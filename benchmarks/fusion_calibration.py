"""Which inner scores calibrate `ga-hff` best, on real labels and on labels shuffled by patient."""

import time
from collections import defaultdict

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.metrics import brier_score_loss, log_loss
from timing import DATA

from hepatex.core.recipe import Task
from hepatex.features.fusion_set import NAMES, hff
from hepatex.learn.calibration import Calibrated
from hepatex.learn.folds import inner_splits
from hepatex.learn.neighbours import KNN
from hepatex.recipes.hff import GeneticFusionRecipe

REPEATS = 3


class Prefitted:
    """A fitted model with given inner scores, so that one search serves every comparison."""

    def __init__(self, model, scores):
        self.predict_proba, self.out_of_fold_scores_ = model.predict_proba, scores

    def __sklearn_clone__(self):
        return self

    def fit(self, X, y, groups):
        return self


def votes_on_chosen_features(model, X, y, patients):
    scaled = model.subset_.scaler_.transform(X[:, model.subset_.columns])
    votes = np.empty((len(y), 2))
    for patient in np.unique(patients):
        own = patients == patient
        votes[own] = KNN().fit(scaled[~own], y[~own]).predict_proba(scaled[own])
    return votes


INNER_SCORES = {
    "votes on the chosen features": votes_on_chosen_features,
    "inner folds, a tenth of the budget": lambda model, *data: model.score_out_of_fold(*data, 0.1),
    "inner folds, the whole budget": lambda model, *data: model.score_out_of_fold(*data, 1.0),
}


def compare_calibrations(title, X, labellings, patients):
    truth, held_out, seconds = [], defaultdict(list), defaultdict(list)
    for seed, y in enumerate(labellings):
        for train, test in inner_splits(y, patients, 5, seed):
            data = X[train], y[train], patients[train]
            task = Task(classes=("normal", "steatosis"), columns=NAMES)
            model = GeneticFusionRecipe().estimator(task, seed).fit(*data)
            truth.extend(y[test])
            for name, inner_scores in INNER_SCORES.items():
                start = time.process_time()
                scores = inner_scores(model, *data)
                seconds[name].append(time.process_time() - start)
                calibrated = Calibrated(Prefitted(model, scores)).fit(*data)
                held_out[name].extend(calibrated.judge(X[test])[0][:, 1])
    print(f"{title} (prevalence alone: log loss {log_loss(y, np.full(len(y), y.mean())):.3f})")
    for name, p in held_out.items():
        p = np.array(p)
        print(
            f"  {name}: log loss {log_loss(truth, p):.3f}, Brier {brier_score_loss(truth, p):.3f}, "
            f"confidence {np.maximum(p, 1 - p).mean():.3f}, "
            f"accuracy {np.mean((p > 0.5) == truth):.3f}, {np.mean(seconds[name]):.2f} s a fold"
        )


if __name__ == "__main__":
    folder = DATA / "fatty-liver-us"
    sheet = pd.read_csv(folder / "cohort.csv")
    sheet = sheet[sheet["patient"] < "p40"]  # the rest are overlapping cuts of one picture
    X = hff([np.array(Image.open(folder / name)) for name in sheet["image"]]).to_numpy()
    y, patients = (pd.factorize(sheet[column], sort=True)[0] for column in ("label", "patient"))
    by_patient = y[np.unique(patients, return_index=True)[1]]
    random = np.random.default_rng(0)
    shuffles = [random.permutation(by_patient)[patients] for _ in range(REPEATS)]
    compare_calibrations("Real labels", X, [y] * REPEATS, patients)
    compare_calibrations("Shuffled labels", X, shuffles, patients)
