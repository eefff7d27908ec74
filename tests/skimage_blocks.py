"""The `iomil` preprocessing and features by scikit-image: the tests' oracle and the speed rival."""

import numpy as np
from skimage.feature import graycomatrix, graycoprops
from skimage.transform import resize
from skimage.util import view_as_blocks


def square(pixels, mask, levels=16):
    """Levels from 0."""
    box = np.ix_(*(np.arange(at.min(), at.max() + 1) for at in np.nonzero(mask)))
    values, inside = pixels[box].astype(np.float32), mask[box]
    liver = values[inside]
    values = np.where(inside, (values - liver.min()) * (4095 / np.ptp(liver)), 0)
    options = {"mode": "edge", "anti_aliasing": False, "clip": False}
    steps = (resize(values, (339, 339), order=1, **options) + 0.5).astype(int)
    inside = resize(inside, (339, 339), order=0, **options)
    counts = np.bincount(steps[inside], minlength=4096)
    return (levels * (counts.cumsum() - counts) // counts.sum())[steps].astype(np.uint8) * inside


def block_features(blocks, levels=16):
    """Levels from 0. All the matrices go through `graycoprops` together, its fastest use."""
    counts = np.concatenate([_matrices(block, levels) for block in blocks], axis=2)
    names = "ASM", "entropy", "contrast", "correlation"
    measures = np.stack([graycoprops(counts, name) for name in names], axis=-1)
    return np.hstack([measures.mean(axis=1), measures.var(axis=1)]).reshape(len(blocks), 16)


def slice_features(pixels, mask):
    blocks = view_as_blocks(square(pixels, mask), (113, 113)).reshape(9, 113, 113)
    features = block_features(blocks)
    return features[features[:, 0] < 1]


def _matrices(block, levels):
    # scikit-image rounds its offsets, so a diagonal step of 2 needs a distance of 2 sqrt 2.
    straight = graycomatrix(block, [1, 2], [0, np.pi / 2], levels, symmetric=True)
    diagonal = graycomatrix(block, [1.4, 2.8], [np.pi / 4, 3 * np.pi / 4], levels, symmetric=True)
    return np.concatenate([straight, diagonal], axis=3)
