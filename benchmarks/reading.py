"""Reading scans, against SimpleITK and nibabel. Run: python benchmarks/reading.py"""

import tempfile
from pathlib import Path

import imagecodecs
import nibabel
import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom.data import get_testdata_file
from pydicom.encaps import encapsulate
from timing import DATA, compare

from hepatex.core.cohort import Case
from hepatex.core.description import Needs
from hepatex.io.regions import read_regions
from hepatex.io.sheet import read_cohort

SERIES = [(300, 512, False), (300, 512, True), (300, 128, False), (20, 512, False)]


def write_series(folder, slices, side, *, compressed):
    """Copies of a real CT slice with its whole header, each at its own position."""
    header = pydicom.dcmread(get_testdata_file("693_UNCR.dcm", download=False))
    stored = np.ascontiguousarray(header.pixel_array[:: 512 // side, :: 512 // side])
    header.Rows, header.Columns, header.PixelData = side, side, stored.tobytes()
    if compressed:
        stream = imagecodecs.jpeg8_encode(
            stored.view("u2"), lossless=True, predictor=1, bitspersample=16
        )
        header.file_meta.TransferSyntaxUID = pydicom.uid.JPEGLosslessSV1
        header.PixelData = encapsulate([stream])
        header["PixelData"].VR, header["PixelData"].is_undefined_length = "OB", True
    for place in np.random.default_rng(0).permutation(slices).tolist():
        header.SOPInstanceUID, header.InstanceNumber = pydicom.uid.generate_uid(), place + 1
        header.ImagePositionPatient = [-120, -120, -1.25 * place]
        header.save_as(folder / header.SOPInstanceUID)


def compare_series(title, folder, rounds=3):
    def ours():
        return next(read_regions([Case(2, "case", folder)], Needs())).pixels

    def rival(files=None):
        reader = sitk.ImageSeriesReader()
        reader.SetFileNames(files or reader.GetGDCMSeriesFileNames(str(folder)))
        return reader.Execute()

    measured = ~np.isnan(pixels := ours())
    assert np.array_equal(pixels[measured], sitk.GetArrayFromImage(rival())[measured])
    compare(title, ours, rival, reach=1, rounds=rounds)
    files = sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder))
    compare("  the rival given its files already sorted", ours, lambda: rival(files), rounds=rounds)


def compare_slice_rows(sheet):
    cases = read_cohort(sheet).cases
    files = dict.fromkeys(path for case in cases for path in (case.image, case.mask))
    compare(
        f"{len(cases):,} slice rows with holes filled, against nibabel loading each file once",
        lambda: [region.plane for region in read_regions(cases, Needs(liver=True))],
        lambda: [np.asarray(nibabel.load(path).dataobj).shape for path in files],
        rounds=2,
    )


def main():
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    for slices, side, compressed in SERIES:
        with tempfile.TemporaryDirectory() as folder:
            write_series(Path(folder), slices, side, compressed=compressed)
            kind = "lossless JPEG" if compressed else "uncompressed"
            compare_series(f"{slices} DICOM slices of {side} x {side}, {kind}", Path(folder))
    if DATA.is_dir():
        compare_series("20 real JPEG 2000 slices", DATA / "formats" / "jpeg2000-ct" / "ct")
        compare_series("60 small slices of the IBSI phantom", DATA / "ibsi/ct/dicom/image")
        compare_slice_rows(DATA / "liver-ct" / "slices.csv")


if __name__ == "__main__":
    main()
