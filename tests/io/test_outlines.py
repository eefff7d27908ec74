import base64
import json

import highdicom
import numpy as np
import pytest
from matplotlib.path import Path as Outline
from pydicom import uid
from pydicom.sr.codedict import codes
from scan_files import (
    FRAME_OF_REFERENCE,
    affine,
    blob,
    ct_slices,
    dataset,
    hounsfield,
    item,
    read,
    save,
    speckle,
    ultrasound,
    write_nifti,
    write_picture,
    write_series,
)
from scipy.spatial.transform import Rotation

from hepatex.core.cohort import Case
from hepatex.core.description import Needs
from hepatex.core.errors import InputError
from hepatex.io.regions import read_regions

STUDY_TAGS = dict.fromkeys(
    ["PatientSex", "AccessionNumber", "StudyID", "StudyDate", "StudyTime"], ""
)
OBLIQUE = affine(Rotation.from_rotvec([0.3, -0.2, 0.25]).as_matrix())


def write_seg(path, sources, labels, kind="BINARY"):
    """By highdicom, which leaves empty frames out."""
    descriptions = [
        highdicom.seg.SegmentDescription(number, name, codes.SCT.Organ, codes.SCT.Liver, "MANUAL")
        for number, name in enumerate(["Liver", "Lesion A"][: labels.max()], 1)
    ]
    makers = [
        "manufacturer",
        "manufacturer_model_name",
        "software_versions",
        "device_serial_number",
    ]
    highdicom.seg.Segmentation(
        sources,
        labels,
        kind,
        descriptions,
        uid.generate_uid(),
        9,
        uid.generate_uid(),
        1,
        **dict.fromkeys(makers, "test"),
    ).save_as(path)
    return path


@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL", "LABELMAP"])
@pytest.mark.parametrize("matrix", [affine(), OBLIQUE])
def test_seg_frames_are_placed_by_position_and_picked_by_name(tmp_path, kind, matrix):
    slices = ct_slices(hounsfield(), matrix=matrix, **STUDY_TAGS)
    labels = blob().astype(np.uint8)
    labels[2, 4, 4:6] = 2
    seg = write_seg(tmp_path / "seg.dcm", slices, labels, kind)
    scan = write_series(tmp_path / "ct", slices)
    with pytest.raises(InputError, match=r"1 'Liver' \(52 voxels\), 2 'Lesion A' \(2 voxels\)"):
        read(scan, seg)
    np.testing.assert_array_equal(read(scan, seg, mask_label="lesion a").mask, labels == 2)
    np.testing.assert_array_equal(read(scan, seg, mask_label="Liver+2").mask, blob())
    np.testing.assert_array_equal(read(scan / "IM11", seg, mask_label="1").mask, blob()[3])
    converted = write_nifti(tmp_path / "ct.nii", hounsfield(), matrix)
    np.testing.assert_array_equal(read(converted, seg, mask_label="1+2").mask, blob())
    with pytest.raises(InputError, match=r"Set mask_label to 1\+2"):
        read(scan, seg, Needs(liver=True), mask_label="liver")


@pytest.mark.parametrize("columns", range(9, 17))
def test_seg_frames_that_start_within_a_byte(tmp_path, columns):
    slices = ct_slices(hounsfield(shape=(8, 11, columns)), **STUDY_TAGS)
    labels = np.random.default_rng(columns).integers(0, 2, (8, 11, columns), dtype=np.uint8)
    seg = write_seg(tmp_path / "seg.dcm", slices, labels)
    np.testing.assert_array_equal(read(write_series(tmp_path / "ct", slices), seg).mask, labels)


def test_a_seg_of_another_scan_is_refused(tmp_path):
    slices = ct_slices(hounsfield(), **STUDY_TAGS)
    seg = write_seg(tmp_path / "seg.dcm", slices, blob().astype(np.uint8))
    other = write_series(tmp_path / "other", ct_slices(hounsfield(), FrameOfReferenceUID="1.9"))
    with pytest.raises(InputError, match="drawn on another scan"):
        read(other, seg)
    thin = ct_slices(hounsfield(shape=(10, 12, 9)), np.arange(10) / 2)
    with pytest.raises(InputError, match="only one slice in 2"):
        read(write_series(tmp_path / "thin", thin), seg)


def test_a_seg_on_a_loop_follows_its_frame_references(tmp_path):
    loop = ultrasound(speckle(shape=(5, 12, 9)))
    seg = dataset(blob()[[3, 1]].astype(np.uint8), Modality="SEG", MaximumFractionalValue=1)
    seg.SegmentSequence = [item(SegmentNumber=1, SegmentLabel="Lesion")]
    seg.PerFrameFunctionalGroupsSequence = []
    for number in (4, 2):
        source = item(ReferencedSOPInstanceUID=loop.SOPInstanceUID, ReferencedFrameNumber=number)
        seg.PerFrameFunctionalGroupsSequence.append(
            item(
                DerivationImageSequence=[item(SourceImageSequence=[source])],
                SegmentIdentificationSequence=[item(ReferencedSegmentNumber=1)],
            )
        )
    region = read(save(tmp_path / "loop", loop), save(tmp_path / "seg", seg), slice=3)
    np.testing.assert_array_equal(region.mask, blob()[3])


@pytest.mark.parametrize(("offset", "intercept"), [(0, 0), (0, -1024), (1024, -1024)])
@pytest.mark.parametrize("kept", [[0, 1, 2, 3, 4], [1, 2, 3]])
def test_a_mask_series_is_placed_by_position(tmp_path, offset, intercept, kept):
    scan = write_series(tmp_path / "ct", ct_slices(hounsfield()))
    slices = ct_slices(blob()[kept].astype(np.uint16) + offset, kept, RescaleIntercept=intercept)
    mask = write_series(tmp_path / "mask", slices[::-1])
    np.testing.assert_array_equal(read(scan, mask, mask_label="1").mask, blob())


def write_rtstruct(path, structures, matrix, frame_of_reference=FRAME_OF_REFERENCE):
    """`structures` gives each name its contours as (slice, [(column, row), ...])."""

    def contour(plane, corners):
        points = [(matrix @ [x, y, plane, 1])[:3].round(4) for x, y in corners]
        return item(ContourGeometricType="CLOSED_PLANAR", ContourData=np.ravel(points).tolist())

    header = dataset(Modality="RTSTRUCT", SOPClassUID=uid.RTStructureSetStorage)
    header.StructureSetROISequence = [
        item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID=frame_of_reference)
        for number, name in enumerate(structures, 1)
    ]
    header.ROIContourSequence = [
        item(ReferencedROINumber=number, ContourSequence=[contour(*each) for each in contours])
        for number, contours in enumerate(structures.values(), 1)
    ]
    return save(path, header)


OUTER = [(0.4, 0.6), (7.7, 1.2), (6.6, 10.3), (1.3, 8.9)]
HOLE = [(2.6, 3.4), (5.4, 3.6), (4.3, 7.2)]


def covered(corners):
    return Outline(corners).contains_points(np.argwhere(np.ones((12, 9)))[:, ::-1]).reshape(12, 9)


@pytest.mark.parametrize("matrix", [affine(), OBLIQUE])
def test_rtstruct_fills_even_odd_at_pixel_centres(tmp_path, matrix):
    scan = write_series(tmp_path / "ct", ct_slices(hounsfield(), matrix=matrix))
    structures = {"Liver": [(1, OUTER), (1, HOLE), (2, OUTER)], "GTV": [(3, HOLE)], "Unused": []}
    path = write_rtstruct(tmp_path / "rs.dcm", structures, matrix)
    expected = np.zeros((5, 12, 9), dtype=bool)
    expected[1], expected[2] = covered(OUTER) & ~covered(HOLE), covered(OUTER)
    assert covered(HOLE).any()
    np.testing.assert_array_equal(read(scan, path, mask_label="liver").mask, expected)
    np.testing.assert_array_equal(read(scan / "IM9", path, mask_label="1").mask, expected[1])
    with pytest.raises(InputError, match=r"1 'Liver' .* 2 'GTV' \(\d+ voxels\)\. Say which"):
        read(scan, path)


@pytest.mark.parametrize(
    ("contours", "reference", "cause"),
    [
        ([(1.5, OUTER)], FRAME_OF_REFERENCE, "do not lie in the scan's slices"),
        ([(40, OUTER)], FRAME_OF_REFERENCE, "elsewhere"),
        ([(1, np.add(OUTER, 30))], FRAME_OF_REFERENCE, "beyond the edge"),
        ([(1, OUTER)], "1.9", "drawn on another scan"),
    ],
)
def test_an_rtstruct_that_does_not_fit_is_refused(tmp_path, contours, reference, cause):
    scan = write_series(tmp_path / "ct", ct_slices(hounsfield()))
    with pytest.raises(InputError, match=cause):
        read(scan, write_rtstruct(tmp_path / "rs.dcm", {"Liver": contours}, affine(), reference))


@pytest.mark.parametrize(
    ("scan", "mask", "label", "count", "mean"),
    [
        ("liver-seg/ct", "liver-seg/liver.dcm", None, 107_098, 37.329),
        ("liver-seg/ct", "liver-seg/liver_seg.nrrd", None, 107_098, 37.329),
        ("jpeg2000-ct/ct", "jpeg2000-ct/organs.nii.gz", "5", 366_708, 89.305),
    ],
)
def test_real_exports(data, scan, mask, label, count, mean):
    region = read(data / "formats" / scan, data / "formats" / mask, mask_label=label)
    assert region.mask.sum() == count
    assert region.pixels[region.mask].mean(dtype=float) == pytest.approx(mean, abs=5e-4)


def test_the_ibsi_phantom_is_the_same_from_dicom_as_from_nifti(data):
    folder = data / "ibsi" / "ct"
    nifti = read(folder / "phantom.nii.gz", folder / "mask.nii.gz")
    dicom = read(folder / "dicom" / "image", folder / "dicom" / "mask", mask_label="GTV-1")
    np.testing.assert_array_equal(dicom.mask, nifti.mask)
    np.testing.assert_array_equal(dicom.pixels, nifti.pixels)
    assert dicom.spacing == nifti.spacing


def labelme(*shapes, **fields):
    keys = ("label", "shape_type", "points", "mask")
    listed = [dict(zip(keys, shape, strict=False)) for shape in shapes]
    return json.dumps({"shapes": listed, "imageHeight": 40, "imageWidth": 56} | fields)


def test_labelme_shapes(tmp_path):
    scan, path = write_picture(tmp_path / "a.png", speckle()), tmp_path / "a.json"
    patch = base64.b64encode(write_picture(tmp_path / "p.png", np.eye(2, 3) > 0).read_bytes())
    path.write_text(
        labelme(
            ("肝", "polygon", [[2, 3], [12, 3], [2, 13]]),
            ("box", "rectangle", [[30, 20], [25, 10]]),
            ("disc", "circle", [[40, 20], [40, 28]]),
            ("painted", "mask", [[5, 30], [7, 31]], patch.decode()),
            ("caliper", "line", [[0, 0], [9, 9]]),
        )
    )
    y, x = np.mgrid[:40, :56]
    masks = {
        name: read(scan, path, mask_label=name).mask for name in ("肝", "box", "disc", "painted")
    }
    np.testing.assert_array_equal(masks["肝"], (x >= 2) & (y >= 3) & (x + y <= 15))
    np.testing.assert_array_equal(masks["box"], (x >= 25) & (x <= 30) & (y >= 10) & (y <= 20))
    radius = np.hypot(x - 40, y - 20)
    assert masks["disc"][radius <= 8].all()
    assert not masks["disc"][radius > 9].any()
    assert np.argwhere(masks["painted"]).tolist() == [[30, 5], [31, 6]]
    with pytest.raises(InputError, match=r"several labels: 肝 \(66 voxels\), box"):
        read(scan, path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (labelme(("a", "polygon", [[1, 1], [5, 1], [1, 5]]), imageWidth=112), "another size"),
        (labelme(("a", "polygon", [[1, 1], [5, 1]])), "has 2 points"),
        (labelme(("a", "polygon", [[1, 1], [5, 1], [1e30, 5]])), "not a LabelMe file"),
        (labelme(), "is empty"),
        ('{"annotations": []}', "not a LabelMe file"),
        ("[" * 100_000, "not a LabelMe file"),
    ],
)
def test_labelme_faults_are_named(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        read(write_picture(tmp_path / "a.png", speckle()), tmp_path / "a.json")


def test_fuzzed_labelme_gives_a_region_or_a_message(tmp_path):
    scan, path = write_picture(tmp_path / "a.png", speckle()), tmp_path / "a.json"
    random, outcomes = np.random.default_rng(0), set()
    odd = [
        "null",
        "-1",
        "1e5",
        "-99999",
        "1e999",
        "NaN",
        '"7"',
        "[]",
        "{}",
        "true",
        "0.5",
        '"mask"',
    ]
    for _ in range(300):
        kind = random.choice(["polygon", "circle", "rectangle", "mask"])
        points = random.integers(-20, 70, (2 + random.integers(3), 2)).tolist()
        tokens = labelme(("a", kind, points)).replace(",", " ,").replace("]", " ]").split()
        tokens[random.integers(len(tokens))] = random.choice(odd)
        path.write_text(" ".join(tokens))
        (result,) = read_regions([Case(2, "a", scan, mask=path)], Needs())
        outcomes.add(type(result).__name__)
    assert outcomes == {"Region", "InputError"}
