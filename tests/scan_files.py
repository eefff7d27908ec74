"""Writes scans and masks for tests, and reads them back as one row of a sheet would."""

from pathlib import Path

import nibabel
import numpy as np
from PIL import Image as Pillow
from pydicom import Dataset, uid
from pydicom.data import get_testdata_file
from pydicom.dataset import FileMetaDataset

from hepatex.core.cohort import Case
from hepatex.core.description import Needs
from hepatex.core.errors import InputError
from hepatex.io.regions import read_regions

SHAPE = (5, 12, 9)  # slices, rows, columns
SPACING = (2.5, 0.7, 0.9)
ORIGIN = np.array([-30.0, 12.5, 100.0])
LPS_TO_RAS = np.diag([-1.0, -1, 1, 1])
FRAME_OF_REFERENCE = "1.2.3.4"


def read(image, mask=None, needs=Needs(), **columns):  # noqa: B008
    (region,) = read_regions([Case(2, "case", image, mask=mask, **columns)], needs)
    if isinstance(region, InputError):
        raise region
    return region


def sample(name):
    """A real file from the pydicom wheels."""
    return Path(get_testdata_file(name, download=False))


def hounsfield(seed=0, shape=SHAPE):
    return np.random.default_rng(seed).integers(-200, 300, shape).astype(np.int16)


def speckle(seed=0, shape=(40, 56)):
    return np.random.default_rng(seed).integers(0, 256, shape).astype(np.uint8)


def blob(shape=SHAPE):
    """A lopsided region that touches no edge, so that any flip or shift shows."""
    mask = np.zeros(shape, dtype=bool)
    mask[1:3, 2:7, 3:8] = True
    mask[3, 2:4, 3:5] = True
    return mask


def affine(rotation=None):
    """From (column, row, slice) to the patient, as DICOM has it."""
    matrix = np.diag([*SPACING[::-1], 1.0])
    if rotation is not None:
        matrix[:3, :3] = rotation @ matrix[:3, :3]
    matrix[:3, 3] = ORIGIN
    return matrix


def nifti_image(voxels, matrix=None):
    stored = voxels.astype(np.uint8) if voxels.dtype == bool else voxels
    return nibabel.Nifti1Image(stored.T, LPS_TO_RAS @ (affine() if matrix is None else matrix))


def write_nifti(path, voxels, matrix=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(nifti_image(voxels, matrix), path)
    return path


def write_picture(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = pixels.astype(np.uint8) * 255 if pixels.dtype == bool else pixels
    Pillow.fromarray(pixels).save(path, **options)
    return path


def dataset(pixels=None, photometric="MONOCHROME2", bits=None, **tags):
    header = Dataset()
    header.file_meta = FileMetaDataset()
    header.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    if pixels is not None:
        header.set_pixel_data(pixels, photometric, bits or 8 * pixels.itemsize)
    defaults = {
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": uid.generate_uid(),
        "SeriesInstanceUID": "1.2.3.1",
        "StudyInstanceUID": "1.2.3",
        "Modality": "CT",
        "PatientID": "MRN4711",
        "PatientName": "Secret^Sam",
        "PatientBirthDate": "19500102",
    }
    header.update({key: value for key, value in (defaults | tags).items() if value is not None})
    return header


def save(path, header):
    path.parent.mkdir(parents=True, exist_ok=True)
    header.file_meta.MediaStorageSOPInstanceUID = header.SOPInstanceUID
    header.save_as(path, enforce_file_format=True)
    return path


def ct_slices(voxels, heights=None, matrix=None, **tags):
    """One dataset for each slice, at `heights` in slice steps. Instances count from the head."""
    matrix = affine() if matrix is None else matrix
    lengths = np.linalg.norm(matrix[:3, :3], axis=0)
    heights = range(len(voxels)) if heights is None else heights
    shared = {
        "ImageOrientationPatient": (matrix[:3, :2] / lengths[:2]).T.ravel().round(6).tolist(),
        "PixelSpacing": lengths[1::-1].round(6).tolist(),
        "FrameOfReferenceUID": FRAME_OF_REFERENCE,
        "SeriesNumber": 3,
        "SliceThickness": 5,
        "RescaleSlope": 1,
        "RescaleIntercept": 0,
    }
    return [
        dataset(
            np.ascontiguousarray(plane),
            ImagePositionPatient=(matrix @ [0, 0, height, 1])[:3].round(4).tolist(),
            **({"InstanceNumber": len(voxels) - place} | shared | tags),
        )
        for place, (plane, height) in enumerate(zip(voxels, heights, strict=True))
    ]


def write_series(folder, slices, names=None):
    names = names or [f"IM{number}" for number in range(8, 8 + len(slices))]
    for name, header in zip(names, slices, strict=True):
        save(folder / name, header)
    return folder


def ultrasound(pixels, photometric="MONOCHROME2", **tags):
    return dataset(
        pixels, photometric, Modality="US", SOPClassUID=uid.UltrasoundImageStorage, **tags
    )


def item(**tags):
    entry = Dataset()
    entry.update(tags)
    return entry
