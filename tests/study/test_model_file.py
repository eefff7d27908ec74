import io
import json
import random
import zipfile
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest
from small_cohorts import (
    grain,
    in_new_process,
    picture_cohort,
    quick_run,
    save_picture,
    write_sheet,
)

import hepatex
from hepatex import InputError


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    cohort = picture_cohort(folder / "scans")
    study = quick_run(cohort, out=folder / "out")
    return cohort, study.models["ga-hff"], folder / "out" / "models" / "ga-hff.hepatex"


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


def test_a_saved_model_predicts_the_same_in_a_new_process(studied, tmp_path):
    cohort, model, path = studied
    sheet = write_sheet(cohort.drop(columns="label"), tmp_path / "new.csv")
    assert in_new_process("predict", path, sheet, "--out", tmp_path / "p.csv").returncode == 0
    written = pd.read_csv(tmp_path / "p.csv", converters={"p_normal": float})
    assert list(written)[:5] == ["case", "patient", "predicted", "p_cirrhosis", "p_normal"]
    assert written.p_normal.tolist() == model.predict(cohort).p_normal.tolist()


def test_a_model_file_holds_no_patient_path_or_class_path(studied):
    cohort, _, path = studied
    everything = b"".join(parts_of(path).values())
    for secret in (cohort.patient[0], Path(cohort.image[0]).parent.name + "/", ".png", "hepatex."):
        assert secret.encode() not in everything
        assert secret.encode("utf-32-le") not in everything


def test_a_far_case_is_flagged_and_ordinary_ones_are_not(studied, tmp_path):
    fresh = picture_cohort(tmp_path, seed=5)
    save_picture(fresh.image[0], 255 * (grain(np.random.default_rng(0), 3) > 140))
    predictions = studied[1].predict(fresh)
    assert predictions.unusual.tolist() == [True] + [False] * (len(fresh) - 1)
    assert "far outside the training data" in predictions.note[0]


def test_a_scan_in_other_units_is_refused_with_what_the_model_expects(studied, tmp_path):
    scan = np.random.default_rng(0).normal(60, 20, (40, 48, 3)).astype(np.int16)
    scan[:8] = -1000
    nibabel.Nifti1Image(scan, np.eye(4)).to_filename(tmp_path / "ct.nii")
    with pytest.raises(
        InputError, match="Hounsfield units, but the model expects a 2-D region in grey"
    ):
        studied[1].predict(pd.DataFrame({"image": [tmp_path / "ct.nii"], "slice": [1]}))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model.json": b'{"format_version": 99}'}, "format version 99.*Upgrade"),
        ({"model.json": b"[" * 100_000}, "Cannot open"),
        ({"model.json": b" " * 70_000_000}, "the limit is"),
        ({"arrays/0.npy": npy(np.array([{}], dtype=object))}, "not an array of numbers"),
        (
            {
                "arrays/0.npy": npy(np.zeros(1)).replace(
                    b"(1,), }" + b" " * 11, b"(100000000000,), }"
                )
            },
            "size",
        ),
    ],
    ids=["newer", "nested", "bomb", "pickle", "lying header"],
)
def test_hostile_files_are_refused(studied, tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        hepatex.load_model(zipped(parts_of(studied[2]) | change, tmp_path / "bad.hepatex"))


def test_damaged_bytes_are_refused_or_harmless(studied, tmp_path):
    cohort, model, path = studied
    expected, chance, refused = model.predict(cohort[:1]), random.Random(0), 0
    for _ in range(200):
        content = bytearray(path.read_bytes())
        place = chance.choice([chance.randrange(len(content)), -chance.randrange(1, 1500)])
        content[place : place + chance.choice([1, 1, 50])] = [chance.randrange(256)]
        (tmp_path / "bad.hepatex").write_bytes(content)
        try:
            loaded = hepatex.load_model(tmp_path / "bad.hepatex")
        except InputError:
            refused += 1
        else:
            pd.testing.assert_frame_equal(loaded.predict(cohort[:1], jobs=1), expected)
    assert refused > 100


def places_in(tree):
    for key, item in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(item, dict) or (isinstance(item, list) and len(item) < 9):
            yield from places_in(item)


def test_a_tampered_manifest_predicts_or_is_refused(studied, tmp_path):
    cohort, _, path = studied
    parts, chance, outcomes = parts_of(path), random.Random(0), set()
    values = [
        None,
        -1,
        0,
        10**30,
        "x",
        [],
        {},
        {"array": 0},
        {"float": "nan"},
        {"kind": "os.system"},
    ]
    for _ in range(250):
        manifest = json.loads(parts["model.json"])
        holder, key = chance.choice(list(places_in(manifest)))
        holder[key] = chance.choice(values)
        bad = zipped(parts | {"model.json": json.dumps(manifest)}, tmp_path / "bad.hepatex")
        try:
            outcomes.add(len(hepatex.load_model(bad).predict(cohort[:1], jobs=1)))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {1, "refused"}


def test_a_new_kind_of_region_is_flagged_and_a_missing_mask_refused(studied, tmp_path):
    cohort, model, _ = studied
    squares = cohort.assign(roi_x=1, roi_y=1, roi_size=22)
    assert model.predict(squares).note.str.contains("kind of region").all()
    mask = save_picture(tmp_path / "mask.png", np.pad(np.full((18, 22), 255), 3))
    with pytest.raises(InputError, match="has no mask, but the model was trained on masks"):
        quick_run(cohort.assign(mask=mask), "texture").models["texture"].predict(cohort)
