"""One feature search at the paper's budget, against a BLAS fitness and sklearn-genetic-opt."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from PIL import Image
from threadpoolctl import threadpool_limits
from timing import DATA, compare, cpu_seconds

from hepatex import GeneticSelector, SwarmSelector
from hepatex.features.fusion_set import hff
from hepatex.learn.scaling import RangeScaler

EVALUATIONS = 20_000


def random_table(rows):
    """Independent columns with weak signal: the hardest case, as searches settle slowly."""
    random = np.random.default_rng(0)
    patients = np.arange(rows) // 4
    labels = patients % 3
    X = random.normal(size=(rows, 235)) + 0.15 * random.normal(size=(3, 235))[labels]
    return X, labels, patients


def real_table(rows):
    folder = DATA / "fatty-liver-us"
    sheet = pd.read_csv(folder / "cohort.csv").sample(rows, random_state=0)
    X = hff([np.array(Image.open(folder / name)) for name in sheet["image"]]).to_numpy()
    return X, pd.factorize(sheet["label"])[0], pd.factorize(sheet["patient"])[0]


def blas_fitness(X, labels, patients, calls):
    """Only the fitness calls, with no search around them."""
    columns = np.ascontiguousarray(RangeScaler().fit_transform(X).T, dtype=np.float32)
    barred = np.where(patients[:, None] == patients, np.inf, 0).astype(np.float32)
    one_hot = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    masks = np.random.default_rng(0).random((calls, len(columns))) < 0.5

    def fitness(mask):
        chosen = columns[mask]
        ranks = (-2 * chosen.T) @ chosen
        ranks += np.einsum("ij,ij->j", chosen, chosen)
        ranks += barred
        ninth = np.partition(ranks, 8, axis=1)[:, 8:9]
        votes = (ranks <= ninth).astype(np.float32) @ one_hot
        return np.count_nonzero(votes.argmax(axis=1) == labels) * len(mask) - len(chosen)

    return lambda: [fitness(mask) for mask in masks]


def against_blas(title, table, *, evaluations=EVALUATIONS, reach=None, rounds=1):
    searches = {
        "GA": GeneticSelector(generations=evaluations // 100, random_state=0),
        "PSO": SwarmSelector(evaluations=evaluations, random_state=0),
    }
    rival = blas_fitness(*table, evaluations)
    for name, search in searches.items():
        heading = f"{name}, {title}, {evaluations} evaluations"
        compare(heading, partial(search.fit, *table), rival, reach=reach, rounds=rounds)


def against_sklearn_genetic(X, labels, patients):
    from sklearn.model_selection import LeaveOneOut
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn_genetic import GAFeatureSelectionCV

    rival = GAFeatureSelectionCV(
        KNeighborsClassifier(9), cv=LeaveOneOut(), population_size=4, generations=1, verbose=False
    )
    ours = GeneticSelector(leave_out="row", random_state=0)
    with threadpool_limits(1):
        rival_seconds = cpu_seconds(lambda: rival.fit(RangeScaler().fit_transform(X), labels))
        our_seconds = cpu_seconds(lambda: ours.fit(X, labels))
    each = rival_seconds / len(rival.fitness_cache)
    print(
        f"sklearn-genetic-opt: {each:.2f} s an evaluation over {len(rival.fitness_cache)}; ours "
        f"{our_seconds / EVALUATIONS * 1e6:.0f} us, {each * EVALUATIONS / our_seconds:.0f}x"
    )


def peak_megabytes(table):
    tracemalloc.start()
    GeneticSelector(generations=1, random_state=0).fit(*table)
    return tracemalloc.get_traced_memory()[1] / 1e6


if __name__ == "__main__":
    against_blas("random 216 x 235", random_table(216), reach=5)
    if DATA.is_dir():
        against_blas("real 216 x 235", real_table(216), reach=5)
        against_blas("real 550 x 235", real_table(550), evaluations=2000)
    against_blas("random 5000 x 235", random_table(5000), evaluations=100)
    print(f"Peak memory of a search on 5000 x 235: {peak_megabytes(random_table(5000)):.0f} MB")
    against_sklearn_genetic(*random_table(216))
