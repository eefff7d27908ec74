"""Distances between two sets of rows, in blocks that bound the memory."""

from collections.abc import Iterator

import numpy as np

from hepatex.core.arrays import Floats

BLOCK_ENTRIES = 2**20  # of a distance matrix held at one time


def row_blocks(rows: Floats, others: Floats) -> Iterator[Floats]:
    """As many rows at a time as may be compared with all the others."""
    step = max(1, BLOCK_ENTRIES // len(others))
    return (rows[start : start + step] for start in range(0, len(rows), step))


def squared_distances(rows: Floats, others: Floats) -> Floats:
    """Every squared Euclidean distance, by one matrix product."""
    centre = others.mean(axis=0)  # the product loses precision far from the origin
    rows, others = rows - centre, others - centre
    squares: Floats = rows @ (-2 * others).T
    squares += np.square(rows).sum(axis=1)[:, None]
    squares += np.square(others).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def rbf_kernel(rows: Floats, others: Floats, gamma: float) -> Floats:
    exponents = squared_distances(rows, others)
    exponents *= -gamma
    return np.exp(exponents, out=exponents)
