"""Whole commands on simulated cohorts. Name the parts to run: startup, cores."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from processes import HEPATEX, best_seconds, measure

from hepatex.simulate import ultrasound, volumes

LIBRARIES = "numba", "pandas", "scipy", "sklearn", "nibabel", "PIL", "skimage"


def libraries_imported(command):
    """The public modules of numeric libraries that a command loads."""
    log = subprocess.run(
        [sys.executable, "-X", "importtime", *map(str, command)],
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    names = [line.rpartition("|")[2].strip() for line in log.splitlines()]
    return [
        name
        for name in names
        if name.split(".")[0] in LIBRARIES and name.count(".") < 2 and "._" not in name
    ]


def startup(folder):
    ours, pandas = best_seconds([HEPATEX, "--help"], [sys.executable, "-c", "import pandas"])
    print(f"--help: {ours:.2f} s, {ours / pandas:.2f} of importing pandas (reach 1)")
    cohorts = {
        "ultrasound": ultrasound.write_cohort(folder / "ultrasound", patients=3),
        "volumes": volumes.write_cohort(folder / "volumes", patients=3),
    }
    recipes = {
        "ultrasound": ["ga-hff", "texture"],
        "volumes": ["lesion", "radiomics", "fractal-gndpca"],
    }
    for kind, sheet in cohorts.items():
        one = sheet.with_name("one.csv")
        one.write_text("".join(sheet.read_text().splitlines(keepends=True)[:2]))
        for recipe in recipes[kind]:
            measure(
                HEPATEX,
                "run",
                sheet,
                "--recipe",
                recipe,
                "--folds=2",
                "--repeats=1",
                "--out",
                folder / recipe,
            )
            model = folder / recipe / "models" / f"{recipe}.hepatex"
            predict = [HEPATEX, "predict", model, one, "--out", folder / "one-prediction.csv"]
            imports = [sys.executable, "-c", f"import {', '.join(libraries_imported(predict))}"]
            ours, theirs = best_seconds(predict, imports, rounds=3)
            print(f"predict, {recipe}: {ours:.2f} s, {ours / theirs:.2f} of its imports (reach 2)")


def cores(folder):
    sheet = ultrasound.write_cohort(folder / "cohort", patients=40)
    run = [HEPATEX, "run", sheet, "--recipe=ga-hff"]
    measure(*run, "--set=generations=1", "--repeats=1", "--out", folder / "warm")
    one, two = (measure(*run, "--jobs", jobs, "--out", folder / f"{jobs}") for jobs in (1, 2))
    print(f"ga-hff: one core {one}; two {two}; {one.seconds / two.seconds:.2f}x (reach 1.7x)")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["startup", "cores"]:
        with TemporaryDirectory() as scratch:
            {"startup": startup, "cores": cores}[part](Path(scratch))
