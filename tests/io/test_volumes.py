import gzip
from itertools import permutations, product

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from scan_files import (
    SHAPE,
    SPACING,
    affine,
    blob,
    hounsfield,
    nifti_image,
    read,
    speckle,
    write_nifti,
    write_picture,
)
from scipy.spatial.transform import Rotation

import hepatex
from hepatex.core.cohort import Case, Square
from hepatex.core.description import Needs
from hepatex.core.errors import InputError
from hepatex.io import nifti
from hepatex.io.formats import files_of
from hepatex.io.maps import write_volume
from hepatex.io.regions import read_regions

ORIENTATIONS = [
    np.column_stack([order, signs])
    for order in permutations(range(3))
    for signs in product((1, -1), repeat=3)
]


def write_turned(path, voxels, orientation, matrix=None, crop=()):
    """nibabel moves the axes and the affine together."""
    image = nifti_image(voxels, matrix)
    nibabel.save((image.slicer[crop] if crop else image).as_reoriented(orientation), path)
    return path


@pytest.fixture
def scan(tmp_path):
    return write_nifti(tmp_path / "scan.nii.gz", hounsfield())


@pytest.mark.parametrize("seed", range(len(ORIENTATIONS)))
def test_axis_order_flips_and_crops_change_nothing(tmp_path, seed):
    random = np.random.default_rng(seed)
    tilt = Rotation.from_rotvec(random.uniform(-0.3, 0.3, 3) * (seed % 2)).as_matrix()
    matrix, voxels = affine(tilt), hounsfield(seed)
    scan = write_turned(tmp_path / "scan.nii", voxels, ORIENTATIONS[seed], matrix)
    crop = tuple(
        slice(random.integers(low + 1), random.integers(high, size + 1))
        for low, high, size in ((3, 8, 9), (2, 7, 12), (1, 4, 5))
    )
    other = ORIENTATIONS[random.integers(48)]
    region = read(scan, write_turned(tmp_path / "mask.nii", blob(), other, matrix, crop))
    np.testing.assert_array_equal(region.pixels, voxels)
    np.testing.assert_array_equal(region.mask, blob())
    assert region.spacing == pytest.approx(SPACING, rel=1e-6)


@pytest.mark.parametrize("features", ["intensity", "ibsi"])
def test_features_survive_turning_and_cropping_scan_and_mask(tmp_path, features):
    random = np.random.default_rng(1)
    rows = ["image,mask"]
    for number in range(5):
        crops = [(slice(c, 9), slice(c, 8 + c), slice(c, 5)) for c in random.integers(0, 2, 2)]
        turns = [ORIENTATIONS[place] for place in random.integers(0, 48, 2)]
        write_turned(tmp_path / f"s{number}.nii", hounsfield(), turns[0], crop=crops[0])
        write_turned(tmp_path / f"m{number}.nii", blob(), turns[1], crop=crops[1])
        rows.append(f"s{number}.nii,m{number}.nii")
    (tmp_path / "cohort.csv").write_text("\n".join(rows))
    table = hepatex.extract(tmp_path / "cohort.csv", features, jobs=1).select_dtypes("number")
    table = table.filter(regex="^(?!loc_)")  # local peaks look past the region, to the crop
    assert table["stat_mean"].notna().all()
    np.testing.assert_allclose(table, np.tile(table.iloc[0], (5, 1)), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("orientation", ORIENTATIONS[::5])
def test_coordinates_in_and_out_are_the_files_own(tmp_path, orientation):
    voxels = np.random.default_rng(0).permutation(np.prod(SHAPE)).reshape(SHAPE).astype(np.int16)
    path = write_turned(tmp_path / "scan.nii", voxels, orientation)
    stored = np.asarray(nibabel.load(path).dataobj)
    square = read(path, slice=3, square=Square(1, 0, 4))
    assert sorted(square.pixels[square.mask]) == sorted(stored[1:5, 0:4, 3].ravel())
    assert square.position_text == "slice 3"
    column = read(path, square=Square(1, 0, 4))
    assert sorted(column.pixels[column.mask]) == sorted(stored[1:5, 0:4].ravel())
    for region in (square, read(path)):
        points = region.file_points(np.argwhere(region.mask)).astype(int)
        np.testing.assert_array_equal(stored[tuple(points.T)], region.pixels[region.mask])


@pytest.mark.parametrize("orientation", ORIENTATIONS[::7])
def test_a_map_lies_on_its_scan_in_another_reader(tmp_path, orientation):
    tilt = Rotation.from_rotvec([0.2, 0.1, -0.3]).as_matrix()
    path = write_turned(tmp_path / "scan.nii", hounsfield(), orientation, affine(tilt))
    region = read(path, slice=1)
    write_volume(region.image.pixels, region, tmp_path / "map.nii.gz")
    ours, theirs = sitk.ReadImage(tmp_path / "map.nii.gz"), sitk.ReadImage(path)
    np.testing.assert_array_equal(sitk.GetArrayFromImage(ours), sitk.GetArrayFromImage(theirs))
    assert ours.GetOrigin() == pytest.approx(theirs.GetOrigin(), abs=1e-4)
    assert ours.GetSpacing() == pytest.approx(theirs.GetSpacing(), abs=1e-5)
    assert ours.GetDirection() == pytest.approx(theirs.GetDirection(), abs=1e-5)


def test_a_pictures_map_lies_on_the_picture(tmp_path):
    region = read(write_picture(tmp_path / "a.png", speckle()))
    write_volume(region.pixels, region, tmp_path / "map.nii")
    ours = sitk.ReadImage(tmp_path / "map.nii")
    np.testing.assert_array_equal(sitk.GetArrayFromImage(ours)[0], speckle())
    assert ours.GetDirection() == tuple(np.eye(3).ravel())
    assert np.isnan(region.file_points([[1, 2]])[0, 2])
    assert region.position_text == ""


def test_an_origin_off_by_rounding_is_the_same_grid(tmp_path, scan):
    matrix = affine()
    matrix[:3, 3] += 1e-5
    mask = write_nifti(tmp_path / "mask.nii", blob(), matrix)
    np.testing.assert_array_equal(read(scan, mask).mask, blob())


@pytest.mark.parametrize(
    ("cell", "change", "cause"),
    [
        ((0, 0), 0.1, "another spacing"),
        ((2, 2), 2.5, "another spacing"),
        ((0, 3), 0.45, "between the scan's voxels"),
        ((2, 3), 1.25, "between the scan's voxels"),
        ((2, 3), 250, "elsewhere"),
        ((0, 3), 90, "beyond the edge"),
        ((1, 3), -2.1, "beyond the edge"),
        ((2, 3), 5, "outside the scan's slices"),
    ],
)
def test_a_mask_on_another_grid_is_refused_with_both_grids(tmp_path, scan, cell, change, cause):
    matrix = affine()
    matrix[cell] += change
    with pytest.raises(InputError, match=cause) as error:
        read(scan, write_nifti(tmp_path / "mask.nii", blob(), matrix))
    assert "scan: 9 x 12 x 5 voxels of 0.9 x 0.7 x 2.5 mm, origin (-30, 12.5, 100)" in str(
        error.value
    )
    assert "mask: 9 x 12 x 5 voxels" in str(error.value)


def test_a_rotated_mask_is_refused(tmp_path, scan):
    turned = affine(Rotation.from_euler("z", 2, degrees=True).as_matrix())
    with pytest.raises(InputError, match="another spacing or direction"):
        read(scan, write_nifti(tmp_path / "mask.nii", blob(), turned))


def test_rounding_in_the_affine_is_read_but_shear_is_refused(tmp_path):
    matrix = affine()
    matrix[0, 1] = 1e-4
    mask = write_nifti(tmp_path / "mask.nii", blob())
    region = read(write_nifti(tmp_path / "a.nii", hounsfield(), matrix), mask)
    np.testing.assert_array_equal(region.pixels[region.mask], hounsfield()[blob()])
    matrix[1, 2] = 0.5
    with pytest.raises(InputError, match=r"sheared.* 11\.3 degrees"):
        read(write_nifti(tmp_path / "b.nii", hounsfield(), matrix))


def test_scaled_integers_and_a_trailing_axis(tmp_path):
    image = nifti_image((hounsfield() + 1000).astype(">u2")[None])
    image.header.set_slope_inter(0.5, -600)
    nibabel.save(image, tmp_path / "a.nii")
    region = read(tmp_path / "a.nii")
    np.testing.assert_array_equal(region.pixels, (hounsfield() + 1000) * 0.5 - 600)
    assert region.image.units == "HU"
    with pytest.raises(InputError, match="9 x 12 x 5 x 2 values"):
        read(write_nifti(tmp_path / "b.nii", np.stack([hounsfield()] * 2)))


@pytest.mark.parametrize("orientation", ORIENTATIONS[::5])
def test_one_slice_equals_its_png_twin(tmp_path, orientation):
    twin = read(write_turned(tmp_path / "a.nii", speckle()[None], orientation))
    np.testing.assert_array_equal(twin.pixels, speckle())
    assert (twin.image.bit_depth, twin.spacing) == (8, SPACING[1:])


def test_metres_become_millimetres(tmp_path):
    image = nifti_image(hounsfield(), np.diag([1e-3, 1e-3, 1e-3, 1]) @ affine())
    image.header.set_xyzt_units("meter")
    nibabel.save(image, tmp_path / "a.nii")
    assert read(tmp_path / "a.nii").spacing == pytest.approx(SPACING)


def test_units_are_told_from_the_values_unless_the_sheet_says(tmp_path, scan):
    liver_only = write_nifti(tmp_path / "liver.nii", np.abs(hounsfield()) // 2)
    resonance = write_nifti(tmp_path / "mr.nii", np.abs(hounsfield()) * 5)
    assert [read(path).image.units for path in (scan, liver_only, resonance)] == [
        "HU",
        "HU",
        "grey",
    ]
    assert read(liver_only, pixel_units="grey").image.units == "grey"
    assert read(resonance, pixel_units="HU").image.units == "HU"


@pytest.mark.parametrize("suffix", ["nrrd", "nhdr", "mha", "mhd"])
def test_itk_formats_equal_nifti(tmp_path, suffix):
    source = write_turned(tmp_path / "a.nii", hounsfield(), ORIENTATIONS[29])
    path = tmp_path / f"Leber ä.{suffix}"
    sitk.WriteImage(sitk.ReadImage(source), path)
    region = read(path, write_nifti(tmp_path / "mask.nii", blob()))
    np.testing.assert_array_equal(region.pixels, hounsfield())
    np.testing.assert_array_equal(region.mask, blob())
    assert set(files_of(path)) == set(tmp_path.glob("Leber*"))


def test_missing_values_stay_out_of_the_region(tmp_path):
    voxels = hounsfield().astype(np.float32)
    voxels[1, 2, 3:5], voxels[0] = (np.nan, np.inf), np.nan
    scan = write_nifti(tmp_path / "a.nii", voxels)
    region = read(scan, write_nifti(tmp_path / "mask.nii", blob()))
    assert region.mask.sum() == blob().sum() - 2
    assert region.remarks == ("2 padding or NaN pixels are left out of the region",)
    assert read(scan, slice=1).mask.sum() == 12 * 9 - 2
    with pytest.raises(InputError, match="only padding or NaN"):
        read(scan, slice=0)


def test_many_rows_read_a_volume_once(tmp_path, scan, monkeypatch):
    mask, loads = write_nifti(tmp_path / "mask.nii", blob()), []
    load = nibabel.load
    monkeypatch.setattr(
        nifti.nibabel, "load", lambda path, **k: loads.append(path) or load(path, **k)
    )
    cases = [Case(row, str(row), scan, mask=mask, slice=1 + row % 3) for row in range(100)]
    regions = list(read_regions(cases, Needs(liver=True)))
    assert loads == [scan, mask]
    assert len({(id(region.image), id(region.whole_mask)) for region in regions}) == 1


@pytest.mark.parametrize(
    ("columns", "needs", "cause"),
    [
        ({}, Needs(dimensions=(2,)), "3-D volume of 5 slices"),
        ({"slice": 1}, Needs(dimensions=(3,)), "works on 3-D volumes"),
        ({"slice": 5}, Needs(), "only slices 0 to 4"),
        ({"instance": 1}, Needs(), "no DICOM instance numbers"),
        ({"slice": 1, "square": Square(2, 0, 8)}, Needs(), "9 wide and 12 high"),
        ({}, Needs(mask=True), "needs one"),
    ],
)
def test_what_a_recipe_needs_is_enforced(scan, columns, needs, cause):
    with pytest.raises(InputError, match=cause):
        read(scan, needs=needs, **columns)


@pytest.mark.parametrize(
    ("size", "cause"),
    [
        ((30000, 30000, 1), "pixels in a plane"),
        ((4000,) * 3, "voxels, over"),
        ((900,) * 3, "too small"),
    ],
)
def test_oversized_headers_are_refused_before_allocating(tmp_path, size, cause):
    header = nifti_image(hounsfield()).header
    header.set_data_shape(size)
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(500)))
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.nii.gz")


def test_an_oversized_nrrd_is_refused(tmp_path):
    fields = ["type: uchar", "dimension: 3", "sizes: 4000 4000 4000", "encoding: raw"]
    (tmp_path / "a.nrrd").write_text("\n".join(["NRRD0004", *fields, "", ""]))
    with pytest.raises(InputError, match="voxels, over the limit"):
        read(tmp_path / "a.nrrd")


@pytest.mark.parametrize("suffix", ["nii", "nii.gz", "nrrd", "mha", "png", "tif", "jpg"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.7])
def test_a_file_cut_short_is_named(tmp_path, suffix, kept):
    path = tmp_path / f"broken.{suffix}"
    sitk.WriteImage(sitk.GetImageFromArray(speckle()), path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=f"broken.{suffix} cannot be read"):
        read(path)


def test_missing_and_foreign_files_are_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.png does not exist"):
        files_of(tmp_path / "gone.png")
    (tmp_path / "clip.mp4").write_bytes(b"ftyp" * 50)
    with pytest.raises(InputError, match="not a scan in a known format"):
        read(tmp_path / "clip.mp4")
