"""The local intensity family: the mean of a ball of 1 cm^3, which may reach outside the region."""

from math import prod

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints, Mask
from hepatex.core.jit import kernel
from hepatex.features.radiomics.flat_mask import LANES, whole_lanes
from hepatex.features.radiomics.prepare import Prepared

PEAK_RADIUS = 10 * (3 / (4 * np.pi)) ** (1 / 3)  # millimetres
_ROWS_AT_ONCE = 3


def intensity_peaks(region: Prepared) -> dict[str, float]:
    """NaN when the spacing is unknown. In a picture the ball is a disc of the same radius."""
    if region.spacing is None:
        return {"loc_peak_loc": np.nan, "loc_peak_glob": np.nan}
    means = _ball_means(region, region.spacing)
    brightest = region.values == region.values.max()
    return {"loc_peak_loc": means[brightest].max(), "loc_peak_glob": means.max()}


def _ball_means(region: Prepared, spacing: Floats) -> Floats:
    """For each kept voxel. What is NaN or beyond the scan's edge is left out of the mean."""
    reach = np.minimum(PEAK_RADIUS // spacing, region.pixels.shape).astype(int)
    reach[-1] += 1  # a row's sum is a difference that starts one voxel earlier
    origin = [part.start for part in region.box] - reach
    shape = [part.stop for part in region.box] + reach - origin
    source = tuple(map(slice, np.maximum(origin, 0), origin + shape))
    near = region.pixels[source]
    target = tuple(map(slice, np.maximum(-origin, 0), np.maximum(-origin, 0) + near.shape))

    strides = np.array([prod(shape[axis + 1 :]) for axis in range(len(shape))])
    starts = (region.kept.starts - 1 + reach) @ strides
    rows = _ball_rows(spacing, reach, strides)

    def ball_sums(part: Array, known: Mask | bool, dtype: type) -> Array:
        flat = np.zeros(prod(shape) + LANES, dtype)
        np.copyto(flat[:-LANES].reshape(shape)[target], part, where=known)
        _accumulate_rows(flat[:-LANES].reshape(-1, shape[-1]))
        return _sum_rows(flat, starts, region.kept.lengths, rows)

    finite = np.isfinite(near)
    all_finite = bool(finite.all())
    means = ball_sums(near, all_finite or finite, np.float64)
    if all_finite and near.size == prod(shape):
        means /= np.ptp(rows, axis=1).sum()
    else:
        means /= ball_sums(finite, True, np.int32)
    return means


def _ball_rows(spacing: Floats, reach: Ints, strides: Ints) -> Ints:
    """Flat steps from a ball's centre to just before each of its rows, and to each row's end."""
    rows = np.indices(tuple(2 * reach[:-1] + 1)).reshape(len(reach) - 1, -1).T - reach[:-1]
    room = PEAK_RADIUS**2 - ((rows * spacing[:-1]) ** 2).sum(axis=1)
    middles = rows[room >= 0] @ strides[:-1]
    halves = np.minimum(np.sqrt(room[room >= 0]) // spacing[-1], reach[-1] - 1).astype(int)
    steps = np.zeros((len(middles) + -len(middles) % _ROWS_AT_ONCE, 2), np.int64)
    steps[: len(middles)] = np.column_stack([middles - halves - 1, middles + halves])
    return steps


@kernel
def _accumulate_rows(rows: Array) -> None:
    for row in rows:
        running = row[0]
        for x in range(1, len(row)):
            row[x] = running = running + row[x]


@kernel
def _sum_rows(totals: Array, starts: Ints, lengths: Ints, rows: Ints) -> Array:
    sums, done = np.empty(lengths.sum() + LANES, totals.dtype), 0
    for span in range(len(starts)):
        start, line = starts[span], sums[done : done + whole_lanes(lengths[span])]
        for x in range(len(line)):
            line[x] = 0
        for row in range(0, len(rows), _ROWS_AT_ONCE):
            a0, a1 = totals[start + rows[row, 0] :], totals[start + rows[row, 1] :]
            b0, b1 = totals[start + rows[row + 1, 0] :], totals[start + rows[row + 1, 1] :]
            c0, c1 = totals[start + rows[row + 2, 0] :], totals[start + rows[row + 2, 1] :]
            for x in range(len(line)):
                line[x] += (a1[x] - a0[x]) + (b1[x] - b0[x]) + (c1[x] - c0[x])
        done += lengths[span]
    return sums[:done]
