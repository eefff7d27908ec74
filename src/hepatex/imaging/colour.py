"""From colour pictures to grey, noting where the colour was."""

import numpy as np

from hepatex.core.arrays import Array, Floats, Mask

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
# In 8-bit levels of colour difference: above JPEG's noise, below any Doppler map or marker.
_COLOURED_FROM = 28
_DARK = 16


def is_grey(rgb: Array) -> bool:
    red, green, blue = np.moveaxis(rgb, -1, 0)
    return np.array_equal(red, green) and np.array_equal(red, blue)


def to_grey(rgb: Array, bit_depth: int = 8) -> tuple[Array, Mask | None]:
    """The BT.601 luma of (..., 3) pixels, and which of them stand out in colour, if any."""
    if is_grey(rgb):
        return np.ascontiguousarray(rgb[..., 0]), None
    luma = rgb @ _LUMA
    scale = np.float32(255 / (2**bit_depth - 1))
    chroma = np.stack([rgb[..., 2] - luma, rgb[..., 0] - luma], axis=-1) * scale
    coloured = _distance_from_tint(chroma, luma * scale) > _COLOURED_FROM
    grey = np.minimum(np.rint(luma, dtype=float), 2**bit_depth - 1).astype(rgb.dtype)
    return grey, coloured if coloured.any() else None


def _distance_from_tint(chroma: Floats, luma: Floats) -> Floats:
    """How far each colour is from the paler and deeper shades of the picture's usual one."""
    lit = luma > _DARK
    if lit.any():
        tint = np.median(chroma[lit], axis=0)
        deepest = 1.5 * np.maximum(luma / np.median(luma[lit]), 1)
        shade = np.clip(chroma @ tint / max(float(tint @ tint), 1e-6), 0, deepest)
        chroma = chroma - shade[..., None] * tint
    return np.hypot(chroma[..., 0], chroma[..., 1])
