"""A liver as one tensor: its grey levels and four fractal maps, on a fixed grid."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.core.errors import InputError
from hepatex.features.fractal_maps import MAP_NAMES, fractal_maps
from hepatex.imaging.boxes import bounding_box

CHANNELS = ("grey", *MAP_NAMES)
RIM = 2  # pixels inside the outline, where the liver blurs into what lies round it
LEAST_IN_WINDOW = 0.1  # of the liver; the rest is clipped flat


@dataclass(frozen=True)
class Texture:
    """How the maps are measured."""

    window: tuple[float, float]  # the values that become grey levels 0 and 255
    blankets: int
    box_height: int


def slice_channels(pixels: Array, mask: Mask, texture: Texture) -> Floats:
    """(5, rows, columns). Grey runs from 0 to 1 and is 0 outside; maps are NaN from the rim out."""
    low, high = texture.window
    grey = np.where(mask, (pixels.astype(np.float32) - low) / (high - low), 0).clip(0, 1)
    inner = ndimage.binary_erosion(mask, iterations=RIM)
    maps = fractal_maps(
        np.rint(255 * grey), inner, blankets=texture.blankets, box_height=texture.box_height
    )
    return np.concatenate([grey[None], maps], dtype=np.float32)


def liver_tensor(pixels: Array, mask: Mask, shape: tuple[int, ...], texture: Texture) -> Floats:
    """(5, *shape) for the mask's bounding box. Beyond the rim each map holds its own mean."""
    box = bounding_box(mask)
    pixels, mask = pixels[box], mask[box]
    _check_window(pixels[mask], texture.window)
    # The five channels, then the share of each cell in which texture was measured.
    sums = np.zeros((len(CHANNELS) + 1, *shape), dtype=np.float32)
    depth_weights = _resize(np.eye(len(mask), dtype=np.float32), (shape[0], len(mask)))
    for plane, inside, weights in zip(pixels, mask, depth_weights.T, strict=True):
        channels = slice_channels(plane, inside, texture)
        measured = ~np.isnan(channels[1])
        np.copyto(channels[1:], 0, where=~measured)
        resized = np.array([_resize(layer, shape[1:]) for layer in (*channels, measured)])
        for depth in np.flatnonzero(weights):
            sums[:, depth] += weights[depth] * resized
    tensor, share = sums[:-1], sums[-1]
    if not share.any():
        raise InputError(
            f"The mask is nowhere {2 * RIM + 1} pixels wide, so it holds no texture to measure; "
            "expected an outline of the whole liver."
        )
    for dimension in tensor[1:]:
        dimension += (1 - share) * float(dimension.sum(dtype=float) / share.sum(dtype=float))
    return tensor


def _check_window(values: Array, window: tuple[float, float]) -> None:
    low, high = window
    if np.count_nonzero((values > low) & (values < high)) < LEAST_IN_WINDOW * len(values):
        raise InputError(
            f"The liver's median is {np.median(values):g}, and nearly all of it lies outside "
            f"the grey window {low:g} to {high:g}; expected Hounsfield units. Check the scan and "
            "its mask, or set window=LOW,HIGH."
        )


def _resize(plane: Array, shape: tuple[int, ...]) -> Floats:
    """Linear interpolation that widens into an average when shrinking, so nothing aliases."""
    picture = Image.fromarray(plane.astype(np.float32, copy=False))
    return np.asarray(picture.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))
