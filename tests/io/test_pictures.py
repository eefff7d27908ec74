import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image as Pillow
from scan_files import read, speckle, write_picture
from scipy.ndimage import gaussian_filter

from hepatex.core.cohort import Square
from hepatex.core.errors import InputError
from hepatex.imaging.facts import note_facts


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
def test_grey_stored_as_colour_equals_its_twin(tmp_path, mode):
    Pillow.fromarray(speckle()).convert(mode).save(tmp_path / "a.png")
    image = read(tmp_path / "a.png").image
    np.testing.assert_array_equal(image.pixels, speckle(), strict=True)
    assert (image.bit_depth, image.spacing, image.coloured) == (8, None, None)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_sixteen_bits_are_neither_clipped_nor_wrapped(tmp_path, suffix, channels):
    deep = np.random.default_rng(0).integers(0, 2**16, (20, 31)).astype(np.uint16)
    stored = deep if channels == 1 else np.dstack([deep] * 3)
    sitk.WriteImage(sitk.GetImageFromArray(stored, isVector=channels > 1), tmp_path / f"a.{suffix}")
    image = read(tmp_path / f"a.{suffix}").image
    np.testing.assert_array_equal(image.pixels, deep, strict=True)
    assert image.bit_depth == 16


def test_colour_near_white_does_not_wrap(tmp_path):
    rgb = np.full((4, 6, 3), 255, dtype=np.uint8)
    rgb[0, 0] = 254, 255, 255
    assert read(write_picture(tmp_path / "a.png", rgb)).pixels.min() == 255


def test_a_photos_orientation_tag_is_followed(tmp_path):
    exif = Pillow.Exif()
    exif[274] = 6
    path = write_picture(tmp_path / "a.png", np.rot90(speckle()), exif=exif)
    np.testing.assert_array_equal(read(path).pixels, speckle())


def tissue(tint):
    grey = gaussian_filter(speckle().astype(float), 1) * 4 - 400
    return (grey.clip(0, 255)[..., None] * tint).astype(np.uint8)


@pytest.mark.parametrize("tint", [(1, 1, 1), (1, 0.8, 0.5), (0.7, 0.85, 1)])
def test_doppler_is_counted_but_tint_and_jpeg_noise_are_not(tmp_path, tint):
    rgb = tissue(tint)
    noisy = (rgb + np.random.default_rng(0).integers(-6, 7, rgb.shape)).clip(0, 255).astype("u1")
    assert not note_facts(read(write_picture(tmp_path / "plain.jpg", noisy, quality=60))).remarks
    rgb[5:8, 5:10], rgb[12:14, 5:10], rgb[30:, 40:] = (220, 20, 0), (0, 40, 230), (0, 255, 0)
    path = write_picture(tmp_path / "doppler.png", rgb)
    (remark,) = note_facts(read(path, square=Square(0, 0, 20))).remarks
    assert remark.startswith(
        "25 of the region's 400 pixels are coloured, as by Doppler or calipers"
    )
    assert not note_facts(read(path, square=Square(15, 0, 20))).remarks


def test_the_pages_of_a_tiff_are_frames(tmp_path):
    pages = [Pillow.fromarray(speckle(seed)) for seed in range(3)]
    pages[0].save(tmp_path / "a.tif", save_all=True, append_images=pages[1:])
    np.testing.assert_array_equal(read(tmp_path / "a.tif", slice=2).pixels, speckle(2))
    with pytest.raises(InputError, match="3 frames"):
        read(tmp_path / "a.tif")


@pytest.mark.parametrize("side", [9000, 100_000])
def test_an_oversized_picture_is_refused_from_its_header(tmp_path, side):
    buffer = io.BytesIO()
    Pillow.fromarray(speckle()).save(buffer, "PNG")
    png = buffer.getvalue()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    checksum = struct.pack(">I", zlib.crc32(header))
    (tmp_path / "a.png").write_bytes(png[:12] + header + checksum + png[33:])
    with pytest.raises(InputError, match="over the limit of 67,108,864"):
        read(tmp_path / "a.png")


def test_a_picture_needs_no_other_formats_library(tmp_path):
    write_picture(tmp_path / "a.png", speckle())
    write_picture(tmp_path / "m.png", speckle() > 100)
    (tmp_path / "c.csv").write_text("image,mask\na.png,m.png")
    script = (
        "import sys; from hepatex.io import regions, sheet;"
        "(r,) = regions.read_regions(sheet.read_cohort('c.csv').cases, regions.Needs()); r.mask;"
        "heavy = 'pydicom nibabel SimpleITK openpyxl numba scipy pandas imagecodecs'.split();"
        "sys.exit(' '.join(sys.modules.keys() & heavy) or 0)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
