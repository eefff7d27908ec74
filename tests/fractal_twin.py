"""The four fractal maps by scipy.ndimage: the tests' twin and the benchmark's rival."""

import numpy as np
from scipy import ndimage

CROSS = ndimage.generate_binary_structure(2, 1)


def ndimage_maps(levels, mask, blankets=4, box_height=1):
    levels = levels.astype(np.float32)
    with np.errstate(divide="ignore", invalid="ignore"):
        maps = [_blanket(levels, mask, blankets), *_boxes(levels, mask, box_height)]
    return np.where(mask, maps, np.nan)


def _slope(scales, logs):
    centred = np.log(scales) - np.log(scales).mean()
    return np.tensordot((centred / np.sum(centred**2)).astype(np.float32), logs, 1)


def _blanket(levels, mask, blankets):
    upper = lower = levels
    logs = []
    for thickness in range(1, blankets + 1):
        upper, lower = np.where(mask, upper, -1e4), np.where(mask, lower, 1e4)
        upper = np.maximum(upper + 1, ndimage.maximum_filter(upper, footprint=CROSS))
        lower = np.minimum(lower - 1, ndimage.minimum_filter(lower, footprint=CROSS))
        volume = ndimage.uniform_filter((upper - lower) * mask, 8, mode="constant")
        logs.append(np.log(volume / (2 * thickness)))
    return 2 - _slope(np.arange(1, blankets + 1), logs)


def _boxes(levels, mask, box_height):
    high = np.pad(np.where(mask, levels, -1), 8, constant_values=-1)
    low = np.pad(np.where(mask, levels, 256), 8, constant_values=256)
    logs = {4: [], 8: [], 16: []}
    for side in 2, 4, 8, 16:
        top, bottom = ndimage.maximum_filter(high, side), ndimage.minimum_filter(low, side)
        height = side * box_height
        occupied = (top >= 0).astype(np.float32)
        boxes = (np.floor(top / height) - np.floor(bottom / height) + 1) * occupied
        for window, found in logs.items():
            if side <= window:
                mean = _tile_sum(boxes, side, window) / _tile_sum(occupied, side, window)
                found.append(np.log(mean[8:-8, 8:-8] * (window / side) ** 2))
    return [_slope(w / 2 ** np.arange(1, len(found) + 1), found) for w, found in logs.items()]


def _tile_sum(values, side, window):
    if side == window:
        return values
    comb = np.zeros(window - side + 1)
    comb[::side] = 1
    return ndimage.correlate1d(ndimage.correlate1d(values, comb, axis=0), comb, axis=1)
