"""How often the 95% intervals cover a refitted model's score on fresh, simulated patients."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from coverage_simulation import World, coverage

WORLDS = {
    "50 patients, about 5 cases each, 10 features, ridge": World(),
    "No signal": World(signal=0),
    "Strong signal": World(signal=2.5),
    "20 patients": World(patients=20),
    "120 patients, about 2 cases each": World(patients=120, cases=2),
    "60 features": World(features=60),
    "A quarter of patients ill": World(prevalence=0.25),
    "Nine neighbours": World(model="neighbours", cases=3),
    "One repeat": World(repeats=1),
}

if __name__ == "__main__":
    for title, world in WORLDS.items():
        shares = coverage(world, studies=1000, seed=7)
        print(f"{title}: AUC {shares['auc']:.1%}, accuracy {shares['accuracy']:.1%}", flush=True)
