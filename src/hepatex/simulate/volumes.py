"""A simulated cohort of whole CT livers: normal, cirrhosis, cyst and cancer."""

from pathlib import Path

from hepatex.simulate.ct_cohort import write_scans
from hepatex.simulate.liver_phantom import Scan
from hepatex.simulate.sheet import Row


def write_cohort(folder: str | Path, *, patients: int = 15, seed: int = 0) -> Path:
    """Write one scan for each of `patients` people a class, and return the sheet's path."""
    return write_scans(Path(folder), patients, seed, _whole_scan)


def _whole_scan(patient: str, diagnosis: str, scan: Scan) -> list[Row]:
    return [{"case": patient, "label": diagnosis}]
