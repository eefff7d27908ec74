import json
import shutil

import pytest
from scan_files import (
    blob,
    ct_slices,
    hounsfield,
    sample,
    save,
    speckle,
    ultrasound,
    write_nifti,
    write_picture,
    write_series,
)

from hepatex.core.description import Needs
from hepatex.core.errors import InputError
from hepatex.core.image import Region
from hepatex.io.layout import draft_sheet
from hepatex.io.regions import read_regions
from hepatex.io.sheet import read_cohort
from hepatex.io.tables import write_table


def write(path, *, is_mask):
    if path.suffix == ".json":
        path.write_text(
            json.dumps({"shapes": [{"label": "a", "points": [[1, 1], [5, 1], [1, 5]]}]})
        )
    elif path.suffix == ".png":
        write_picture(path, blob()[1] if is_mask else speckle(shape=(12, 9)))
    else:
        write_nifti(path, blob() if is_mask else hounsfield())


def draft(root):
    """The draft, after checking that every row of it can be read from a sheet elsewhere."""
    sheet = root.parent / "sheets" / "cohort.csv"
    found = draft_sheet(root, sheet)
    write_table(found.frame, sheet)
    assert all(isinstance(r, Region) for r in read_regions(read_cohort(sheet).cases, Needs()))
    found.frame.replace(r"^\.\./data/", "", regex=True, inplace=True)
    return found


@pytest.mark.parametrize(
    ("scan", "mask", "is_labelled"),
    [
        ("{c}/{n}.png", "{c}/{n}_mask.png", True),
        ("{c}/{c} ({n}).png", "{c}/{c} ({n})_mask.png", True),
        ("{c}/{n}.png", "{c}/{n}.json", True),
        ("{c}/images/{n}.png", "{c}/masks/{n}.png", True),
        ("images/{c}/{n}.png", "Ground Truth/{c}/{n}.png", True),
        ("{c}/{n}.png", "{c}_masks/{n}.png", True),
        ("train/{c}/img_{i}.png", "masks/mask_{i}.png", True),
        ("images/{i}.png", "liver_masks/{i}.png", False),
        ("ct/{i}.nii", "liver/{i}.nii", False),
        ("imagesTr/liver_{i}.nii.gz", "labelsTr/liver_{i}.nii.gz", False),
        ("imagesTr/case_00{i}_0000.nii.gz", "labelsTr/case_00{i}.nii.gz", False),
        ("volume-{i}.nii", "segmentation-{i}.nii", False),
        ("{i}_ct.nii.gz", "{i}_liver.nii.gz", False),
        ("images/{i}_ct.nii.gz", "images/{i}_liver.nii.gz", False),
        ("p{i}/portal.nii.gz", "p{i}/mask.nii.gz", False),
        ("s{i}/ct.nii.gz", "s{i}/segmentations/liver.nii.gz", False),
        ("liver-seg/p{i}/{n}.png", "liver-seg/p{i}/{n}-GT.png", False),
    ],
)
def test_the_usual_layouts(tmp_path, scan, mask, is_labelled):
    expected = set()
    for i, (c, n) in enumerate([("normal", 1), ("normal", 11), ("tumour", 1), ("tumour", 2)]):
        names = [name.format(c=c, n=n, i=i) for name in (scan, mask)]
        write(tmp_path / "data" / names[0], is_mask=False)
        write(tmp_path / "data" / names[1], is_mask=True)
        expected.add(("", c * is_labelled, *names))
    found = draft(tmp_path / "data")
    assert list(found.frame) == ["patient", "label", "image", "mask"]
    assert set(found.frame.itertuples(index=False, name=None)) == expected
    assert (len(found.paired), found.unpaired) == (4, [])


def test_what_could_not_be_paired_is_said(tmp_path):
    root = tmp_path / "data"
    for name in ("a/1", "a/2", "b/2", "b/3"):
        write(root / f"{name}.png", is_mask=False)
    for name in ("b/1_mask", "masks/2", "b/3_mask", "b/3_mask_1"):
        write(root / f"{name}.png", is_mask=True)
    found = draft(root)
    assert found.paired == ["b/3.png with b/3_mask.png", "b/3.png with b/3_mask_1.png"]
    assert found.unpaired == [
        "the mask b/1_mask.png has no scan",
        "the mask masks/2.png could belong to a/2.png or b/2.png",
        *(f"the scan {name}.png has no mask" for name in ("a/1", "a/2", "b/2")),
    ]


def test_a_dicom_tree_gets_pseudonyms_and_its_series(tmp_path):
    root = tmp_path / "data"
    for seed, place in enumerate(["hcc/MRN1/a", "hcc/MRN1/b", "hcc/MRN2", "cyst/MRN3"]):
        slices = ct_slices(hounsfield(seed), PatientID=place.split("/")[1])
        write_series(root / place / "ct", slices)
        write_series(root / place / "mask", ct_slices(blob().astype("u2")))
    second_phase = ct_slices(
        hounsfield(), PatientID="MRN3", SeriesInstanceUID="1.5", SeriesNumber=8
    )
    write_series(root / "cyst/MRN3/ct", second_phase, list("abcde"))
    save(root / "cyst/still", ultrasound(speckle(), PatientID="Anonymous"))
    found = draft(root)
    frame = found.frame
    assert frame["label"].tolist() == ["cyst"] * 3 + ["hcc"] * 3
    assert frame["series"].tolist() == ["3", "8", "", "", "", ""]
    assert frame["mask"].tolist()[3:] == ["hcc/MRN1/a/mask", "hcc/MRN1/b/mask", "hcc/MRN2/mask"]
    assert frame["patient"].factorize()[0].tolist() == [0, 0, 1, 2, 2, 3]
    assert frame["patient"][2] == ""
    assert "MRN" not in frame[["case", "patient", "label"]].to_csv() + str(found.notes)
    assert "could belong to" in found.unpaired[0]
    assert draft(root).frame.equals(frame)


def test_a_pseudonym_does_not_follow_from_the_id(tmp_path):
    names = set()
    for seed in range(2):
        save(tmp_path / "data" / "a.dcm", ultrasound(speckle(seed), SOPInstanceUID="1.2"))
        names.add(draft(tmp_path / "data").frame["patient"][0])
    assert len(names) == 2


def test_patients_folders_are_not_classes(tmp_path):
    for name in ("Secret", "Other"):
        for seed in range(2):
            header = ultrasound(speckle(seed), PatientID="", PatientName=f"{name}^Sam")
            save(tmp_path / "data" / name / f"{seed}.dcm", header)
    assert not draft(tmp_path / "data").frame["label"].any()


def test_grades_are_classes_even_if_the_ids_hold_them(tmp_path):
    for name in ("S0_a", "S0_b", "S1_c", "S1_d"):
        save(tmp_path / "data" / name[:2] / name, ultrasound(speckle(), PatientID=name))
    assert draft(tmp_path / "data").frame["label"].tolist() == ["S0", "S0", "S1", "S1"]


def test_a_folder_of_pictures_is_one_mask_of_a_series(tmp_path):
    write_series(tmp_path / "data/3/DICOM", ct_slices(hounsfield()))
    for number, plane in enumerate(blob()):
        write_picture(tmp_path / f"data/3/masks/{number}.png", plane)
    assert draft(tmp_path / "data").paired == ["3/DICOM with 3/masks"]


def test_choices_left_to_the_user_get_a_blank_column(tmp_path):
    write(tmp_path / "a.nii", is_mask=False)
    write_nifti(tmp_path / "a_seg.nii", blob().cumsum(axis=0).astype("u1"))
    shutil.copy(sample("examples_ybr_color.dcm"), tmp_path)
    shutil.copy(sample("UN_sequence.dcm"), tmp_path)
    found = draft_sheet(tmp_path, tmp_path / "cohort.csv")
    assert not found.frame[["mask_label", "slice"]].any(axis=None)
    assert "UN_sequence.dcm cannot be read" in found.unpaired[-1]


def test_a_folder_without_scans(tmp_path):
    with pytest.raises(InputError, match="Found no scans"):
        draft_sheet(tmp_path, tmp_path / "cohort.csv")
