"""Simulated cohorts for the committed models. Never change how they are drawn.

Run this file to add the model of a recipe that has none in `saved_models`.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel
import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage

import hepatex

SAVED = Path(__file__).parent / "saved_models" / "version-1"


def pictures(folder, number, random):
    noise = ndimage.gaussian_filter(random.normal(size=(40, 48)), 0.7 + 0.15 * (number % 2))
    rows, columns = np.ogrid[-20:20, -24:24]
    mask = np.hypot(rows, columns / 1.2) < random.uniform(9, 14)
    for name, pixels in (("image", 120 + 70 * noise - 20 * mask), ("mask", 255 * mask)):
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{name}{number}.png")
    return {name: folder / f"{name}{number}.png" for name in ("image", "mask")}


def volumes(folder, number, random):
    x, y, z = np.ogrid[-40:40, -32:32, -3:4]
    liver = np.hypot(np.hypot(x / 34, y / 26), z / 8) < random.uniform(0.85, 1)
    lesion = np.hypot(np.hypot(x - random.randint(-9, 9), y - 4), 2 * z) < 7 * (number % 2)
    scan = np.where(liver, 110 - 40 * lesion, -900) + random.normal(0, 12, liver.shape)
    for name, values in (("image", scan), ("mask", liver)):
        volume = nibabel.Nifti1Image(values.astype(np.int16), np.diag([-2, -2, 5, 1]))
        volume.header.set_xyzt_units("mm")
        volume.to_filename(folder / f"{name}{number}.nii")
    return {name: folder / f"{name}{number}.nii" for name in ("image", "mask")}


def slices(folder, number, random):
    return volumes(folder, number, random) | {"slice": 3}


def measures(folder, number, random):
    return {"stiffness": random.normal(number % 2), "sex": "fm"[random.randint(2)]}


STUDIES = {
    "ga-hff": (pictures, {"settings": {"population": 8, "generations": 3, "side": 24}}),
    "pso-hff": (
        pictures,
        {"settings": {"evaluations": 200, "classifier": "svm", "side": 24, "gamma": 0.1}},
    ),
    "texture": (pictures, {}),
    "iomil": (slices, {}),
    "lesion": (slices, {"settings": {"rounds": 1}}),
    "radiomics": (volumes, {}),
    "fractal-gndpca": (volumes, {"settings": {"grid": (12, 10, 4), "ranks": (3, 3, 2)}}),
    "table": (measures, {"covariates": "sex"}),
}


def cohort(recipe, folder, numbers):
    draw = STUDIES[recipe][0]
    return pd.DataFrame(
        {"case": f"c{number}", "patient": number, "label": ["normal", "cancer"][number % 2]}
        | draw(folder, number, np.random.RandomState(number))
        | {"simulated": "yes"}
        for number in numbers
    )


def new_cases(recipe, folder):
    return cohort(recipe, folder, range(100, 104))


def save(recipe, folder):
    training = cohort(recipe, folder, range(12))
    study = hepatex.run(
        training, recipe, folder / "study", folds=2, repeats=1, **STUDIES[recipe][1]
    )
    SAVED.mkdir(parents=True, exist_ok=True)
    shutil.copy(folder / "study" / "models" / f"{recipe}.hepatex", SAVED)
    predictions = study.models[recipe].predict(new_cases(recipe, folder))
    predictions.drop(columns=["patient", "note"]).to_csv(SAVED / f"{recipe}.csv", index=False)


if __name__ == "__main__":
    for name in STUDIES:
        if not (SAVED / f"{name}.hepatex").exists():
            with TemporaryDirectory() as scratch:
                save(name, Path(scratch))
