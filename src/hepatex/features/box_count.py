"""Box-counting dimensions: how fast the boxes that cover a grey surface multiply as they shrink."""

import numpy as np

from hepatex.core.arrays import Floats, Ints


def box_sides(largest: int) -> Ints:
    """The powers of two from 2 up to `largest`."""
    return 2 ** np.arange(1, int(largest).bit_length())


def slope_weights(scales: Floats | Ints) -> Floats:
    """Weights whose dot product with log(values) is their least-squares slope on log(scales)."""
    centred: Floats = np.log(scales) - np.log(scales).mean()
    return centred / np.sum(centred**2)
