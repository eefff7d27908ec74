import csv

import nibabel
import numpy as np
import pytest

from hepatex import InputError
from hepatex.simulate import slices, volumes
from hepatex.simulate.ct_cohort import draw_patients
from hepatex.simulate.liver_phantom import DIAGNOSES, draw_scan


@pytest.fixture(scope="module")
def patients():
    return {name: (diagnosis, scan) for name, diagnosis, scan in draw_patients(1, seed=3)}


def read_rows(sheet):
    return list(csv.DictReader(sheet.read_text().splitlines()))


def test_a_slice_label_is_true_of_that_slice(tmp_path, patients):
    rows = read_rows(slices.write_cohort(tmp_path, patients=1, seed=3))
    assert {row["label"] for row in rows} == set(DIAGNOSES)
    for row in rows:
        diagnosis, scan = patients[row["patient"]]
        assert row["label"] in {diagnosis, "normal"}
        assert scan.liver[int(row["slice"])].any()
        assert scan.lesions[int(row["slice"])].any() == (row["label"] in {"cyst", "cancer"})


def test_the_files_hold_the_scans_that_the_seed_draws(tmp_path, patients):
    rows = read_rows(volumes.write_cohort(tmp_path, patients=1, seed=3))
    assert [row["label"] for row in rows] == list(DIAGNOSES)
    for row in rows:
        scan = patients[row["patient"]][1]
        image, mask = nibabel.load(tmp_path / row["image"]), nibabel.load(tmp_path / row["mask"])
        assert row["simulated"] == "yes"
        assert nibabel.aff2axcodes(image.affine) == ("L", "P", "S")
        assert image.header.get_zooms()[::-1] == pytest.approx(scan.spacing)
        np.testing.assert_array_equal(image.get_fdata().T, scan.pixels)
        np.testing.assert_array_equal(mask.get_fdata().T, scan.liver)


def test_livers_are_plausible_and_unlike(patients):
    scans = [scan for _, scan in patients.values()]
    assert len({scan.spacing for scan in scans}) == len(scans)
    for scan in scans:
        assert 1 < scan.liver.sum() * np.prod(scan.spacing) / 1e6 < 2.6  # litres
        assert 70 < np.median(scan.pixels[scan.liver]) < 135
        assert not (scan.lesions & ~scan.liver).any()


def test_an_unknown_diagnosis_is_refused():
    with pytest.raises(InputError, match="Did you mean 'cyst'"):
        draw_scan("cysts", np.random.default_rng(0))
