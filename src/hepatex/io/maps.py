"""Writing a map of values so that a viewer lays it over its scan."""

from pathlib import Path

import nibabel
import numpy as np

from hepatex.core.arrays import Array
from hepatex.core.image import Region
from hepatex.io.atomic import replacing
from hepatex.io.nifti import RAS_TO_LPS


def write_volume(values: Array, region: Region, path: str | Path) -> None:
    """Save values given on `region.image`'s grid as NIfTI, with the scan's own axes and place."""
    image = region.image
    if values.shape != image.pixels.shape:
        raise ValueError(f"values of shape {values.shape} for an image of {image.pixels.shape}")
    stored = image.layout.restore(values.reshape(image.stack_shape))
    affine = image.layout.affine
    if affine is None:  # where viewers put a picture
        affine = np.diag([*(*(image.spacing or ())[::-1], 1.0, 1.0, 1.0)[:3], 1.0])
    dtype = np.uint8 if values.dtype in (np.bool_, np.uint8) else np.float32
    volume = nibabel.Nifti1Image(stored.T.astype(dtype), RAS_TO_LPS @ affine)
    volume.set_sform(volume.affine, code="scanner")
    volume.set_qform(volume.affine, code="scanner")
    volume.header.set_xyzt_units("mm")
    with replacing(path) as temporary:
        nibabel.save(volume, temporary)
