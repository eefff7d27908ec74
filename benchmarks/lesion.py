"""The `lesion` recipe on the real CT slices: accuracy, localisation, rough masks and speed.

    python benchmarks/lesion.py [study] [variants] [speed]

`speed` needs PyRadiomics: set RIVAL_PYTHON to a Python that has it, if this one does not.
Tumour outlines are read only to score the peaks.
"""

import os
import resource
import subprocess
import sys
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel
import numpy as np
from processes import HEPATEX
from scipy import ndimage
from sklearn.metrics import roc_auc_score
from timing import DATA

import hepatex
from hepatex.core.image import Image, Region
from hepatex.core.recipe import Task
from hepatex.io.regions import read_regions
from hepatex.io.sheet import read_cohort
from hepatex.learn.folds import deal_patients
from hepatex.recipes.lesion import LesionRecipe

SHEET = DATA / "liver-ct" / "slices.csv"
TASK = Task(classes=("clear", "tumour"), positive=1)
FOLD_SEEDS = (101, 102, 103)  # not used while the recipe was designed
RECIPE = LesionRecipe()
RIVAL = """
import csv, functools, logging, pathlib, sys, SimpleITK
from radiomics import featureextractor
logging.disable(logging.WARNING)
sheet = pathlib.Path(sys.argv[1])
read = functools.lru_cache(2)(lambda name: SimpleITK.ReadImage(str(sheet.parent / name)))
extractor = featureextractor.RadiomicsFeatureExtractor(force2D=True, additionalInfo=False)
for row in csv.DictReader(sheet.open()):
    extractor.execute(*(read(row[key])[:, :, int(row["slice"])] for key in ("image", "mask")))
"""


def resized(morphology):
    """Changes each slice's mask by a disc with a radius of 3 pixels."""
    disc = np.hypot(*np.ogrid[-3:4, -3:4])[None] <= 3
    masks = {}

    def change(region):
        if region.image not in masks:
            masks.clear()
            masks[region.image] = morphology(region.whole_mask, disc)
        return replace(region, whole_mask=masks[region.image])

    return change


def lone(region):
    return Region(Image(region.pixels, region.spacing, "HU"), region.mask)


def picture(region):
    grey = ((region.pixels + 160) * 255 / 400).round().astype(np.uint8)
    return Region(Image(grey, bit_depth=8), region.mask)


VARIANTS = {
    "as given": lambda region: region,
    "masks grown": resized(ndimage.binary_dilation),
    "masks shrunk": resized(ndimage.binary_erosion),
    "lone slices": lone,
    "8-bit pictures": picture,
}


@lru_cache(1)
def tumour_outline(image):
    return np.asarray(nibabel.load(image.with_name(image.name.replace("ct", "tumour"))).dataobj) > 0


def describe(cases, change):
    """The bags, and which of their instances lie in a tumour."""
    bags, inside = [], []
    for case, region in zip(cases, read_regions(cases, RECIPE.needs), strict=True):
        bags.append(RECIPE.describe(change(region)))
        x, y = bags[-1].positions[:, :2].round().astype(int).T
        inside.append(tumour_outline(case.image)[x, y, case.slice])
    return bags, inside


def fit_folds(bags, labels, patients):
    """Each fold's held-out rows and its model."""
    for seed in FOLD_SEEDS:
        folds = deal_patients(labels, patients, 5, seed)
        for fold in range(5):
            rows = np.flatnonzero(folds != fold)
            model = RECIPE.estimator(TASK, seed + fold)
            model.fit([bags[row].instances for row in rows], labels[rows], patients[rows])
            yield np.flatnonzero(folds == fold), model


def score(models, bags, inside, labels, patients):
    aucs, pairs, hits, owners = [], [], [], []
    for rows, model in models:
        scores = model.decision_function([bags[row].instances for row in rows])
        aucs.append(roc_auc_score(labels[rows], scores))
        pairs.append(labels[rows].sum() * (1 - labels[rows]).sum())
        tumours = rows[labels[rows] == 1]
        hits += [inside[row][RECIPE.peak(model, bags[row])] for row in tumours]
        owners += list(patients[tumours])
    by_patient = [np.mean(hits, where=np.array(owners) == each) for each in set(owners)]
    return (
        f"AUC {np.average(aucs, weights=pairs):.3f}, peak in the tumour {np.mean(hits):.1%} "
        f"(mean over patients {np.mean(by_patient):.1%})"
    )


def variants():
    cases = read_cohort(SHEET).cases
    labels = np.array([TASK.classes.index(case.label) for case in cases])
    patients = np.array([case.patient for case in cases])
    plain_models = None
    for name, change in VARIANTS.items():
        bags, inside = describe(cases, change)
        scored = partial(score, bags=bags, inside=inside, labels=labels, patients=patients)
        models = list(fit_folds(bags, labels, patients))
        print(f"{name}: {scored(models)}", flush=True)
        if plain_models is None:
            plain_models = models
        elif change is not picture:  # a model of Hounsfield units refuses grey values
            print(f"  with the models of the slices as given: {scored(plain_models)}", flush=True)


def cpu_seconds(*command):
    """Of a whole process on one thread, from its start."""
    threads = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS")
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = os.environ | dict.fromkeys(threads, "1")
    subprocess.run(list(map(str, command)), check=True, capture_output=True, env=environment)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def study(out):
    seconds = cpu_seconds(HEPATEX, "run", SHEET, "--recipe=lesion", "--jobs=1", "--out", out)
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"default study: {seconds:.0f} CPU-seconds, {megabytes:.0f} MB")
    scores = hepatex.run(SHEET, "lesion", baselines=True, jobs=1, cache=out / "cache").scores
    print(scores[scores.measure == "auc"].to_string(index=False), flush=True)


def speed(out):
    model = out / "models" / "lesion.hepatex"
    if not model.exists():
        hepatex.run(SHEET, "lesion", out, folds=2, repeats=1, jobs=1)
    ours = cpu_seconds(HEPATEX, "predict", model, SHEET, "--jobs=1", "--out", out / "new.csv")
    rival = cpu_seconds(os.environ.get("RIVAL_PYTHON", sys.executable), "-c", RIVAL, SHEET)
    print(f"predict: {ours:.1f} s against {rival:.1f} s, {rival / ours:.1f}x (reach 2x)")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        out = Path(folder) / "study"
        parts = {"study": partial(study, out), "variants": variants, "speed": partial(speed, out)}
        for part in sys.argv[1:] or parts:
            parts[part]()
