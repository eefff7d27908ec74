"""Studies at the usual size and at ten times it, on simulated cohorts, with two workers.

Name the recipes to run. Each study has five folds and one repeat.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from PIL import Image
from processes import HEPATEX, measure

from hepatex.simulate import ultrasound
from hepatex.simulate.ct_cohort import save_nifti
from hepatex.simulate.liver_phantom import draw_scan


def regions(folder, number):
    """One patient's ten 64 x 64 regions."""
    random = np.random.default_rng(number)
    label, rows = ultrasound.CLASSES[number % 2], []
    patient = ultrasound.draw_patient(label, random)
    for frame in range(2):
        pixels = ultrasound.scan(patient, (96, 112), random)
        for index, (y, x) in enumerate([(0, 0), (0, 128), (64, 64), (128, 0), (128, 128)]):
            image = folder / f"{number}-{frame}-{index}.png"
            Image.fromarray(pixels[y : y + 64, x : x + 64]).save(image)
            rows.append({"patient": number, "label": label, "image": image})
    return rows


def saved_scan(folder, number, label, shape):
    scan = draw_scan(label, np.random.default_rng(number), shape)
    row = {"patient": number, "image": folder / f"{number}.nii", "mask": folder / f"{number}m.nii"}
    save_nifti(row["image"], scan.pixels, scan.spacing)
    save_nifti(row["mask"], scan.liver.astype(np.uint8), scan.spacing)
    return scan, row


def slices(folder, number):
    """One patient's fifty fullest slices."""
    scan, row = saved_scan(folder, number, "cancer", (80, 144, 180))
    fullest = np.argsort(scan.liver.sum(axis=(1, 2)))[-50:]
    return [
        row | {"slice": at, "label": "cancer" if scan.lesions[at].any() else "normal"}
        for at in fullest
    ]


def volume(folder, number):
    label = ["normal", "cirrhosis", "cyst", "cancer"][number % 4]
    return [saved_scan(folder, number, label, (16, 80, 100))[1] | {"label": label}]


# Each recipe's cohort, its patients at ten times the usual size, and its settings.
STUDIES = {
    "texture": (regions, 500, []),
    "ga-hff": (regions, 500, ["--set=generations=5"]),
    "lesion": (slices, 300, []),
    "iomil": (slices, 300, []),
    "radiomics": (volume, 1200, []),
    "fractal-gndpca": (volume, 1200, ["--set=grid=32,32,8"]),
}


def main(folder, recipes):
    cohorts = {}
    for recipe in recipes:
        make, patients, settings = STUDIES[recipe]
        if make not in cohorts:
            (scans := folder / make.__name__).mkdir()
            cohorts[make] = pd.DataFrame(
                row
                for rows in Parallel(2)(delayed(make)(scans, n) for n in range(patients))
                for row in rows
            )
        for count in (patients // 10, patients):
            cohort = cohorts[make].query(f"patient < {count}").assign(simulated="yes")
            cohort.to_csv(sheet := folder / "cohort.csv", index=False)
            out = folder / f"{recipe}-{count}"
            cost = measure(
                HEPATEX,
                "run",
                sheet,
                "--recipe",
                recipe,
                *settings,
                "--repeats=1",
                "--jobs=2",
                "--out",
                out,
            )
            print(f"{recipe}, {len(cohort):,} rows: {cost}", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:] or STUDIES)
