import numpy as np
import pandas as pd
import pytest

import hepatex
from hepatex.simulate.ultrasound import write_cohort

QUICK = {"folds": 3, "repeats": 1, "jobs": 1}


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("simulated"), patients=9)


def aucs(study):
    return study.scores.query("measure == 'auc' and level == 'case'").set_index("model").value


def test_a_study_with_baselines_a_report_and_a_saved_model(sheet, tmp_path):
    study = hepatex.run(sheet, "texture", tmp_path / "study", baselines=True, **QUICK)
    assert aucs(study)["texture"] > 0.75
    assert "texture: Spots alone" in aucs(study)
    assert "texture: Outline alone" not in aucs(study)
    assert "Weight of each family" in study.report.read_text(encoding="utf-8")
    saved = hepatex.load_model(tmp_path / "study" / "models" / "texture.hepatex")
    pd.testing.assert_frame_equal(
        saved.predict(sheet, jobs=1), study.models["texture"].predict(sheet, jobs=1)
    )


def test_a_clinical_column_is_a_family_of_its_own(sheet):
    table = pd.read_csv(sheet)
    random = np.random.default_rng(0)
    sick = table.patient.isin(random.choice(table.patient.unique(), 13, replace=False))
    table["label"] = np.where(sick, "sick", "well")
    table["alt"] = 30 + 40 * sick + random.normal(0, 10, len(table))
    table["image"] = [str(sheet.parent / name) for name in table.image]
    without, with_alt = (
        aucs(hepatex.run(table, "texture", covariates=columns, **QUICK))["texture"]
        for columns in ([], ["alt"])
    )
    assert with_alt > max(0.9, without + 0.15)
