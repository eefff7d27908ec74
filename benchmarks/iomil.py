"""The `iomil` features beside scikit-image, CPSO beside cross_val_score, and a large cohort."""

import resource
import sys
from pathlib import Path

import numpy as np
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from timing import DATA, compare, cpu_seconds

from hepatex.core.recipe import Sample, Task
from hepatex.features.block_texture import block_features, textured_blocks
from hepatex.imaging.liver_square import cut_blocks, liver_square
from hepatex.io.regions import read_regions
from hepatex.io.sheet import read_cohort
from hepatex.learn.bags.block_choice import blocks_of_side
from hepatex.learn.scaling import RangeScaler
from hepatex.learn.svm.cpso import tune_svm
from hepatex.learn.svm.objective import SvmObjective
from hepatex.recipes.iomil import IomilRecipe

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import skimage_blocks

RECIPE = IomilRecipe()
TASK = Task(classes=("clear", "tumour"), positive=1)


def read_sheet():
    """Every slice described, and the pixels and mask of every twentieth."""
    cases = read_cohort(DATA / "liver-ct" / "slices.csv").cases
    bags, slices = [], []
    for row, region in enumerate(read_regions(cases, RECIPE.needs)):
        bags.append(RECIPE.describe(region).instances)
        if row % 20 == 0:
            slices.append((region.pixels.copy(), region.mask.copy()))
    labels = np.array([TASK.classes.index(case.label) for case in cases])
    patients = np.unique([case.patient for case in cases], return_inverse=True)[1]
    return Sample(bags, labels, patients), slices


def features(slices):
    compare(
        f"Preprocessing and features, {len(slices)} slices",
        lambda: [textured_blocks(liver_square(*each, 16)[0], 113, 16) for each in slices],
        lambda: [skimage_blocks.slice_features(*each) for each in slices],
        reach=10,
    )
    blocks = [cut_blocks(liver_square(*each, 16)[0], 113)[0] for each in slices]
    from_zero = [(each - 1).astype(np.uint8) for each in blocks]
    compare(
        "Of which, features from ready blocks",
        lambda: [block_features(each, 16) for each in blocks],
        lambda: [skimage_blocks.block_features(each) for each in from_zero],
    )


def cpso(sample, count):
    bags = blocks_of_side(sample.data, 113)
    owners = np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
    X, y = RangeScaler().fit_transform(np.vstack(bags)), sample.labels[owners]

    def ours():
        objective = SvmObjective(X, y, sample.patients[owners], max_rows=count, random_state=0)
        tune_svm(objective, random_state=0)
        return objective

    tried = ours()
    X_tried, y_tried = X[tried.rows], y[tried.rows]

    def rival():
        for C, gamma in tried.scores:
            cross_val_score(SVC(C=C, gamma=gamma), X_tried, y_tried, cv=tried.splits)

    title = f"CPSO, {len(tried.scores)} evaluations on {len(tried.rows)} instances"
    compare(title, ours, rival, reach=3, rounds=1)


def large_cohort(sample, copies=11):
    """Jittered copies of the sheet, as new patients: a test of cost, not of accuracy."""
    random = np.random.default_rng(0)
    bags = [bag.copy() for _ in range(copies) for bag in sample.data]
    for bag in bags:
        bag[:, 1:] *= random.normal(1, 0.05, bag[:, 1:].shape)
    patients = np.concatenate([copies * sample.patients + copy for copy in range(copies)])
    large = Sample(bags, np.tile(sample.labels, copies), patients)
    model = RECIPE.estimator(TASK, 0)
    fitting = cpu_seconds(lambda: model.fit(large.data, large.labels, large.patients))
    baselines = cpu_seconds(lambda: list(RECIPE.baselines(TASK, 0, large, model)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{len(large)} bags: fit {fitting:.1f} s, baselines {baselines:.1f} s, {peak:.2f} GB")


if __name__ == "__main__":
    with threadpool_limits(1):
        sample, slices = read_sheet()
        features(slices)
        for count in 200, 1000:
            cpso(sample, count)
        large_cohort(sample)
