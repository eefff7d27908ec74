"""Speed and memory of the statistical fractal model, on simulated data.

    python benchmarks/fractal.py [maps] [colony] [tucker] [streaming] [paper] [many]

The first three run by default. The rest take minutes, and `paper` needs 5 GB of scratch disk.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC
from tensorly.decomposition import partial_tucker
from threadpoolctl import threadpool_limits
from timing import compare, cpu_seconds

from hepatex import GNDPCA, AntColonySVM
from hepatex.features.fractal_maps import fractal_maps
from hepatex.learn.svm.ant_colony import DIGITS, decode
from hepatex.learn.svm.objective import SvmObjective
from hepatex.search.ant_colony import ant_colony
from hepatex.simulate.ct_cohort import save_nifti
from hepatex.simulate.liver_phantom import DIAGNOSES, draw_scan

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from fractal_twin import ndimage_maps

RANKS = (100, 100, 10)


def maps():
    for side, reach in (128, None), (512, 5), (1024, None):
        random = np.random.default_rng(0)
        levels = random.normal(128, 15, (side, side)).clip(0, 255).astype(np.uint8)
        mask = np.hypot(*np.indices(levels.shape) - side / 2) < side / 2
        ours, rival = partial(fractal_maps, levels, mask), partial(ndimage_maps, levels, mask)
        np.testing.assert_allclose(ours(), rival(), atol=1e-4)
        compare(f"Four maps of {side} x {side}, against scipy.ndimage", ours, rival, reach=reach)


def colony():
    for cases, columns, reach in (60, 20, 20), (60, 1280, 20), (300, 20, None):
        labels = np.arange(cases) % 2
        X = np.random.default_rng(0).standard_normal((cases, columns)) / np.sqrt(2 * columns)
        X[:, 0] += X.std() * labels  # the classes overlap, so the colony never stops early
        compare_colony(X, labels, reach)


def compare_colony(X, labels, reach):
    """The rival scores each distinct candidate once. Our time includes the search and the refit."""
    model = AntColonySVM(random_state=0)
    seed = np.random.RandomState(0).randint(2**31 - 1)
    objective = SvmObjective(X, labels, random_state=seed)
    found = ant_colony(
        lambda tours: objective(decode(tours)),
        DIGITS,
        ants=model.ants,
        cycles=model.cycles,
        random=np.random.default_rng(seed),
    )
    np.testing.assert_array_equal(found.history, model.fit(X, labels).histories_[0])

    def rival():
        for C, gamma in objective.scores:
            cross_val_score(SVC(C=C, gamma=gamma), X, labels, cv=objective.splits)

    title = f"Colony on {X.shape}, {len(objective.scores)} evaluations, against cross_val_score"
    compare(title, lambda: model.fit(X, labels), rival, reach=reach, rounds=1)


def tucker():
    """tensorly gets single precision, centred data, and whichever start is fastest."""
    noise = np.random.default_rng(0).standard_normal((20, 256, 256, 50), dtype=np.float32)
    volumes = ndimage.uniform_filter(noise, (1, 3, 3, 3), output=noise)
    volumes -= volumes.mean(axis=0)
    total = np.square(volumes).sum(dtype=float)
    model, cores = GNDPCA(RANKS), {}

    def rival(init, svd):
        (cores[init, svd], _), _ = partial_tucker(
            volumes, RANKS, [1, 2, 3], n_iter_max=2, init=init, svd=svd, tol=0, random_state=0
        )

    # The start from symeig_svd would need a matrix of 244 GiB.
    starts = [("random", "truncated_svd"), ("svd", "randomized_svd"), ("svd", "truncated_svd")]
    with threadpool_limits(1):
        seconds = {start: cpu_seconds(partial(rival, *start)) for start in starts}
    fastest = partial(rival, *min(seconds, key=seconds.get))
    title = "GND-PCA and cores of 20 volumes, against partial_tucker"
    compare(title, lambda: model.fit_transform(volumes), fastest, reach=5, rounds=2)
    for name, core in [("ours", model.cores(volumes)), *cores.items()]:
        time = f", {seconds[name]:.1f} s" if name in seconds else ""
        print(f"  {name}: captures {np.square(core).sum(dtype=float) / total:.7f}{time}")


class LargeVolumes:
    """Each tensor is a fresh copy of another stretch of one long run of noise."""

    def __init__(self, count, channels):
        self.count, self.shape = count, (channels, 512, 512, 50)
        self.noise = np.random.default_rng(0).random(np.prod(self.shape) + count, dtype=np.float32)

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.noise[index : index - self.count].reshape(self.shape).copy()


def streaming():
    for count, channels in (30, 1), (120, 1), (120, 5):
        code = (
            "from fractal import *; "
            f"GNDPCA((None, *RANKS)).fit_transform(LargeVolumes({count}, {channels}))"
        )
        measure(f"GND-PCA on {count} volumes of 512 x 512 x 50, {channels} channel(s)", code, 2)


def paper():
    study("Default study of 120 volumes of 512 x 512 x 50", 120, (50, 128, 128), 4, {})


def many():
    settings = {"grid": (32, 32, 16)}
    study("Study of 1,200 volumes on a grid of 32 x 32 x 16", 1200, (16, 56, 64), 1, settings)


def study(title, count, shape, zoom, settings):
    with tempfile.TemporaryDirectory() as scratch:
        sheet, out = Path(scratch, "cohort.csv"), Path(scratch, "study")
        rows = [write_patient(sheet.parent, number, shape, zoom) for number in range(count)]
        pd.DataFrame(rows).to_csv(sheet, index=False)
        code = (
            f"import hepatex; hepatex.run({str(sheet)!r}, 'fractal-gndpca', out={str(out)!r}, "
            f"settings={settings}, jobs=1)"
        )
        measure(title, code, 4)


def write_patient(folder, number, shape, zoom):
    """A small phantom is enlarged and given new grain: far quicker than drawing a large one."""
    random, label = np.random.default_rng(number), DIAGNOSES[number % len(DIAGNOSES)]
    scan = draw_scan(label, random, shape)
    pixels, liver = (part.repeat(zoom, 1).repeat(zoom, 2) for part in (scan.pixels, scan.liver))
    pixels += random.integers(-8, 9, pixels.shape, dtype=np.int16)
    spacing = tuple(np.divide(scan.spacing, (1, zoom, zoom)))
    image, mask = f"{number}.nii", f"{number}_liver.nii.gz"
    save_nifti(folder / image, pixels, spacing)
    save_nifti(folder / mask, liver.astype(np.uint8), spacing)
    return {"patient": number, "label": label, "image": image, "mask": mask, "simulated": "yes"}


def measure(title, code, gigabytes):
    """Run the code in a process of its own, on one thread, and print its time and peak memory."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    child = subprocess.Popen(
        [sys.executable, "-c", code], cwd=Path(__file__).parent, env=environment
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{title}: failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    verdict = "met" if peak < gigabytes else "MISSED"
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{title}: {seconds:.0f} CPU s, {peak:.2f} GB (under {gigabytes} GB: {verdict})")


if __name__ == "__main__":
    rows = {row.__name__: row for row in (maps, colony, tucker, streaming, paper, many)}
    for name in sys.argv[1:] or ["maps", "colony", "tucker"]:
        rows[name]()
