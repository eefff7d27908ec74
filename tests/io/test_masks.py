import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image as Pillow
from scan_files import (
    blob,
    ct_slices,
    hounsfield,
    nifti_image,
    read,
    save,
    speckle,
    ultrasound,
    write_nifti,
    write_picture,
    write_series,
)
from scipy.ndimage import gaussian_filter

from hepatex.core.description import Needs
from hepatex.core.errors import InputError
from hepatex.imaging.facts import note_facts

ROWS, COLUMNS = np.mgrid[:40, :56]
OVAL = ((ROWS - 18) / 12) ** 2 + ((COLUMNS - 25) / 20) ** 2 < 1
SPOT = (ROWS - 18) ** 2 + (COLUMNS - 20) ** 2 < 20
LIVER = Needs(liver=True)


@pytest.fixture
def picture(tmp_path):
    return write_picture(tmp_path / "scan.png", speckle())


@pytest.fixture
def volume(tmp_path):
    return write_nifti(tmp_path / "scan.nii", hounsfield(shape=(3, 40, 56)))


def write_labels(tmp_path, plane):
    return write_nifti(tmp_path / "labels.nii", np.stack([plane] * 3).astype(np.uint8))


@pytest.mark.parametrize(
    "values",
    [
        OVAL.astype(np.uint8),
        OVAL * np.uint8(255),
        OVAL * np.uint16(65535),
        OVAL * np.float32(1 / 255),
        np.where(OVAL, 1, np.nan).astype(np.float32),
        OVAL[..., None] * np.array([128, 0, 0], dtype=np.uint8),
        OVAL[..., None] * np.array([0, 0, 1], dtype=np.uint8),
        np.dstack([np.full((40, 56, 3), 255), OVAL * 200]).astype(np.uint8),
    ],
)
def test_any_two_levels_are_the_region(tmp_path, picture, values):
    np.testing.assert_array_equal(
        read(picture, write_picture(tmp_path / "m.tif", values)).mask, OVAL
    )


@pytest.mark.parametrize("quality", [30, 75, 95, 100])
@pytest.mark.parametrize("shape", [OVAL, SPOT, OVAL & ~SPOT, ROWS > 12])
def test_a_jpeg_blurred_edge_is_the_region(tmp_path, picture, quality, shape):
    mask = write_picture(tmp_path / "m.jpg", shape, quality=quality)
    np.testing.assert_array_equal(read(picture, mask).mask, shape)
    np.testing.assert_array_equal(read(picture, mask, mask_label="255").mask, shape)


def test_a_jpeg_of_zeros_and_ones_is_refused(tmp_path, picture):
    with pytest.raises(InputError, match="too faint"):
        read(picture, write_picture(tmp_path / "m.jpg", OVAL.astype(np.uint8)))


def test_a_smoothed_edge_is_cut_at_half_height(tmp_path, picture):
    soft = gaussian_filter(OVAL.astype(np.float32), 1)
    region = read(picture, write_picture(tmp_path / "m.tif", soft))
    np.testing.assert_array_equal(region.mask, soft > 0.5)


@pytest.mark.parametrize("level", [60, 128, 200])
def test_two_labels_through_jpeg_are_not_merged(tmp_path, picture, level):
    values = np.where(COLUMNS > 25, level, 255).astype(np.uint8) * OVAL
    with pytest.raises(InputError, match=r"not a mask|several labels"):
        read(picture, write_picture(tmp_path / "m.jpg", values))


def test_several_labels_are_listed_and_picked(tmp_path, volume):
    mask = write_labels(tmp_path, OVAL * 1 + SPOT)
    sizes = 3 * (OVAL & ~SPOT).sum(), 3 * SPOT.sum()
    with pytest.raises(InputError, match=rf"1 \({sizes[0]:,} voxels\), 2 \({sizes[1]} voxels\)"):
        read(volume, mask)
    for label, expected in {"2": SPOT, "1": OVAL & ~SPOT, "1 + 2": OVAL, "2+3": SPOT}.items():
        np.testing.assert_array_equal(read(volume, mask, mask_label=label, slice=1).mask, expected)
    for label in ("3", "liver", "1+liver", "1+"):
        with pytest.raises(InputError, match="has no label"):
            read(volume, mask, mask_label=label)


def test_many_small_labels_beside_255_are_no_blur(tmp_path, picture):
    labels = np.where(SPOT, 255, np.where(ROWS < 4, COLUMNS // 6 + 1, 0)).astype(np.uint8)
    mask = write_picture(tmp_path / "m.png", labels)
    np.testing.assert_array_equal(read(picture, mask, mask_label="2").mask, labels == 2)


def test_a_palette_mask_is_picked_by_index(tmp_path, picture):
    mask = Pillow.fromarray((OVAL * 1 + SPOT).astype(np.uint8)).convert("P")
    mask.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    mask.save(tmp_path / "m.png")
    np.testing.assert_array_equal(read(picture, tmp_path / "m.png", mask_label="2").mask, SPOT)


def test_many_organs_are_picked_by_value_or_by_their_name_table(tmp_path, volume):
    organs = (ROWS // 8 * 7 + COLUMNS // 8).astype(np.uint8)
    image = nifti_image(np.stack([organs] * 3))
    table = b'<Label Key="5" Red="1"><![CDATA[liver]]></Label><Label Key="90">brain</Label>'
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension(0, table))
    nibabel.save(image, tmp_path / "organs.nii")
    with pytest.raises(InputError, match=r"5 'liver' \(192 voxels\)"):
        read(volume, tmp_path / "organs.nii")
    for label in ("5", "Liver", "liver+brain"):
        region = read(volume, tmp_path / "organs.nii", LIVER, mask_label=label, slice=0)
        np.testing.assert_array_equal(region.mask, organs == 5)


def test_a_folder_with_a_file_for_each_organ(tmp_path, volume):
    for name, plane in {"liver": OVAL, "spleen": ROWS > 35}.items():
        write_nifti(tmp_path / "organs" / f"{name}.nii.gz", np.stack([plane] * 3))
    region = read(volume, tmp_path / "organs", LIVER, mask_label="liver", slice=2)
    np.testing.assert_array_equal(region.mask, OVAL)


def test_slicer_segments_in_layers_are_picked_by_name(tmp_path, volume):
    layers = np.stack([np.dstack([OVAL, SPOT])] * 3).astype(np.uint8)
    mask = sitk.GetImageFromArray(layers, isVector=True)
    mask.CopyInformation(sitk.ReadImage(volume))
    for number, name in enumerate(["Liver", "Tumour"]):
        for field, value in {"Name": name, "Layer": number, "LabelValue": 1}.items():
            mask.SetMetaData(f"Segment{number}_{field}", str(value))
    path = tmp_path / "m.seg.nrrd"
    sitk.WriteImage(mask, path)
    np.testing.assert_array_equal(read(volume, path, mask_label="tumour", slice=0).mask, SPOT)
    np.testing.assert_array_equal(read(volume, path, LIVER, mask_label="liver", slice=0).mask, OVAL)


def test_liver_holes_are_filled_only_for_liver_work(tmp_path, volume):
    mask = write_labels(tmp_path, OVAL & ~SPOT)
    np.testing.assert_array_equal(read(volume, mask, LIVER, slice=0).mask, OVAL)
    np.testing.assert_array_equal(read(volume, mask, slice=0).mask, OVAL & ~SPOT)


@pytest.mark.parametrize("tumour", [SPOT, np.roll(SPOT, -10, axis=0) & OVAL], ids=["hole", "notch"])
def test_a_left_out_tumour_stops_liver_work(tmp_path, volume, tumour):
    mask = write_labels(tmp_path, OVAL * 1 + tumour)
    with pytest.raises(InputError, match=r"Set mask_label to 1\+2"):
        read(volume, mask, LIVER, mask_label="1")
    np.testing.assert_array_equal(read(volume, mask, LIVER, mask_label="1+2").mask[0], OVAL)


def test_an_organ_beside_the_liver_is_no_tumour(tmp_path, volume):
    mask = write_labels(tmp_path, np.where(OVAL, 1, 2 * np.roll(SPOT, 14, axis=0)))
    np.testing.assert_array_equal(read(volume, mask, LIVER, mask_label="1").mask[0], OVAL)


def test_a_scan_is_refused_as_a_mask(tmp_path, picture, volume):
    smooth = gaussian_filter(speckle(1), 2) * OVAL
    for mask in (
        picture,
        *(write_picture(tmp_path / f"{n}.png", p) for n, p in enumerate([speckle(1), smooth])),
    ):
        with pytest.raises(InputError, match="is not a mask"):
            read(picture, mask, mask_label="128")
    with pytest.raises(InputError, match="is not a mask"):
        read(volume, write_nifti(tmp_path / "other.nii", hounsfield(1, (3, 40, 56))))


def test_empty_one_pixel_and_flat_regions(tmp_path, picture):
    empty = write_picture(tmp_path / "empty.png", ROWS < 0)
    with pytest.raises(InputError, match="is empty"):
        read(picture, empty)
    assert not note_facts(read(picture, empty, Needs(allow_empty=True, liver=True))).footprint[-1]
    one = read(picture, write_picture(tmp_path / "one.png", ROWS + COLUMNS == 0))
    assert "one pixel" in note_facts(one).remarks[0]
    assert "flat" in note_facts(read(empty)).remarks[0]


def test_an_empty_slice_is_named(tmp_path):
    scan = write_nifti(tmp_path / "scan.nii", hounsfield())
    with pytest.raises(InputError, match="is empty in slice 4"):
        read(scan, write_nifti(tmp_path / "m.nii", blob()), slice=4)


def test_a_mask_of_another_size_is_refused(tmp_path, picture):
    with pytest.raises(InputError, match=r"scan: 56 x 40 pixels\s+mask: 40 x 56 pixels"):
        read(picture, write_picture(tmp_path / "m.png", OVAL.T))


def test_one_picture_outlines_one_slice_or_frame(tmp_path, volume):
    mask = write_picture(tmp_path / "m.png", OVAL)
    region = read(volume, mask, slice=1)
    np.testing.assert_array_equal(region.whole_mask, [OVAL & False, OVAL, OVAL & False])
    with pytest.raises(InputError, match="is one picture"):
        read(volume, mask)
    loop = save(tmp_path / "loop", ultrasound(speckle(shape=(3, 40, 56))))
    np.testing.assert_array_equal(read(loop, mask, slice=2).whole_mask, OVAL)
    frames = write_nifti(tmp_path / "frames.nii", np.stack([OVAL, OVAL, SPOT]))
    np.testing.assert_array_equal(read(loop, frames, slice=2).whole_mask, SPOT)


def test_a_picture_on_a_flipped_nifti_is_ambiguous(tmp_path):
    scan = write_nifti(tmp_path / "a.nii", hounsfield(shape=(3, 40, 56)), np.diag([1, -1, 1, 1]))
    with pytest.raises(InputError, match="either way round"):
        read(scan, write_picture(tmp_path / "m.png", OVAL), slice=0)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_folder_of_pictures_pairs_in_natural_name_order(tmp_path, direction):
    names = [f"IM{number}" for number in range(8, 13)]
    scan = write_series(tmp_path / "ct", ct_slices(hounsfield()), names[::direction])
    for number, plane in enumerate(blob()[::direction], 7):
        write_picture(tmp_path / "masks" / f"{number}.png", plane)
    np.testing.assert_array_equal(read(scan, tmp_path / "masks").mask, blob())
    jumbled = write_series(tmp_path / "jumbled", ct_slices(hounsfield()), list("acbde"))
    with pytest.raises(InputError, match="not the order of the slices in space"):
        read(jumbled, tmp_path / "masks")
    (tmp_path / "masks" / "7.png").unlink()
    with pytest.raises(InputError, match=r"4 pictures, but .* 5 slices"):
        read(scan, tmp_path / "masks")
