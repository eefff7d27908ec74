"""The bag estimators, at their defaults, on Musk1, Elephant and Fox."""

import time

import numpy as np
import pandas as pd
from sklearn.model_selection import (
    LeaveOneOut,
    StratifiedKFold,
    cross_val_score,
    cross_validate,
)
from threadpoolctl import threadpool_limits
from timing import DATA

from hepatex import IOMIL, MISVM, WEMISVM, CitationKNN

ESTIMATORS = {
    "IOMIL": IOMIL(random_state=0),
    "IOMIL, threshold auto": IOMIL("auto", random_state=0),
    "CitationKNN": CitationKNN(),
    "WEMISVM": WEMISVM(random_state=0),
    "MISVM, mi": MISVM("mi"),
    "MISVM, MI": MISVM("MI"),
}
FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)


def read_bags(name):
    groups = [rows for _, rows in pd.read_csv(DATA / "bags" / f"{name}.csv.gz").groupby("bag")]
    bags = [rows.drop(columns=["bag", "label"]).to_numpy() for rows in groups]
    return bags, np.array([rows["label"].iloc[0] for rows in groups])


def main():
    for name in "musk1", "elephant", "fox":
        bags, labels = read_bags(name)
        for title, estimator in ESTIMATORS.items():
            start = time.process_time()
            scores = cross_validate(
                estimator, bags, labels, cv=FOLDS, scoring=["accuracy", "roc_auc"]
            )
            seconds = (time.process_time() - start) / FOLDS.get_n_splits()
            print(
                f"{name}, {title}: accuracy {scores['test_accuracy'].mean():.3f}, "
                f"AUC {scores['test_roc_auc'].mean():.3f}, {seconds:.2f} s a fold"
            )
        accuracy = cross_val_score(CitationKNN(), bags, labels, cv=LeaveOneOut()).mean()
        print(f"{name}, CitationKNN, leave-one-out: accuracy {accuracy:.3f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
