"""The local intensity family: the mean of a ball of 1 cm^3, which may reach outside the region."""

import numpy as np

from hepatex.core.arrays import Floats, Ints
from hepatex.core.jit import kernel
from hepatex.features.radiomics.prepare import Prepared

PEAK_RADIUS = 10 * (3 / (4 * np.pi)) ** (1 / 3)  # millimetres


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

    totals = np.zeros(shape)
    strides = np.array(totals.strides) // totals.itemsize
    starts = (region.kept.starts - 1 + reach) @ strides
    before, last = _ball_rows(spacing, reach, strides)

    def ball_sums() -> Floats:
        _accumulate_rows(totals.reshape(-1, shape[-1]))
        return _sum_rows(totals.ravel(), starts, region.kept.lengths, before, last)

    known = np.isfinite(near)
    np.copyto(totals[target], near, where=known)
    sums = ball_sums()
    if near.size == totals.size and known.all():
        sums /= (last - before).sum()
    else:
        totals.fill(0)
        totals[target] = known
        sums /= ball_sums()
    return sums


def _ball_rows(spacing: Floats, reach: Ints, strides: Ints) -> tuple[Ints, Ints]:
    """Flat steps from a ball's centre to just before each of its rows, and to each row's end."""
    rows = np.indices(2 * reach[:-1] + 1).reshape(len(reach) - 1, -1).T - reach[:-1]
    room = PEAK_RADIUS**2 - ((rows * spacing[:-1]) ** 2).sum(axis=1)
    middles = rows[room >= 0] @ strides[:-1]
    halves = np.minimum(np.sqrt(room[room >= 0]) // spacing[-1], reach[-1] - 1).astype(int)
    return middles - halves - 1, middles + halves


@kernel
def _accumulate_rows(rows: Floats) -> None:
    for row in rows:
        running = 0.0
        for x in range(len(row)):
            row[x] = running = running + row[x]


@kernel
def _sum_rows(totals: Floats, starts: Ints, lengths: Ints, before: Ints, last: Ints) -> Floats:
    sums, done = np.zeros(lengths.sum()), 0
    for span in range(len(starts)):
        line = sums[done : done + lengths[span]]
        for row in range(len(before)):
            low, high = totals[starts[span] + before[row] :], totals[starts[span] + last[row] :]
            for x in range(len(line)):
                line[x] += high[x] - low[x]
        done += len(line)
    return sums
