import numpy as np
import pytest
from fitness_twin import lookalike_table
from sklearn.metrics import roc_auc_score

from hepatex import GeneticSelector, HierarchicalFusion
from hepatex.core.exhibits import Gallery
from hepatex.core.image import Image, Region
from hepatex.core.plain import flatten, rebuild
from hepatex.core.recipe import Evidence, Sample, Task
from hepatex.features.fusion_set import NAMES, SPACES, FusionSet
from hepatex.learn.calibration import class_scores
from hepatex.recipes.hff import GeneticFusionRecipe, SwarmFusionRecipe

TASK = Task(classes=("a", "b"), columns=NAMES)
LOOKALIKES = Sample(*lookalike_table(0, patients=24, each=9, columns=len(NAMES)))


def brief(**settings):
    settings = {"population": 8, "generations": 3, **settings}
    return GeneticFusionRecipe(GeneticFusionRecipe.Settings(**settings))


def fit(recipe, sample, task=TASK):
    return recipe.estimator(task, 0).fit(sample.data, sample.labels, sample.patients)


def separable(classes, columns=235):
    random = np.random.default_rng(0)
    patients = np.arange(90) // 3
    labels = patients % classes
    return Sample(random.normal(size=(90, columns)) + 6 * labels[:, None], labels, patients)


def exhibits_of(recipe, sample, side=32):
    training, held_out = (sample[np.flatnonzero(sample.patients % 2 == n)] for n in (0, 1))
    fitted = fit(recipe, training)
    frame = np.random.default_rng(0).integers(100, size=(side, side), dtype=np.uint8)
    frame[:10] = 255  # lettering
    evidence = Evidence(
        task=TASK,
        sample=sample,
        fitted=fitted,
        notes=[recipe.notes(TASK, fitted, training, held_out)],
        probabilities=fitted.predict_proba(sample.data),
        region=lambda case: Region(Image(frame, bit_depth=8)),
    )
    return recipe.exhibits(evidence)


def test_only_region_settings_change_the_description():
    shared = FusionSet().description_key()
    assert brief(classifier="svm").description_key() == shared
    assert SwarmFusionRecipe().description_key() == shared
    assert brief(side=32).description_key() != shared


def test_the_default_spaces_are_those_of_the_feature_set():
    fusion = HierarchicalFusion(selector=GeneticSelector(2, 1))
    fusion.fit(LOOKALIKES.data, LOOKALIKES.labels)
    assert [tuple(space) for space in fusion.spaces_] == list(SPACES.values())


@pytest.mark.parametrize("tune", [False, True])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("classifier", ["knn", "fuzzy-knn", "pnn", "svm"])
def test_each_classifier_learns_and_survives_saving(classifier, classes, tune):
    sample, arrays = separable(classes), []
    fitted = fit(brief(classifier=classifier, tune=tune, gamma=0.1), sample)
    rebuilt = rebuild(flatten(fitted, arrays), arrays)
    assert np.array_equal(rebuilt.predict(sample.data), sample.labels)
    assert np.array_equal(class_scores(rebuilt, sample.data), class_scores(fitted, sample.data))
    assert fitted.out_of_fold_scores_.shape == fitted.class_scores(sample.data).shape
    assert not hasattr(rebuilt, "out_of_fold_scores_")


def test_tuning_replaces_a_value_that_does_not_suit():
    sample = separable(2)
    new_cases = sample.data + np.random.default_rng(1).normal(size=sample.data.shape)
    for tune, accuracy in (False, 0.5), (True, 1.0):
        fitted = fit(brief(classifier="svm", gamma=1e5, tune=tune), sample)
        assert fitted.score(new_cases, sample.labels) == accuracy


def test_inner_scores_stay_at_chance_where_the_search_claims_success():
    fitted = fit(brief(population=40, generations=30), LOOKALIKES)
    assert fitted.fusion_.final_selector_.accuracy_ > 0.85
    assert roc_auc_score(LOOKALIKES.labels, fitted.out_of_fold_scores_[:, 1]) < 0.68


def test_a_clinical_column_is_a_space_of_its_own():
    task = Task(classes=TASK.classes, columns=(*NAMES, "age"), covariates=1)
    data = np.column_stack([LOOKALIKES.data, LOOKALIKES.labels])
    fitted = fit(brief(), Sample(data, LOOKALIKES.labels, LOOKALIKES.patients), task)
    assert fitted.fusion_.spaces_[-1].tolist() == [235]
    assert fitted.fusion_.support_[235]


def test_baselines_cross_every_feature_set_with_every_classifier():
    recipe, sample = SwarmFusionRecipe(SwarmFusionRecipe.Settings(evaluations=100)), separable(3)
    fitted = fit(recipe, sample)
    baselines = dict(recipe.baselines(TASK, 0, sample, fitted))
    assert len(baselines) == (5 * 2 + 3) * 4
    assert tuple(baselines["Gabor energy, all: PNN"].columns) == SPACES["Gabor energy"]
    assert set(baselines["Gabor energy, selected: SVM"].columns) < set(SPACES["Gabor energy"])
    assert len(baselines["serial combination: kNN"].columns) == 235
    assert np.array_equal(baselines["hierarchical fusion: PNN"].columns, fitted.subset_.columns)
    assert baselines["serial fusion: fuzzy kNN"].score(sample.data, sample.labels) == 1


def test_the_papers_protocol_is_marked_and_inflates_random_labels():
    assert not any("protocol" in exhibit.title for exhibit in exhibits_of(brief(), LOOKALIKES))
    table = exhibits_of(brief(protocol="paper"), LOOKALIKES)[0]
    assert "inflated" in table.title
    honest, inflated = np.array([row[1:] for row in table.rows]).T
    assert honest.max() < 0.75
    assert inflated.min() > 0.8


def test_only_the_middle_of_a_whole_frame_is_shown():
    (gallery,) = (e for e in exhibits_of(brief(), LOOKALIKES, side=256) if isinstance(e, Gallery))
    assert [row[0].label for row in gallery.rows] == ["a", "b"]
    assert {picture.pixels.shape for row in gallery.rows for picture in row} == {(128, 128)}
    assert gallery.rows[0][0].pixels.max() < 100


def test_the_methods_text_follows_the_settings():
    text = brief(classifier="pnn", sigma=0.2, leave_out="row").method(TASK)
    for words in "8 individuals", "sigma = 0.2", "leave-one-case-out":
        assert words in text
