"""From a DICOM frame's stored values to grey values or Hounsfield units."""

from collections.abc import Sequence

import numpy as np
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut

from hepatex.core.arrays import Array, Mask
from hepatex.core.image import Image
from hepatex.imaging.colour import to_grey
from hepatex.io.dicom.codecs import stored_values
from hepatex.io.dicom.frames import Frame
from hepatex.io.dicom.header import Header
from hepatex.io.files import reading
from hepatex.io.limits import check_shape
from hepatex.io.scan import native

_RESCALE = "PixelValueTransformationSequence"


def decode_frames(frames: Sequence[Frame], *, as_mask: bool) -> Image:
    first = frames[0]
    shape = (len(frames), *first.shape)
    check_shape(first.path, shape)
    pixels: Array | None = None
    coloured: Mask | None = None
    for place, frame in enumerate(frames):
        with reading(frame.path):
            stored = stored_values(frame)
            values, colour = _mask_values(frame, stored) if as_mask else _values(frame, stored)
        if pixels is None:
            pixels = np.empty(shape, dtype=values.dtype)
        pixels = pixels.astype(np.result_type(pixels, values), copy=False)
        pixels[place] = values
        if colour is not None:
            coloured = np.zeros(shape, dtype=bool) if coloured is None else coloured
            coloured[place] = colour
    assert pixels is not None
    with reading(first.path):
        return _image(first, pixels, coloured)


def _values(frame: Frame, stored: Array) -> tuple[Array, Mask | None]:
    header = frame.header
    photometric = header.get("PhotometricInterpretation")
    if photometric == "PALETTE COLOR":
        return to_grey(_palette_colours(stored, header))
    if stored.ndim == 3:  # pydicom has already turned YBR into RGB
        return to_grey(stored[..., :3], header["BitsStored"])
    padding = _padding(header, stored)
    if _is_hounsfield(frame):
        values = _rescaled(frame, stored).astype(np.float32, copy=False)
    elif photometric == "MONOCHROME1" and stored.dtype.kind in "iu":
        # The ends of the stored range change places: their sum is -1 when it is signed.
        ends = -1 if stored.dtype.kind == "i" else 2 ** header["BitsStored"] - 1
        values = _rescaled(frame, ends - stored)
    else:
        values = _rescaled(frame, stored)
    if padding is not None and padding.any():
        values = values.astype(np.result_type(values, np.float32))
        values[padding] = np.nan
    return values, None


def _mask_values(frame: Frame, stored: Array) -> tuple[Array, None]:
    """A mask series often copies its scan's intercept, whether or not its values allow for it."""
    if stored.ndim == 3:
        return to_grey(stored[..., :3], frame.header["BitsStored"])[0], None
    if stored.min() == 0:
        return stored, None
    values = _rescaled(frame, stored)
    return values if values.min() >= 0 else stored, None


def _palette_colours(stored: Array, header: Header) -> Array:
    """As 8-bit RGB, which is what a palette's 16-bit entries stand for."""
    table: Array = apply_color_lut(
        np.arange(int(stored.max()) + 1, dtype=stored.dtype), header.dataset
    )
    if table.dtype.itemsize > 1 and table.max() > 255:
        table = table >> 8
    return np.asarray(table[:, :3].astype(np.uint8)[stored])


def _is_hounsfield(frame: Frame) -> bool:
    kind = frame.value(_RESCALE, "RescaleType")
    if frame.header.get("Modality") != "CT":
        return bool(kind == "HU")
    # A screen capture of a CT slice is still of the modality CT.
    return bool(frame.header["BitsAllocated"] > 8 or frame.value(_RESCALE, "RescaleIntercept"))


def _rescaled(frame: Frame, stored: Array) -> Array:
    if "ModalityLUTSequence" in frame.header:
        return np.asarray(apply_modality_lut(stored, frame.header.dataset), dtype=np.float32)
    slope = float(frame.value(_RESCALE, "RescaleSlope") or 1)
    intercept = float(frame.value(_RESCALE, "RescaleIntercept") or 0)
    if (slope, intercept) == (1, 0):
        return stored
    if slope == 1 and intercept.is_integer():
        return np.asarray(np.add(stored, intercept, dtype=np.float32))
    return native((stored.astype(float) * slope + intercept).astype(np.float32))


def _padding(header: Header, stored: Array) -> Mask | None:
    """In 8-bit pictures the padding value is black, which also occurs in tissue; it stays."""
    value = header.get("PixelPaddingValue")
    if value is None or stored.dtype.itemsize != 2 or header.get("Modality") == "US":
        return None
    limit = header.get("PixelPaddingRangeLimit")
    # Files write these as signed or unsigned without regard to the pixels; the bits are right.
    ends = [
        int.from_bytes(end, "little") if isinstance(end, bytes) else end
        for end in (value, value if limit is None else limit)
    ]
    low, high = np.sort(np.array(ends).astype(stored.dtype))
    return np.asarray(stored == low if low == high else (stored >= low) & (stored <= high))


def _image(frame: Frame, pixels: Array, coloured: Mask | None) -> Image:
    header = frame.header
    is_monochrome = str(header.get("PhotometricInterpretation")).startswith("MONOCHROME")
    is_hounsfield = is_monochrome and _is_hounsfield(frame)
    bit_depth = None
    if pixels.dtype.kind == "u":
        bit_depth = min(int(header["BitsStored"]), 8 * pixels.itemsize)
    maker = [header.get("Manufacturer"), header.get("ManufacturerModelName")]
    return Image(
        pixels,
        units="HU" if is_hounsfield else "grey",
        bit_depth=bit_depth,
        modality=str(header.get("Modality") or "") or None,
        scanner=" ".join(str(part).strip() for part in maker if part) or None,
        coloured=coloured,
    )
