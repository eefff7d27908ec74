"""Quick simulated cohorts, and ways to run studies on them."""

import subprocess
import sys

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage

import hepatex

COMMAND = [sys.executable, "-m", "hepatex"]
SMALL_SEARCH = {"population": 8, "generations": 3}
SMALL_SEARCH_OPTIONS = ["--set", "population=8", "--set", "generations=3"]


def grain(random, coarseness, shape=(24, 28)):
    """A texture whose mean and contrast give nothing away."""
    noise = ndimage.gaussian_filter(random.normal(size=shape), coarseness)
    return 120 + 25 * (noise - noise.mean()) / noise.std()


def save_picture(path, pixels):
    Image.fromarray(np.clip(pixels, 0, 255).round().astype(np.uint8)).save(path)
    return str(path)


def picture_cohort(folder, *, patients=12, cases=2, seed=0, draw=None):
    """Cirrhosis is coarser than normal, unless `draw(random, patient, is_ill)` says otherwise."""
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    draw = draw or (lambda random, patient, is_ill: grain(random, 0.5 + 0.4 * is_ill))
    rows = [
        {
            "case": f"{patient:02}-{case}",
            "patient": f"s{seed}p{patient:02}",
            "label": ["normal", "cirrhosis"][patient % 2],
            "image": save_picture(
                folder / f"{patient}-{case}.png", draw(random, patient, patient % 2)
            ),
        }
        for patient in range(patients)
        for case in range(cases)
    ]
    return pd.DataFrame(rows)


def table_cohort(*, patients=60, cases=2, signal=2.5, features=4, seed=0):
    random = np.random.default_rng(seed)
    owner = np.repeat(np.arange(patients), cases)
    values = random.normal(size=(patients, features))[owner]
    values += 0.3 * random.normal(size=values.shape)
    values[:, 0] += signal * (owner % 2)
    frame = pd.DataFrame(values, columns=[f"measure_{index}" for index in range(features)])
    return frame.assign(
        case=[f"c{row:05}" for row in range(len(owner))],
        patient=[f"s{seed}p{patient}" for patient in owner],
        label=np.array(["normal", "cirrhosis"])[owner % 2],
    )


def write_sheet(frame, path):
    frame.to_csv(path, index=False)
    return path


def quick_run(cohort, recipe="ga-hff", out=None, **options):
    settings = SMALL_SEARCH if recipe == "ga-hff" else {}
    defaults = {"folds": 3, "repeats": 1, "jobs": 1, "settings": settings}
    return hepatex.run(cohort, recipe, out, **defaults | options)


def score(study, measure="auc", **where):
    wanted = {"role": "recipe", "validation": "folds", "level": "case", "measure": measure} | where
    found = study.scores[(study.scores[list(wanted)] == pd.Series(wanted)).all(axis=1)]
    assert len(found) == 1
    return found.iloc[0]


def doubts(study):
    return {doubt.kind for doubt in study.doubts}


def in_new_process(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )
