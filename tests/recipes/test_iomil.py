import numpy as np
import pytest
from scipy import ndimage

from hepatex.core.errors import InputError, NothingToScore
from hepatex.core.image import Image, Region
from hepatex.core.plain import flatten, rebuild
from hepatex.core.recipe import Evidence, Sample, Task
from hepatex.core.settings import build_settings
from hepatex.learn.bags.block_choice import blocks_of_side
from hepatex.recipes.iomil import IomilRecipe
from hepatex.recipes.iomil_settings import IomilSettings

TASK = Task(classes=("cancer", "cirrhosis", "normal"), positive=0)
RECIPE = IomilRecipe(IomilSettings(evaluations=20, sweeps=True))
MASK = np.pad(np.ones((60, 90), dtype=bool), ((5, 15), (20, 10)))


def region(case):
    """Each class has a grain of its own."""
    noise = np.random.default_rng(case).normal(size=MASK.shape)
    pixels = 100 + 20 * ndimage.gaussian_filter(noise, (3, 1.2, 0.4)[case % 3])
    return Region(Image(pixels, units="HU"), MASK)


@pytest.fixture(scope="module")
def study():
    cases = np.arange(36)
    sample = Sample([RECIPE.describe(region(c)).instances for c in cases], cases % 3, cases // 3)
    training, held_out = sample[cases[:27]], sample[cases[27:]]
    fitted = RECIPE.estimator(TASK, 0).fit(training.data, training.labels, training.patients)
    return fitted, training, held_out


def test_a_bag_holds_nine_blocks_and_the_whole_slice_in_their_places():
    bag = IomilRecipe().describe(region(0))
    assert bag.instances[:, 0].tolist() == [113] * 9 + [339]
    assert blocks_of_side([bag.instances], 113)[0].shape == (9, 16)
    np.testing.assert_allclose(bag.positions[[0, 9], :2], [[34.5, 14.5], [64.5, 34.5]])


@pytest.mark.parametrize(
    ("pixels", "mask", "reason"),
    [
        (region(0).pixels, np.zeros_like(MASK), "no liver"),
        (np.full(MASK.shape, 80), np.tril(MASK), "empty bag"),
        (region(0).pixels, np.arange(MASK.size).reshape(MASK.shape) == 500, "empty bag"),
    ],
)
def test_nothing_to_score(pixels, mask, reason):
    with pytest.raises(NothingToScore, match=reason):
        IomilRecipe().describe(Region(Image(pixels), mask))


def test_settings_from_text_and_what_they_invalidate():
    def recipe(**values):
        return IomilRecipe(build_settings(IomilSettings, values))

    assert recipe(threshold="0.5").settings.threshold == 0.5
    assert "chosen in the training fold" in recipe(threshold="auto").method(TASK)
    assert recipe(threshold="auto").description_key() == recipe().description_key()
    changed = recipe(), recipe(block="84"), recipe(levels="8"), recipe(sweeps="true")
    assert len({each.description_key() for each in changed}) == 4
    with pytest.raises(InputError, match="threshold"):
        recipe(threshold="86")


def test_the_stored_model_and_every_baseline_tell_plain_grains_apart(study):
    fitted, training, held_out = study
    arrays = []
    models = {"iomil": rebuild(flatten(fitted, arrays), arrays)}
    models.update(RECIPE.baselines(TASK, 0, training, fitted))
    assert list(models)[1:] == ["whole-slice SVM", "Citation-kNN", "WEMISVM", "mi-SVM", "MI-SVM"]
    for name, model in models.items():
        assert model.score(held_out.data, held_out.labels) > 0.85, name


def test_exhibits_show_keys_pairs_time_and_sweeps(study):
    fitted, training, held_out = study
    notes = RECIPE.notes(TASK, fitted, training, held_out)
    evidence = Evidence(
        task=TASK,
        sample=training,
        fitted=fitted,
        notes=[notes, notes],
        probabilities=np.eye(3)[training.labels],
        region=region,
    )
    keys, pairs, seconds, *sweeps = RECIPE.exhibits(evidence)
    assert [{picture.label for picture in row} for row in keys.rows] == [{c} for c in TASK.classes]
    assert all(1 <= len(picture.boxes) <= 9 for row in keys.rows for picture in row)
    assert [row[:4] for row in pairs.rows[:2]] == [
        ["cancer against cirrhosis", 1, 1, 1],
        ["cancer against normal", 1, 1, 1],
    ]
    assert seconds.rows[0][0] > 0
    assert [lines.x_label for lines in sweeps] == ["block size", "P", "C", "gamma"]
    assert sweeps[0].series["Citation-kNN"][0].tolist() == [56, 67, 84, 113, 169]
    assert all(y.max() > 0.9 for lines in sweeps for _, y in lines.series.values())


def test_sweeps_never_see_the_held_out_cases(study):
    fitted, training, held_out = study
    wrong = Sample(held_out.data[::-1], held_out.labels, held_out.patients)
    first, second = (RECIPE.notes(TASK, fitted, training, cases) for cases in (held_out, wrong))
    np.testing.assert_equal(first["sweeps"], second["sweeps"])
    assert not np.array_equal(first["pair_counts"], second["pair_counts"])
