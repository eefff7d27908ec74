"""Writing simulated CT patients and their sheet."""

from collections.abc import Callable, Iterator
from pathlib import Path

import nibabel
import numpy as np

from hepatex.core.arrays import Array
from hepatex.simulate.liver_phantom import DIAGNOSES, Scan, draw_scan
from hepatex.simulate.sheet import Row, write_sheet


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
        shared: Row = {"patient": patient, "image": image, "mask": mask}
        rows.extend(row | shared for row in rows_of(patient, diagnosis, scan))
    return write_sheet(folder, rows)
