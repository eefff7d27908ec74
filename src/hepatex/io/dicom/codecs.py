"""Decoding a frame with pydicom, which gets a plugin here for the JPEG family: imagecodecs.

GDCM, the usual choice, ends the whole process on some damaged files and cannot read 12-bit JPEG.
"""

import math
import struct
from functools import cache, partial
from typing import Any

import numpy as np
from pydicom import uid
from pydicom.pixels.decoders.base import Decoder, DecodeRunner, get_decoder

from hepatex.core.arrays import Array
from hepatex.io.dicom.frames import Frame
from hepatex.io.dicom.header import Header
from hepatex.io.scan import native

_PIXEL_OPTIONS = {
    "rows": "Rows",
    "columns": "Columns",
    "samples_per_pixel": "SamplesPerPixel",
    "photometric_interpretation": "PhotometricInterpretation",
    "bits_allocated": "BitsAllocated",
    "bits_stored": "BitsStored",
    "pixel_representation": "PixelRepresentation",
}
_SYNTAXES = (
    uid.JPEGExtended12Bit,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    *uid.JPEGLSTransferSyntaxes,
    *uid.JPEG2000TransferSyntaxes,
)
_END_MARKER = b"\xff\xd9"
_JPEG_2000_START = b"\xff\x4f\xff\x51"


def stored_values(frame: Frame) -> Array:
    """One frame's pixels. No other frame is decoded or, in most files, even read."""
    header = frame.header
    if header["BitsAllocated"] == 1 and not header.syntax.is_compressed:
        return _unpacked_bits(frame)
    decoder, plugin = _decoder_for(header)
    decode = partial(decoder.as_array, index=frame.index, decoding_plugin=plugin)
    if header.pixel_span is None:
        return native(decode(header.dataset)[0])
    options: dict[str, Any] = {
        **{name: header[keyword] for name, keyword in _PIXEL_OPTIONS.items()},
        "number_of_frames": int(header.get("NumberOfFrames") or 1),
        "planar_configuration": header.get("PlanarConfiguration") or 0,
        "pixel_keyword": "PixelData",
    }
    offset, length = header.pixel_span
    samples = (
        2 if header["PhotometricInterpretation"] == "YBR_FULL_422" else header["SamplesPerPixel"]
    )
    bits = (frame.index + 1) * math.prod(frame.shape) * samples * header["BitsAllocated"]
    if not header.syntax.is_compressed and bits > 8 * length:
        raise EOFError("it has fewer pixels than its header gives")
    with header.path.open("rb") as file:
        file.seek(offset)
        return decode(file, **options)[0]


def _unpacked_bits(frame: Frame) -> Array:
    """pydicom loses the end of a frame that starts in the middle of a byte."""
    size = math.prod(frame.shape)
    first, skipped = divmod(frame.index * size, 8)
    packed = np.frombuffer(frame.header["PixelData"], np.uint8)[first : first + size // 8 + 2]
    return np.unpackbits(packed, bitorder="little")[skipped : skipped + size].reshape(frame.shape)


def _decoder_for(header: Header) -> tuple[Decoder, str]:
    """The decoder and its plugin. Other installed plugins never get a say in the result."""
    syntax = header.syntax
    if not syntax.is_compressed:
        return get_decoder(syntax), ""
    if syntax == uid.JPEGBaseline8Bit or (
        syntax == uid.JPEGExtended12Bit and header["BitsStored"] <= 8
    ):
        return get_decoder(syntax), "pillow"
    if syntax in _SYNTAXES:
        return _our_decoder(syntax), ""
    return get_decoder(syntax), "pydicom" if syntax == uid.RLELossless else ""


@cache
def _our_decoder(syntax: uid.UID) -> Decoder:
    decoder = Decoder(syntax)
    decoder.add_plugin("imagecodecs", (__name__, "decode_frame"))
    return decoder


def is_available(syntax: str) -> bool:
    return syntax in _SYNTAXES


def decode_frame(data: bytes, runner: DecodeRunner) -> bytes:
    import imagecodecs

    if runner.transfer_syntax in uid.JPEG2000TransferSyntaxes:
        _check_jpeg_2000_size(data, runner)
        pixels = imagecodecs.jpeg2k_decode(data, planar=False)
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):
            runner.set_option("photometric_interpretation", "RGB")
    else:
        if _END_MARKER not in data[-1024:]:  # the decoder would make up the rest
            raise EOFError("the compressed pixels end early")
        # With a buffer to fill, a stream that claims more pixels than its header is refused.
        room: Any = bytearray(2 * runner.rows * runner.columns * runner.samples_per_pixel)
        if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
            pixels = imagecodecs.jpegls_decode(data, out=room)
        else:
            # The same space in and out leaves colour conversion to pydicom.
            space = "RGB" if runner.samples_per_pixel == 3 else None
            pixels = imagecodecs.jpeg8_decode(data, colorspace=space, outcolorspace=space, out=room)
    if pixels.shape[:2] != (runner.rows, runner.columns):
        raise ValueError("the compressed pixels have another size than the header gives")
    runner.set_option("planar_configuration", 0)
    runner.set_option("bits_allocated", 8 * pixels.itemsize)
    return bytes(pixels.tobytes())


def _check_jpeg_2000_size(data: bytes, runner: DecodeRunner) -> None:
    right, bottom, left, top = struct.unpack_from(">4I", data, data.index(_JPEG_2000_START) + 8)
    if (bottom - top, right - left) != (runner.rows, runner.columns):
        raise ValueError("the compressed pixels have another size than the header gives")
