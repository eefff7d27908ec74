import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hepatex.features import hff
from hepatex.learn.folds import deal_patients
from hepatex.simulate.ultrasound import echo_power, write_cohort


def read(sheet):
    table = pd.read_csv(sheet)
    frames = [np.asarray(Image.open(sheet.parent / name)) for name in table.image]
    corners = zip(frames, table.roi_y, table.roi_x, strict=True)
    return table, np.array([frame[y : y + 64, x : x + 64] for frame, y, x in corners])


def test_diffuse_tissue_gives_rayleigh_speckle():
    envelope = np.sqrt(echo_power(np.ones((300, 300)), (2, 3), np.random.default_rng(0)))
    assert envelope.mean() / envelope.std() == pytest.approx(1.91, abs=0.08)


def test_a_seed_fixes_the_cohort_and_another_shares_nothing(tmp_path):
    first, again, other = (
        read(write_cohort(tmp_path / name, patients=1, seed=seed))
        for name, seed in [("first", 0), ("again", 0), ("other", 1)]
    )
    np.testing.assert_array_equal(first[1], again[1])
    assert not np.array_equal(first[1], other[1])
    assert set(first[0].patient).isdisjoint(other[0].patient)


def test_texture_tells_the_classes_apart_imperfectly_and_brightness_does_not(tmp_path):
    table, regions = read(write_cohort(tmp_path))
    assert set(table.simulated) == {"yes"}
    assert table.groupby("label").patient.nunique().tolist() == [20, 20, 20]
    labels = pd.factorize(table.label)[0]
    folds = PredefinedSplit(deal_patients(labels, table.patient, 5, 0))
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.05))

    def auc(features):
        return cross_val_score(model, features, labels, cv=folds, scoring="roc_auc_ovr").mean()

    assert 0.85 < auc(hff(regions)) < 0.97
    assert auc(regions.mean(axis=(1, 2))[:, None]) < 0.62
