"""IBSI features beside Pictologics (Python 3.12 or later): time, memory and first use.

Both get the same arrays, 32 grey levels and, unless stated, no resampling. Pictologics compiles
for some minutes the first time that it is imported.
"""

import os
import subprocess
import sys
import tempfile
import tracemalloc

import nibabel
import numpy as np
from scipy.ndimage import gaussian_filter
from timing import DATA, compare

import hepatex

TEXTURE = ("cm", "rlm", "szm", "dzm", "ngt", "ngl")
NO_SHAPE = ("stat", "ih", "ivh", *TEXTURE)
# Our families, then the rival's: its own, and whether to add Moran's I and the intensity peaks.
FAMILY_SETS = {
    "standard": (("morph", *NO_SHAPE), ["morphology"], False),
    "without morphology": (NO_SHAPE, [], False),
    "standard, resampled": (("morph", *NO_SHAPE), ["morphology"], False),
    "every family": (("morph", "moran", "loc", *NO_SHAPE), ["morphology"], True),
}
FIRST_USE = """
import time, numpy as np
from hepatex.features import ibsi
volume = np.random.default_rng(0).normal(size=(9, 9, 9))
ibsi(volume, volume > -1, (1, 1, 1)), ibsi(volume[0], None, (1, 1))
print(f"first use, compiling everything: {time.process_time():.1f} s")
"""


def ellipsoid(radii, margin=10):
    axes = np.ogrid[tuple(slice(-int(r) - margin, int(r) + margin + 1) for r in radii)]
    return sum((axis / radius) ** 2 for axis, radius in zip(axes, radii, strict=True)) < 1


def simulated(radii, blur):
    mask = ellipsoid(radii)
    noise = gaussian_filter(np.random.default_rng(0).normal(size=mask.shape), blur)
    return 60 + 20 * noise / noise.std(), mask, (1.0, 1.0, 1.0)


def scans():
    yield "simulated lesion", simulated((16, 20, 22.4), blur=1)
    yield "simulated liver", simulated((52, 62, 74), blur=0)
    yield "simulated 28 x 28", (simulated((1, 4, 4), 1)[0][:1, :28, :28], None, (1.0, 1.0, 1.0))
    if DATA.is_dir():
        ct, liver = (nibabel.load(DATA / "liver-ct" / f"05_{n}.nii.gz") for n in ("ct", "liver"))
        image, spacing = ct.get_fdata().T, (2.5, 0.8, 0.8)
        lesion = ellipsoid((9, 28, 28.4))
        corner = image[30:, 60:, 30:][tuple(map(slice, lesion.shape))]
        yield "CT lesion", (corner, lesion, spacing)
        padding = [(0, side - own) for side, own in zip((100, 512, 512), lesion.shape, strict=True)]
        whole = np.pad(corner, padding, constant_values=-1000), np.pad(lesion, padding), spacing
        yield "CT lesion in a whole scan", whole
        yield "CT liver", (image, liver.get_fdata().T > 0, spacing)


def contenders(image, mask, spacing, family_set):
    import pictologics

    families, extra, everything = FAMILY_SETS[family_set]
    image = np.ascontiguousarray(image)
    mask = np.ascontiguousarray(np.ones(image.shape) if mask is None else mask, np.uint8)
    pipeline = pictologics.RadiomicsPipeline()
    extraction = {
        "families": ["intensity", "histogram", "ivh", "texture", *extra],
        "include_spatial_intensity": everything,
        "include_local_intensity": everything,
    }
    steps = [
        {"step": "discretise", "params": {"method": "FBN", "n_bins": 32}},
        {"step": "extract_features", "params": extraction},
    ]
    side = 1.0 if family_set.endswith("resampled") else None
    if side:
        resampling = {"new_spacing": [side] * 3, "interpolation": "linear"}
        steps.insert(0, {"step": "resample", "params": resampling})
    pipeline.add_config("same", steps)
    theirs = [pictologics.Image(array, spacing, (0, 0, 0)) for array in (image, mask)]
    ours = (image, mask, spacing) if len(image) > 1 else (image[0], mask[0], spacing[1:])
    return (
        lambda: hepatex.features.ibsi(*ours, spacing=side, bins=32, families=families),
        lambda: pipeline.run(*theirs, config_names=["same"]),
    )


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    for name, (image, mask, spacing) in scans():
        size = image.size if mask is None else mask.sum()
        for family_set in FAMILY_SETS:
            if family_set.endswith("resampled") and spacing == (1, 1, 1):
                continue
            ours, rival = contenders(image, mask, spacing, family_set)
            title = f"{name}, {size:,} voxels, {family_set}"
            reach = 2 if size > 1000 else None
            compare(title, ours, rival, reach=reach, rounds=5 if size > 100_000 else 20)
            print(f"    {peak_megabytes(ours):.3g} MB against {peak_megabytes(rival):.3g} MB")
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty}
        subprocess.run([sys.executable, "-c", FIRST_USE], env=environment, check=True)


if __name__ == "__main__":
    os.environ["NUMBA_NUM_THREADS"] = "1"  # nothing has imported numba yet
    main()
