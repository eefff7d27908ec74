"""Writing simulated CT patients and their sheet."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

import nibabel
import numpy as np

from hepatex.core.arrays import Array
from hepatex.simulate.liver_phantom import DIAGNOSES, Scan, draw_scan

Row: TypeAlias = dict[str, str | int]


def draw_patients(patients: int, seed: int) -> Iterator[tuple[str, str, Scan]]:
    """The name, diagnosis and scan of `patients` people a class. More extend the same cohort."""
    for number in range(patients * len(DIAGNOSES)):
        diagnosis = DIAGNOSES[number % len(DIAGNOSES)]
        yield (
            f"p{number:03}",
            diagnosis,
            draw_scan(diagnosis, np.random.default_rng([seed, number])),
        )


def save_nifti(path: Path, volume: Array, spacing: tuple[float, ...]) -> None:
    depth, height, width = spacing
    image = nibabel.Nifti1Image(volume.T, np.diag([-width, -height, depth, 1]))
    image.header.set_xyzt_units("mm")
    nibabel.save(image, path)


def write_scans(
    folder: Path, patients: int, seed: int, rows_of: Callable[[str, str, Scan], list[Row]]
) -> Path:
    """Save every scan and liver mask, and a sheet with the rows that `rows_of` gives each."""
    (folder / "scans").mkdir(parents=True, exist_ok=True)
    rows: list[Row] = []
    for patient, diagnosis, scan in draw_patients(patients, seed):
        image, mask = f"scans/{patient}_ct.nii.gz", f"scans/{patient}_liver.nii.gz"
        save_nifti(folder / image, scan.pixels, scan.spacing)
        save_nifti(folder / mask, scan.liver.astype(np.uint8), scan.spacing)
        shared: Row = {"patient": patient, "image": image, "mask": mask, "simulated": "yes"}
        rows.extend(row | shared for row in rows_of(patient, diagnosis, scan))
    sheet = folder / "cohort.csv"
    with sheet.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return sheet
