import os
import random
import unicodedata
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from hepatex.core.cohort import Square
from hepatex.core.errors import InputError
from hepatex.io import sheet_cells
from hepatex.io.atomic import replacing
from hepatex.io.sheet import read_cohort
from hepatex.io.sheet_extras import read_numbers
from hepatex.io.tables import write_table

CLEAN = """\
patient,label,image,slice,age
007,hcc,scans/Müller é.png,3,61.5
NA,hcc,scans/b.png,0,
7,Zyste größer,scans/c.png,12,40
"""
AWKWARD = [
    "007",
    "NA",
    "<b>",
    "=1+1",
    "'=1+1",
    "@x",
    "-1",
    "+a",
    "1e5",
    'a "b", c;d',
    "肝癌",
    "null",
]


def read(tmp_path, content, name="cohort.csv", **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_cohort(tmp_path / name, **options)


def essence(cohort):
    assert not cohort.problems
    ages = np.nan_to_num(read_numbers(cohort, "age")[0], nan=-1).tolist()
    return [replace(case, row=0, extra={}) for case in cohort.cases], ages


def test_a_clean_sheet(tmp_path):
    cohort = read(tmp_path, CLEAN)
    first = cohort.cases[0]
    assert (first.row, first.name, first.slice) == (2, "Müller é_slice3", 3)
    assert first.image == tmp_path / "scans" / "Müller é.png"
    assert [case.patient for case in cohort.cases] == ["007", "NA", "7"]
    assert (cohort.columns, cohort.extra_columns) == (
        ("patient", "label", "image", "slice"),
        ("age",),
    )
    assert not cohort.simulated


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace("61.5", "61,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace(",3,", ",3.0,"),
        CLEAN.replace(",0,\n", ",0\n"),
        CLEAN.replace("patient,label,image", "Patient ID,Diagnosis,Image_Path"),
        CLEAN.replace("NA,hcc", "patient,label,image,slice,age\nNA,hcc"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        'Liver study; 2019, "final" export\n\npatient,list\n' + CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
    ],
)
def test_a_sheet_as_people_save_it_equals_the_clean_one(tmp_path, content):
    assert essence(read(tmp_path, content)) == essence(read(tmp_path, CLEAN))


def test_a_workbook_equals_the_clean_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("cases")
    for row in [
        ["Liver study"],
        [],
        [None, "Patient ID", "Label", "Image", "Slice", "age"],
        [None, 7, "hcc", "scans\\Müller é.png", 3.0, 61.5],
        [None, "NA", None, "scans/b.png", 0],
        [None, 7, "Zyste größer", "scans/c.png", "12", 40],
    ]:
        sheet.append(row)
    sheet["B4"].number_format = "000"
    sheet.merge_cells("C4:C5")
    book.save(tmp_path / "cohort.xlsx")
    cohort = read_cohort(tmp_path / "cohort.xlsx")
    assert essence(cohort) == essence(read(tmp_path, CLEAN))
    assert [case.row for case in cohort.cases] == [4, 5, 6]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "cohort.xlsx")
    with pytest.raises(InputError, match="several worksheets"):
        read_cohort(tmp_path / "cohort.xlsx")


def test_a_formula_that_never_ran_stays_text(tmp_path):
    pd.DataFrame({"image": ["a.png"], "label": ["=1+1"]}).to_excel(tmp_path / "a.xlsx")
    assert read_cohort(tmp_path / "a.xlsx").cases[0].label == "=1+1"


def test_a_data_frame_equals_the_clean_sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clean = read(tmp_path, CLEAN)
    frame = pd.read_csv("cohort.csv", dtype={"patient": str, "slice": float}, keep_default_na=False)
    assert essence(read_cohort(frame)) == essence(clean)
    assert essence(read_cohort(frame.set_index("patient"))) == essence(clean)


def test_spellings_and_names_do_not_depend_on_row_order(tmp_path):
    rows = [
        "P1,HCC ,a/1.png,",
        "p1,hcc,b/1.png,",
        "p2,Cyst,2.png,2_left.png",
        "p2,cyst,2.png,2_right.png",
        "p3,cyst,3.png,",
        "p4,cyst,3.png,",
        "p5,cyst,5.png,",
        "p5,1,5.png,",
        "p6,1.0,6.png,",
        "p6,1.0,6.png,",
    ]
    seen = set()
    for seed in range(10):
        random.Random(seed).shuffle(rows)
        cases = read(tmp_path, "\n".join(["patient,label,image,mask", *rows])).cases
        seen.add(frozenset(replace(case, row=0, extra=None) for case in cases))
    (cases,) = seen
    assert len(names := {case.name for case in cases}) == 10
    assert {"a/1", "b/1", "2_2_left", "p3_3", "6", "6#2"} < names
    assert {case.label for case in cases} == {"HCC", "cyst", "1"}
    assert len({case.patient for case in cases}) == 6


def test_every_fault_is_listed_with_its_row(tmp_path):
    text = """\
case,image,slice,instance,roi_x,roi_y,mask,mask_label
a,a.png,,,4,5,NA
b,,2.5
c,c.png,1,1
d,d.png,,,4
e,e.png,-1,,1,1,m.png
f,f.png,,,,,,2
g,g.png,,,,,,,spill
h,h.png
h,i.png
"""
    cohort = read(tmp_path, text)
    assert [(case.name, case.square, case.mask) for case in cohort.cases] == [
        ("a", Square(4, 5), None)
    ]
    expected = [
        (3, "image is blank"),
        (3, "slice is '2.5'"),
        (4, "both slice and instance"),
        (5, "both roi_x and roi_y"),
        (6, "slice is '-1'"),
        (6, "both a mask and a square"),
        (7, "there is no mask"),
        (8, "9 cells under a header of 8"),
        (9, "also in row 10"),
        (10, "also in row 9"),
    ]
    for problem, (row, cause) in zip(cohort.problems, expected, strict=True):
        assert problem.row == row
        assert cause in problem.message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("image,label\n", "no rows"),
        ("picture,label\na,b", "no column 'image'; its header is: 'picture', 'label'"),
        ("image,Patient ID,subject\na,b,c", "could each be 'patient'"),
        ("image,age,age\na,1,2", "Two columns are named 'age'"),
        ('image,label\n"a.png,x\nb.png,y\n', "Row 2 .* stray quotation mark"),
        ('image,label\n"a.png,x\nb.png,y\n"c.png",z', "Row 2 .* stray quotation mark"),
        (b"\xd0\xcf\x11\xe0" + bytes(50), "Save it as .xlsx"),
        (b"PK\x03\x04" + bytes(50), "cannot be read"),
        (bytes(range(256)), "not text"),
    ],
)
def test_an_unusable_sheet_names_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet_cells, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="over the limit of 2"):
        read(tmp_path, CLEAN)
    monkeypatch.setattr("hepatex.io.sheet_workbook.MAX_TEXT_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 50_000)
    with pytest.raises(InputError, match="when unpacked"):
        read_cohort(tmp_path / "a.xlsx")


def test_paths_from_another_system_are_found(tmp_path):
    stored = tmp_path / "Scans" / unicodedata.normalize("NFD", "lésion 1.PNG")
    stored.parent.mkdir()
    stored.touch()
    assert read(tmp_path, "image\n.\\scans\\lésion 1.png").cases[0].image.samefile(stored)


def test_a_table_needs_no_images(tmp_path):
    cohort = read(tmp_path, "patient,alt,simulated\np1,3,yes\np1,4,yes", require=())
    assert cohort.simulated
    assert len({case.name for case in cohort.cases}) == 2


@pytest.mark.parametrize(
    ("separator", "cells", "expected"),
    [
        (",", ["1.234", "", "-2e3"], [1.234, np.nan, -2000]),
        (",", ['"1,5"', '"1,234"', "NA", "\u22123"], [1.5, 1.234, np.nan, -3]),
        (",", ['"1,234.5"', '"2,000"', "12%"], [1234.5, 2000, 12]),
        (";", ["1,234", "7"], [1.234, 7]),
        (";", ["1.234", "0,5", "1 234,5"], [1234, 0.5, 1234.5]),
        (";", ["1.234", "0.5"], [1.234, 0.5]),
    ],
)
def test_numbers(tmp_path, separator, cells, expected):
    rows = [f"image{separator}ALT (U/l)", *(f"{n}{separator}{c}" for n, c in enumerate(cells))]
    values, problems = read_numbers(read(tmp_path, "\n".join(rows)), "alt (u/l)")
    np.testing.assert_array_equal(values, expected)
    assert not problems


@pytest.mark.parametrize(
    ("separator", "cell", "expected"),
    [
        (",", "3.000", 3),
        (",", '"1,200"', 1200),
        (",", "1\u00a0200", 1200),
        (",", "\uff13", 3),
        (",", "1.200", None),
        (",", '"1,000"', None),
        (";", "3,0", 3),
        (";", "3.0", 3),
        (";", "1.200", 1200),
        (";", "1.000", None),
    ],
)
def test_whole_numbers(tmp_path, separator, cell, expected):
    cohort = read(tmp_path, f"image{separator}slice\na{separator}{cell}")
    assert [case.slice for case in cohort.cases] == ([] if expected is None else [expected])


def test_bad_and_ambiguous_numbers_are_problems(tmp_path):
    cohort = read(tmp_path, 'image,alt\na,inf\nb,1e999\nc,high\nd,"1,234"\ne,1_0\nf,2')
    values, problems = read_numbers(cohort, "alt")
    assert [problem.row for problem in problems] == [2, 3, 4, 5, 6]
    assert "could be 1.234 or 1234" in problems[3].message
    assert values[-1] == 2
    with pytest.raises(InputError, match="Did you mean 'alt'"):
        read_numbers(cohort, "ast")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_our_tables_read_back_exactly(tmp_path, suffix):
    values = np.random.default_rng(0).normal(size=12) * 10.0 ** np.arange(-20, 28, 4)
    values[3] = np.nan
    frame = pd.DataFrame({"patient": AWKWARD, "label": AWKWARD[::-1], "=x": values, "n": range(12)})
    write_table(frame, tmp_path / f"a.{suffix}")
    cohort = read_cohort(tmp_path / f"a.{suffix}", require=("patient", "label"))
    assert [case.patient for case in cohort.cases] == AWKWARD
    assert [case.label for case in cohort.cases] == AWKWARD[::-1]
    np.testing.assert_array_equal(read_numbers(cohort, "=x")[0], values)


def test_no_cell_that_we_write_is_a_formula(tmp_path):
    frame = pd.DataFrame(
        {"=h": ["=1+1", "007"], "kind": pd.Categorical(["@a", "-1"]), "x": [-0.5, 2]}
    )
    write_table(frame, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "'=h,kind,x\n'=1+1,'@a,-0.5\n007,-1,2.0\n"
    write_table(frame, tmp_path / "a.xlsx")
    rows = openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows()
    assert ["".join(cell.data_type for cell in row) for row in rows] == ["sss", "ssn", "ssn"]


def test_replacing_is_all_or_nothing(tmp_path):
    path, plain = tmp_path / "new" / "a.txt", tmp_path / "plain"
    with replacing(path) as temporary:
        temporary.write_text("old")
    plain.touch()
    assert path.stat().st_mode == plain.stat().st_mode

    def interrupted():
        with replacing(path) as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert (path.read_text(), os.listdir(path.parent)) == ("old", ["a.txt"])  # noqa: PTH208
    with pytest.raises(InputError, match="cannot be written"):
        write_table(pd.DataFrame({"a": [1]}), plain / "a.csv")


def test_a_fuzzed_sheet_gives_unique_cases_or_a_message(tmp_path):
    chance, outcomes = random.Random(0), set()
    pieces = [
        *",;\t\n\r\"'\\/=\0~.",
        "..",
        "9" * 400,
        "image",
        "case",
        "roi_x",
        "\ufeff",
        "1e9",
        "é",
    ]
    for _ in range(500):
        content = bytearray(CLEAN.encode())
        for _ in range(chance.randint(1, 6)):
            at = chance.randrange(len(content))
            piece = chance.choice(pieces).encode() if chance.random() < 0.9 else chance.randbytes(2)
            content[at : at + chance.randrange(3)] = piece
        try:
            cohort = read(tmp_path, bytes(content))
        except InputError:
            outcomes.add("refused")
            continue
        outcomes.add("faults" if cohort.problems else "read")
        assert len({case.name for case in cohort.cases}) == len(cohort.cases)
        for column in cohort.extra_columns:
            assert not np.isinf(read_numbers(cohort, column)[0]).any()
    assert outcomes == {"refused", "faults", "read"}
