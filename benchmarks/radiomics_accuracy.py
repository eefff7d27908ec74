"""The `radiomics` recipe beside PyRadiomics' features in the `table` recipe, on the same folds."""

import logging

import numpy as np
import pandas as pd
import SimpleITK
from radiomics.featureextractor import RadiomicsFeatureExtractor
from texture_accuracy import ONE_PICTURE, read
from timing import DATA

import hepatex
from hepatex.core.description import Needs
from hepatex.io.regions import read_regions
from hepatex.io.sheet import read_cohort

SHEETS = "lesion-us/cohort.csv", "fatty-liver-us/cohort.csv", "liver-ct/slices.csv"


def pyradiomics_features(sheet):
    """Its default features of each plane, with the 2-D shapes."""
    logging.getLogger("radiomics").setLevel(logging.ERROR)
    extractor = RadiomicsFeatureExtractor(additionalInfo=False, minimumROIDimensions=1)
    extractor.enableFeaturesByName(shape2D=[])
    rows = []
    for region in read_regions(read_cohort(sheet).cases, Needs()):
        # It refuses a mask that fills the picture, so both get a border.
        arrays = region.pixels.astype(float), region.mask.astype(np.uint8)
        pair = [SimpleITK.GetImageFromArray(np.pad(array, 1)) for array in arrays]
        rows.append({name: float(np.real(v)) for name, v in extractor.execute(*pair).items()})
    return pd.DataFrame(rows)


def score(name, table):
    study = hepatex.run(table, ["radiomics", "table"], jobs=1)
    aucs = study.scores.query("measure == 'auc' and level == 'case' and role != 'shortcut'")
    for row in aucs.itertuples():
        print(f"{name}, {row.model}: {row.value:.3f} ({row.low:.3f} to {row.high:.3f})")


def main():
    for name in SHEETS:
        sheet = DATA / name
        table = read(sheet).join(pyradiomics_features(sheet))
        score(name, table)
        if name.startswith("fatty"):
            score(f"{name}, distinct patients", table[~table.patient.isin(ONE_PICTURE)])


if __name__ == "__main__":
    main()
