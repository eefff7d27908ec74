import nibabel
import numpy as np
import pandas as pd
import pytest
from lesion_phantoms import SPACING, liver_scan, lone_slice, middle_slice, picture
from sklearn.metrics import roc_auc_score

import hepatex
from hepatex.core.recipe import Task
from hepatex.recipes.lesion import LesionRecipe, LesionSettings
from hepatex.simulate.ct_cohort import save_nifti

QUICK = {"rounds": 1, "passes": 4}
RECIPE = LesionRecipe(LesionSettings(**QUICK))
BINARY = Task(classes=("clear", "tumour"), positive=1)


def whole_scan(scan):
    return scan


def cohort(seeds, contrasts, view):
    labels = np.array(seeds) % len(contrasts)
    scans = [liver_scan(seed, contrasts[label]) for seed, label in zip(seeds, labels, strict=True)]
    lesions = [lesion if view is whole_scan else lesion[4] for _, lesion in scans]
    return [view(scan) for scan, _ in scans], labels, lesions


def train(contrasts, view, task=BINARY):
    regions, labels, _ = cohort(range(12 * len(contrasts)), contrasts, view)
    bags = [RECIPE.describe(region).instances for region in regions]
    return RECIPE.estimator(task, 0).fit(bags, labels)


def peak_is_in(lesion, fitted, bag):
    x, y, plane = bag.positions[RECIPE.peak(fitted, bag)].round()
    return lesion[tuple(int(index) for index in (plane, y, x)[-lesion.ndim :])]


@pytest.mark.parametrize(
    ("contrast", "trained_on", "used_on"),
    [
        (-35, middle_slice, middle_slice),
        (35, middle_slice, middle_slice),
        (-35, lone_slice, lone_slice),
        (-35, picture, picture),
        (-35, whole_scan, whole_scan),
        (35, whole_scan, whole_scan),
        (-35, middle_slice, lone_slice),
        (-35, middle_slice, whole_scan),
        (-35, lone_slice, middle_slice),
    ],
)
def test_it_finds_and_shows_lesions_in_new_patients(contrast, trained_on, used_on):
    fitted = train((0, contrast), trained_on)
    regions, labels, lesions = cohort(range(100, 110), (0, contrast), used_on)
    bags = [RECIPE.describe(region) for region in regions]
    assert roc_auc_score(labels, fitted.decision_function([bag.instances for bag in bags])) == 1
    for region, bag, lesion in list(zip(regions, bags, lesions, strict=True))[1::2]:
        heat = RECIPE.heat_map(fitted, region)
        assert peak_is_in(lesion, fitted, bag)
        assert lesion.flat[heat.argmax()]
        assert 0.5 < heat.max() <= 1
        assert not heat[~region.mask].any()


def test_every_kind_of_lesion_is_located_and_a_normal_liver_stays_cool():
    contrasts = (-30, -85, 0)
    fitted = train(contrasts, middle_slice, Task(classes=("cancer", "cyst", "Normal"), positive=0))
    regions, labels, lesions = cohort(range(100, 109), contrasts, middle_slice)
    bags = [RECIPE.describe(region) for region in regions]
    assert fitted.predict([bag.instances for bag in bags]).tolist() == labels.tolist()
    for region, bag, lesion in zip(regions, bags, lesions, strict=True):
        if lesion.any():
            assert peak_is_in(lesion, fitted, bag)
        else:
            assert RECIPE.heat_map(fitted, region).max() < 0.3


def test_the_background_can_be_named():
    task = Task(classes=("a", "b", "c"), positive=0)
    assert RECIPE.estimator(task, 0).background is None
    assert LesionRecipe(LesionSettings(background="C")).estimator(task, 0).background == 2
    for name, message in ("a", "both the finding and the background"), ("d", "Unknown class"):
        with pytest.raises(hepatex.InputError, match=message):
            LesionRecipe(LesionSettings(background=name)).estimator(task, 0)


def write_sheet(folder, seeds):
    rows = []
    for seed in seeds:
        scan, _ = liver_scan(seed, -35 * (seed % 2))
        image, mask = folder / f"{seed}.nii", folder / f"{seed}_liver.nii"
        save_nifti(image, scan.pixels, SPACING)
        save_nifti(mask, (scan.mask & (np.arange(9) > 0)[:, None, None]).astype(np.uint8), SPACING)
        label = BINARY.classes[seed % 2]
        rows.append({"patient": seed, "label": label, "image": image, "mask": mask, "slice": 4})
    return pd.DataFrame(rows)


def test_from_files_to_a_saved_model_and_its_maps(tmp_path):
    sheet, out = write_sheet(tmp_path, range(20)), tmp_path / "study"
    hepatex.run(sheet, "lesion", out, settings=QUICK, folds=2, repeats=1, jobs=1, baselines=True)
    report = (out / "report.html").read_text(encoding="utf-8")
    assert "Where the model looks" in report
    assert "MI-SVM on candidates" in report

    new = write_sheet(tmp_path, [101, 103]).assign(slice=[4, 0])
    model = hepatex.load_model(out / "models" / "lesion.hepatex")
    found, empty = model.predict(new, maps=tmp_path / "maps", jobs=1).itertuples()
    lesion = liver_scan(101, -35)[1].T
    heat = nibabel.load(tmp_path / "maps" / found.heat_volume).get_fdata()
    assert found.predicted == "tumour"
    assert lesion[found.peak_x, found.peak_y, found.peak_slice]
    assert lesion.flat[heat.argmax()]
    assert pd.isna(empty.p_tumour)
    assert "no liver" in empty.note
