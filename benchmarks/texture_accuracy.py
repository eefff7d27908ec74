"""The `texture` recipe's AUC on each cohort: five folds by patient, three repeats.

Usage: python benchmarks/texture_accuracy.py [SEED ...]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from timing import DATA

import hepatex
from hepatex.simulate.ultrasound import write_cohort

# These 15 ids of the fatty-liver cohort hold shifted crops of one picture.
ONE_PICTURE = [f"p{number}" for number in range(40, 55)]


def read(sheet):
    table = pd.read_csv(sheet, dtype=str)
    for column in {"image", "mask"} & set(table):
        table[column] = [str(sheet.parent.resolve() / name) for name in table[column]]
    return table


def cohorts(folder):
    fatty = read(DATA / "fatty-liver-us" / "cohort.csv")
    yield "fatty-liver-us", fatty, False
    yield "fatty-liver-us, 40 distinct patients", fatty[~fatty.patient.isin(ONE_PICTURE)], False
    yield "lesion-us", DATA / "lesion-us" / "cohort.csv", True
    yield "liver-ct slices", DATA / "liver-ct" / "slices.csv", False
    yield "simulated ultrasound", write_cohort(folder / "simulated", seed=7), False


def main(seeds):
    with TemporaryDirectory() as folder:
        for name, cohort, by_family in cohorts(Path(folder)):
            for seed in seeds:
                options = {"seed": seed, "baselines": by_family and seed == seeds[0]}
                study = hepatex.run(
                    cohort, "texture", cache=Path(folder, "cache"), jobs=1, **options
                )
                aucs = study.scores.query(
                    "measure == 'auc' and level == 'case' and role != 'shortcut'"
                )
                for row in aucs.itertuples():
                    interval = f"{row.low:.3f} to {row.high:.3f}"
                    print(f"{name}, seed {seed}, {row.model}: {row.value:.3f} ({interval})")


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or [0])
