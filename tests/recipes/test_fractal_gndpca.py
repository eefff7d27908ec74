import nibabel
import numpy as np
import pandas as pd
import pytest
from scan_files import ct_slices, read, write_series

import hepatex
from hepatex import DAGSVM, InputError
from hepatex.core.exhibits import Gallery, Table
from hepatex.core.plain import flatten, rebuild
from hepatex.core.recipe import Evidence, Sample, Task
from hepatex.learn.fractal.model import FractalModel
from hepatex.recipes.fractal_gndpca import FractalRecipe, FractalSettings
from hepatex.simulate import volumes
from hepatex.simulate.ct_cohort import save_nifti
from hepatex.simulate.liver_phantom import DIAGNOSES, draw_scan

SMALL = {"grid": (24, 20, 8), "ranks": (6, 5, 3), "cycles": 3}
TASK = Task(classes=("a", "b", "c"))


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    return volumes.write_cohort(tmp_path_factory.mktemp("livers"), patients=6)


@pytest.fixture(scope="module")
def study(sheet):
    out = sheet.parent / "study"
    return hepatex.run(sheet, "fractal-gndpca", out, settings=SMALL, folds=3, repeats=1, jobs=1)


def tensors(count=24, signal=1.0):
    """Grey is noise on a large scale. One fractal channel tells the class."""
    labels = np.arange(count) % 3
    data = np.random.default_rng(0).standard_normal((count, 5, 8, 20, 24))
    data[:, 0] = 100 * abs(data[:, 0])
    data[:, 2] += signal * labels[:, None, None, None]
    return Sample(data, labels, np.arange(count))


def fitted_on(sample, **settings):
    recipe = FractalRecipe(FractalSettings(**SMALL | settings))
    return recipe, recipe.estimator(TASK, 0).fit(sample.data, sample.labels, sample.patients)


def test_a_study_tells_simulated_diagnoses_apart(study):
    predictions = study.predictions
    assert set(predictions["predicted"]) == set(DIAGNOSES)
    assert (predictions["predicted"] == predictions["label"]).mean() >= 0.5  # chance is 0.25
    page = study.report.read_text(encoding="utf-8")
    for title in (
        "Fractal maps",
        "compression rate",
        "against sweeps",
        "pairwise SVM",
        "convergence",
    ):
        assert title in page


def test_its_model_predicts_from_a_dicom_series_as_from_nifti(study, tmp_path):
    scan = draw_scan("cirrhosis", np.random.default_rng(99))
    save_nifti(tmp_path / "ct.nii", scan.pixels, scan.spacing)
    save_nifti(tmp_path / "liver.nii", scan.liver.astype(np.uint8), scan.spacing)
    matrix = np.diag([*scan.spacing[::-1], 1])
    stored = (scan.pixels + 1024).astype(np.uint16)
    write_series(tmp_path / "series", ct_slices(stored, matrix=matrix, RescaleIntercept=-1024))
    images = [str(tmp_path / "ct.nii"), str(tmp_path / "series")]
    model = hepatex.load_model(study.report.parent / "models" / "fractal-gndpca.hepatex")
    table = model.predict(
        pd.DataFrame({"image": images, "mask": str(tmp_path / "liver.nii")}), jobs=1
    )
    assert table["predicted"].tolist() == ["cirrhosis", "cirrhosis"]
    np.testing.assert_allclose(*table.filter(like="p_").to_numpy(), atol=1e-6)


def test_the_order_of_a_files_axes_does_not_change_the_tensor(sheet, tmp_path):
    paths = [sheet.parent / "scans" / f"p002_{part}.nii.gz" for part in ("ct", "liver")]
    turns = [[2, -1], [0, 1], [1, -1]], [[1, -1], [0, -1], [2, 1]]
    for path, turn in zip(paths, turns, strict=True):
        nibabel.save(nibabel.load(path).as_reoriented(np.array(turn)), tmp_path / path.name)
    recipe = FractalRecipe(FractalSettings(**SMALL))
    plain, turned = (
        recipe.describe(read(*files, needs=recipe.needs)).values
        for files in (paths, [tmp_path / path.name for path in paths])
    )
    assert plain.shape == (5, 8, 20, 24)
    np.testing.assert_array_equal(plain, turned)


@pytest.mark.parametrize(("components", "grey_columns"), [(None, 90), (4, 4)])
def test_each_group_has_its_weight_whatever_its_scale(components, grey_columns):
    sample = tensors()
    _, model = fitted_on(sample, kernel_components=components)
    grey, fractal = np.split(model.features(sample.data).var(axis=0), [grey_columns])
    assert np.sqrt([grey.sum(), fractal.sum()]) == pytest.approx([0.4, 0.6])
    assert model.reduction_.bases_[0] is None
    arrays = []
    saved = rebuild(flatten(model, arrays), arrays)
    np.testing.assert_array_equal(
        saved.decision_function(sample.data), model.decision_function(sample.data)
    )
    assert not hasattr(saved, "out_of_fold_scores_")


def test_out_of_fold_scores_do_not_recognise_patients():
    sample = tensors(30, signal=0)[np.repeat(np.arange(30), 2)]
    _, model = fitted_on(sample)
    assert (model.predict(sample.data) == sample.labels).all()
    assert (model.out_of_fold_scores_.argmax(axis=1) == sample.labels).mean() < 0.6


def test_only_the_baselines_that_see_the_fractal_channels_find_their_signal():
    sample = tensors(60, signal=3)
    training, held_out = sample[np.arange(30)], sample[np.arange(30, 60)]
    recipe, model = fitted_on(training)
    accuracy = {
        name: baseline.score(held_out.data, held_out.labels)
        for name, baseline in recipe.baselines(TASK, 0, training, model)
    }
    assert accuracy.pop("ACO-SVM, grey alone") < 0.6
    assert len(accuracy) == 5
    assert min(accuracy.values()) > 0.8, accuracy


@pytest.mark.parametrize("weights", [(0.4, 0.6), (1, 0), (0, 1)])
def test_one_patient_a_class_is_enough_to_fit_everything(weights):
    sample = tensors(3)
    recipe, model = fitted_on(sample, weights=weights)
    assert model.predict(sample.data).tolist() == [0, 1, 2]
    for _, baseline in recipe.baselines(TASK, 0, sample, model):
        assert np.isfinite(baseline.decision_function(sample.data)).all()


def test_a_flat_group_is_not_magnified():
    sample = tensors()
    sample.data[:, 1:] = 2 + 1e-7 * sample.data[:, 1:]
    assert FractalModel(DAGSVM(), (2, 2, 2)).fit(sample.data, sample.labels).factors_[1] == 0


def test_the_report_counts_each_pair_on_its_own_held_out_cases(sheet):
    sample = tensors(24, signal=3)
    recipe, model = fitted_on(sample)
    mislabelled = Sample(sample.data[:6], np.array([0, 1, 2, 1, 1, 2]), np.arange(6))
    scans = sheet.parent / "scans"
    region = read(scans / "p000_ct.nii.gz", scans / "p000_liver.nii.gz")
    evidence = Evidence(
        task=TASK,
        sample=sample,
        fitted=model,
        notes=[recipe.notes(TASK, model, sample, mislabelled)],
        probabilities=np.eye(3)[sample.labels],
        region=lambda case: region,
    )
    exhibits = recipe.exhibits(evidence)
    correlations, pairs = (exhibit for exhibit in exhibits if isinstance(exhibit, Table))
    assert [row[:2] for row in pairs.rows] == [["a / b", 0.75], ["a / c", 1], ["b / c", 1]]
    assert (np.diff([float(row[1]) for row in correlations.rows[:-1]]) > 0).all()
    maps = next(exhibit for exhibit in exhibits if isinstance(exhibit, Gallery))
    assert maps.rows[0][0].pixels[0, 0] == 0  # nothing but the liver is shown


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ranks": "8,8,33"}, "ranks 8 x 8 x 33 on a grid of 128 x 128 x 32"),
        ({"window": "200,0"}, "low end"),
        ({"weights": "0,0"}, "at least one above 0"),
        ({"blankets": 1}, "blankets"),
    ],
)
def test_bad_settings_are_refused_before_the_sheet_is_read(settings, message):
    with pytest.raises(InputError, match=message):
        hepatex.run("absent.csv", "fractal-gndpca", settings=settings)


def test_only_settings_of_the_tensor_change_its_cache_key():
    def key(**settings):
        return FractalRecipe(FractalSettings(**settings)).description_key()

    assert key() == key(ranks=(2, 2, 2), ants=5, weights=(1, 1))
    others = [key(grid=(8, 8, 8)), key(window=(0, 99)), key(blankets=3), key(box_height=2)]
    assert key() not in others
