import shutil

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid
from scan_files import (
    SPACING,
    affine,
    blob,
    ct_slices,
    dataset,
    hounsfield,
    item,
    read,
    sample,
    save,
    speckle,
    ultrasound,
    write_nifti,
    write_series,
)
from scipy.spatial.transform import Rotation

from hepatex.core.cohort import Case
from hepatex.core.description import Needs
from hepatex.core.errors import InputError
from hepatex.imaging.facts import note_facts
from hepatex.io.dicom import pixels
from hepatex.io.formats import files_of
from hepatex.io.maps import write_volume
from hepatex.io.regions import read_regions


def read_by_itk(folder):
    return sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))


def test_slices_are_sorted_by_position_among_stray_files(tmp_path):
    slices = ct_slices(hounsfield())
    for header, number in zip(slices, [4, 1, 5, 3, 2], strict=True):
        header.InstanceNumber = number
    write_series(tmp_path, slices, ["c", "1.2.840.7", "a", "sub/10", "2"])
    shutil.copy(tmp_path / "a", tmp_path / "a (copy)")
    shutil.copy(sample("DICOMDIR"), tmp_path)
    for stray in ("test-SR.dcm", "rtstruct.dcm", "liver_1frame.dcm"):
        shutil.copy(sample(stray), tmp_path)
    for stray in ("README.txt", "._a.dcm", "Thumbs.db", "empty"):
        (tmp_path / stray).write_text(stray * 50 * (stray != "empty"))
    region = read(tmp_path)
    np.testing.assert_array_equal(region.pixels, hounsfield().astype(np.float32), strict=True)
    assert (region.spacing, region.image.units, region.image.modality) == (SPACING, "HU", "CT")
    by_instance = read(tmp_path, instance=5)
    np.testing.assert_array_equal(by_instance.pixels, hounsfield()[2])
    assert by_instance.position_text == "slice 2, instance 5"
    with pytest.raises(InputError, match="run from 1 to 5"):
        read(tmp_path, instance=6)
    assert tmp_path / "sub" / "10" in files_of(tmp_path)


@pytest.mark.parametrize(
    "degrees", [(0, 0, 0), (0, 180, 0), (0, 0, 180), (-90, 0, 0), (15, -20, 95)]
)
def test_any_orientation_agrees_with_simpleitk(tmp_path, degrees):
    matrix = affine(Rotation.from_euler("xyz", degrees, degrees=True).as_matrix())
    folder = write_series(tmp_path / "ct", ct_slices(hounsfield(), matrix=matrix))
    theirs = read_by_itk(folder)
    region = read(folder)
    np.testing.assert_array_equal(region.pixels, sitk.GetArrayFromImage(sitk.DICOMOrient(theirs)))
    plane = read(folder, slice=1)
    x, y, z = plane.file_points(np.argwhere(plane.mask)).astype(int).T
    np.testing.assert_array_equal(hounsfield()[z, y, x], plane.pixels.ravel())
    assert set(z) == {1}
    write_volume(region.pixels, region, tmp_path / "map.nii")
    ours = sitk.ReadImage(tmp_path / "map.nii")
    np.testing.assert_array_equal(sitk.GetArrayFromImage(ours), hounsfield())
    far = [image.TransformIndexToPhysicalPoint((8, 11, 4)) for image in (ours, theirs)]
    assert far[0] == pytest.approx(far[1], abs=1e-3)


def test_a_gap_stops_3d_work_and_parts_neighbours(tmp_path):
    voxels = hounsfield()
    kept = [0, 1, 3, 4]
    folder = write_series(tmp_path / "ct", ct_slices(voxels[kept], kept))
    with pytest.raises(InputError, match=r"5 mm between slices 1 and 2 \(at 102.5 and 107.5 mm\)"):
        read(folder)
    mask = write_nifti(tmp_path / "mask.nii", blob())
    region = read(folder, mask, Needs(neighbours=True), slice=2)
    np.testing.assert_array_equal(region.image.pixels, voxels[3:])
    np.testing.assert_array_equal(region.whole_mask, blob()[3:])
    assert (region.plane, region.position_text) == (0, "slice 2, instance 2")


def test_rounded_positions_load_quietly(tmp_path):
    region = read(write_series(tmp_path, ct_slices(hounsfield()[:3], [0, 1.0001, 2])))
    assert (region.spacing, note_facts(region).remarks) == (SPACING, ())


def test_a_gantry_tilt_stops_only_3d_work(tmp_path):
    matrix = affine()
    matrix[1, 2] = 0.9
    write_series(tmp_path, ct_slices(hounsfield(), matrix=matrix))
    np.testing.assert_array_equal(read(tmp_path, slice=3).pixels, hounsfield()[3])
    with pytest.raises(InputError, match=r"gantry tilt of 19\.8 degrees"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("tags", "shift", "names"),
    [
        ({"SeriesInstanceUID": "1.2.3.2", "SeriesNumber": 4}, 0, ("3", "4")),
        ({"AcquisitionNumber": 2}, 0, ("3a", "3b")),
        ({"AcquisitionNumber": 2}, 0.5, ("3a", "3b")),
        ({"AcquisitionTime": "101530"}, 0, ("3a", "3b")),
        ({}, 0, ("3a", "3b")),
    ],
)
def test_series_and_phases_are_listed_and_picked(tmp_path, tags, shift, names):
    early, late = hounsfield(1), hounsfield(2)[:4]
    slices = ct_slices(early) + ct_slices(late, np.arange(4) + shift, **tags)
    for number, header in enumerate(slices, 1):
        header.InstanceNumber = number
    write_series(tmp_path, slices)
    with pytest.raises(InputError, match="2 series or phases") as error:
        read(tmp_path)
    assert f"{names[0]} (CT, 5 slices of 9 x 12, instances 1 to 5)" in str(error.value)
    assert not any(secret in str(error.value) for secret in ("Secret", "4711", "1950"))
    np.testing.assert_array_equal(read(tmp_path, series=names[0]).pixels, early)
    np.testing.assert_array_equal(read(tmp_path, series=names[1]).pixels, late)


def test_acquisitions_that_follow_each_other_are_one_volume(tmp_path):
    slices = ct_slices(hounsfield())
    for header, number in zip(slices, [1, 1, 2, 2, 2], strict=True):
        header.AcquisitionNumber = number
    np.testing.assert_array_equal(read(write_series(tmp_path, slices)).pixels, hounsfield())


def test_a_real_study_is_picked_by_number_description_or_uid():
    study = sample("DICOMDIR").parent / "98892001"
    with pytest.raises(InputError, match=r"(?s)3 series.*4a \(CT, 'Scout'"):
        read(study)
    expected = sitk.GetArrayFromImage(read_by_itk(study / "CT5N"))
    series_uid = pydicom.dcmread(next((study / "CT5N").iterdir())).SeriesInstanceUID
    for name in ("5", "smartscore - gated 0.5 sec", series_uid):
        np.testing.assert_array_equal(read(study, series=name).pixels, expected)
    with pytest.raises(InputError, match="2 series that 'Scout' could mean"):
        read(study, series="Scout")


@pytest.mark.parametrize(("dtype", "padding"), [("u2", 63536), ("i2", -2000), ("i2", 63536)])
def test_each_slice_has_its_own_rescale_and_padding_stays_out(tmp_path, dtype, padding):
    stored = (hounsfield() + 200).astype(dtype)
    stored[:, 2, :5] = np.array(padding).astype(dtype)
    slices = ct_slices(stored)
    for place, header in enumerate(slices):
        header.RescaleSlope, header.RescaleIntercept = 0.5 + place, -1024 + place
        header.add_new("PixelPaddingValue", "SS" if padding < 0 else "US", padding)
    region = read(write_series(tmp_path / "ct", slices), write_nifti(tmp_path / "m.nii", blob()))
    place = np.arange(5)[:, None, None]
    inside = blob()
    inside[:, 2, :5] = False
    np.testing.assert_array_equal(region.mask, inside)
    np.testing.assert_array_equal(
        region.pixels[inside], (stored * (0.5 + place) - 1024 + place)[inside]
    )


def test_monochrome1_is_inverted_over_the_stored_bits_but_never_for_ct(tmp_path):
    values = speckle().astype(np.uint16) * 3
    grey = save(tmp_path / "us", ultrasound(4095 - values, "MONOCHROME1", bits=12))
    np.testing.assert_array_equal(read(grey).pixels, values)
    assert read(grey).image.bit_depth == 12
    ct = save(tmp_path / "ct", dataset(values, "MONOCHROME1", 12, RescaleIntercept=-1024))
    np.testing.assert_array_equal(read(ct).pixels, values - 1024.0)


def test_palette_ybr_and_rgb_equal_their_grey_twin(tmp_path):
    grey = speckle()
    half = np.full_like(grey, 128)
    palette = ultrasound(255 - grey, "PALETTE COLOR")
    for colour in ("Red", "Green", "Blue"):
        palette.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        table = np.arange(255, -1, -1).astype("<u2") * 257
        palette.add_new(f"{colour}PaletteColorLookupTableData", "OW", table.tobytes())
    rgb, ybr = np.dstack([grey] * 3), np.dstack([grey, half, half])
    for header in (palette, ultrasound(rgb, "RGB"), ultrasound(ybr, "YBR_FULL")):
        np.testing.assert_array_equal(read(save(tmp_path / "a", header)).pixels, grey, strict=True)


@pytest.mark.parametrize(
    "name", ["examples_palette.dcm", "examples_jpeg2k.dcm", "gdcm-US-ALOKA-16.dcm", "color-pl.dcm"]
)
def test_real_colour_ultrasound_is_its_luma(name):
    header = pydicom.dcmread(sample(name))
    rgb = header.pixel_array
    if rgb.ndim == 2:
        rgb = pydicom.pixels.apply_color_lut(rgb, header) >> 8
    region = read(sample(name))
    np.testing.assert_allclose(region.pixels, rgb @ [0.299, 0.587, 0.114], atol=0.51)
    assert "coloured" in note_facts(region).remarks[0]


@pytest.mark.parametrize(
    ("packed", "plain"),
    [
        ("MR_small_RLE", "MR_small"),
        ("MR_small_bigendian", "MR_small"),
        ("MR_small_implicit", "MR_small"),
        ("MR_small_jp2klossless", "MR_small"),
        ("MR_small_jpeg_ls_lossless", "MR_small"),
        ("693_J2KR", "693_UNCR"),
        ("US1_J2KR", "US1_UNCR"),
        ("OBXXXX1A_rle", "OBXXXX1A"),
        ("OBXXXX1A_expb", "OBXXXX1A"),
        ("gdcm-US-ALOKA-16_big", "gdcm-US-ALOKA-16"),
        ("SC_rgb_jpeg_gdcm", "SC_rgb"),
    ],
)
def test_lossless_encodings_equal_the_plain_file(packed, plain):
    np.testing.assert_array_equal(*(read(sample(f"{name}.dcm")).pixels for name in (packed, plain)))


@pytest.mark.parametrize(
    "name", ["JPGLosslessP14SV1_1s_1f_8b", "JPEG-LL", "JPGExtended", "JPEG2000", "image_dfl"]
)
def test_other_encodings_agree_with_simpleitk(name):
    path = sample(f"{name}.dcm")
    theirs = sitk.GetArrayFromImage(sitk.ReadImage(path))[0]
    np.testing.assert_array_equal(read(path).pixels, theirs)


def test_a_file_without_preamble_or_suffix(tmp_path):
    header = ultrasound(speckle())
    del header.file_meta
    header.save_as(tmp_path / "IM1", implicit_vr=True, little_endian=True)
    np.testing.assert_array_equal(read(tmp_path / "IM1").pixels, speckle())


def test_enhanced_ct_is_a_volume():
    path = sample("eCT_Supplemental.dcm")
    header, region = pydicom.dcmread(path), read(path)
    assert region.spacing == (10, 0.388672, 0.388672)
    heights = [
        group.PlanePositionSequence[0].ImagePositionPatient[2]
        for group in header.PerFrameFunctionalGroupsSequence
    ]
    # Its columns run to the patient's right.
    expected = header.pixel_array[np.argsort(heights), :, ::-1] - 1024.0
    np.testing.assert_array_equal(region.pixels, expected)


def test_a_loop_is_no_volume_and_only_the_asked_frame_is_decoded(monkeypatch):
    path, decoded = sample("examples_ybr_color.dcm"), []
    with pytest.raises(InputError, match="30 frames that are no volume"):
        read(path)
    decode = pixels.stored_values
    monkeypatch.setattr(pixels, "stored_values", lambda f: decoded.append(f.index) or decode(f))
    cases = [Case(2, "a", path, slice=number) for number in (7, 7, 20)]
    region, again, _ = read_regions(cases, Needs(neighbours=True))
    assert decoded == [7, 20]
    assert region.image is again.image
    luma = pydicom.pixels.pixel_array(path, index=7) @ [0.299, 0.587, 0.114]
    np.testing.assert_allclose(region.image.pixels, luma, atol=0.51)
    assert region.file_points([[3, 5]]).tolist() == [[5, 3, 7]]


def test_ultrasound_pixel_size_is_used_or_unknown(tmp_path):
    def area(x, y, kind=1):
        units = {"PhysicalUnitsXDirection": 3, "PhysicalUnitsYDirection": 3}
        return item(RegionSpatialFormat=kind, PhysicalDeltaX=x, PhysicalDeltaY=y, **units)

    def spacing(*areas):
        header = ultrasound(speckle(), SequenceOfUltrasoundRegions=list(areas))
        return read(save(tmp_path / "a", header)).spacing

    assert spacing(area(0.02, 0.03), area(0.5, 0.1, kind=3)) == pytest.approx((0.3, 0.2))
    assert spacing() is None
    assert spacing(area(0.02, 0.03), area(0.04, 0.06)) is None
    assert read(sample("OBXXXX1A.dcm")).spacing == pytest.approx((0.2623, 0.2623), abs=1e-4)


@pytest.mark.parametrize("kept", [140, 300, 500, -20])
def test_an_end_slice_cut_short_is_not_taken_for_a_stray(tmp_path, kept):
    last = write_series(tmp_path, ct_slices(hounsfield())) / "IM12"
    last.write_bytes(last.read_bytes()[:kept])
    with pytest.raises(InputError, match="IM12 cannot be read"):
        read(tmp_path)


@pytest.mark.parametrize("name", ["JPEG-LL", "MR_small_jp2klossless", "MR_small_RLE", "CT_small"])
def test_damage_gives_pixels_or_a_message(tmp_path, name):
    sound, random = sample(f"{name}.dcm").read_bytes(), np.random.default_rng(0)
    pixel_data, refused = sound.rfind(b"\xe0\x7f\x10\x00"), 0
    for trial in range(40):
        damaged = np.frombuffer(sound, np.uint8).copy()
        places = random.integers(pixel_data if trial % 2 else 132, pixel_data + 120, 6)
        damaged[places] = random.integers(0, 256, 6)
        damaged.tofile(tmp_path / "a.dcm")
        (result,) = read_regions([Case(2, "a", tmp_path / "a.dcm")], Needs())
        refused += isinstance(result, InputError)
        assert "a.dcm" in str(result) if isinstance(result, InputError) else result.pixels.size
    assert refused


def test_too_few_pixels_are_not_made_up_from_what_follows(tmp_path):
    header = ultrasound(speckle(), Rows=41, DataSetTrailingPadding=bytes(100))
    with pytest.raises(InputError, match="fewer pixels"):
        read(save(tmp_path / "a", header))


def test_limits_are_checked_from_the_header(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="pixels in a plane"):
        read(save(tmp_path / "a", ultrasound(speckle(), Rows=60000, Columns=60000)))
    header = ultrasound(np.zeros((500, 600), dtype=np.uint8))
    header.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    monkeypatch.setattr("hepatex.io.dicom.header.MAX_UNPACKED_BYTES", 100_000)
    with pytest.raises(InputError, match="when unpacked"):
        read(save(tmp_path / "b", header))
