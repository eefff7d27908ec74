"""A region's percentiles, found without sorting all its values."""

import numpy as np

from hepatex.core.arrays import Floats, Ints
from hepatex.core.jit import kernel

PERCENTS = (10, 25, 50, 75, 90)
_BUCKETS = 2048


class Ranking:
    """Float64 values, or rising values that each occur `counts` times, and their percentiles."""

    def __init__(self, values: Floats, counts: Floats | None = None) -> None:
        self.values, self.counts = values, counts
        self.size = len(values) if counts is None else int(counts.sum())
        self.least, self.most = float(values.min()), float(values.max())
        below = {percent * (self.size - 1) // 100 for percent in PERCENTS}
        ranks = sorted(below | {min(rank + 1, self.size - 1) for rank in below})
        if counts is None:
            found = ranked(values, np.array(ranks), self.least, self.most)
        else:
            found = values[counts.cumsum().searchsorted(ranks, side="right")]
        # By rank from 0, the values on either side of each of `PERCENTS`.
        self.at: dict[int, float] = dict(zip(ranks, found.tolist(), strict=True))

    def percentile(self, percent: int) -> float:
        """By NumPy's linear rule."""
        rank, hundredths = divmod(percent * (self.size - 1), 100)
        below, above = self.at[rank], self.at[rank + (hundredths > 0)]
        return below + (above - below) * hundredths / 100


def ranked(values: Floats, ranks: Ints, least: float, most: float) -> Floats:
    """`np.sort(values)[ranks]` for rising ranks, sorting only the values that are near them."""
    if least == most or len(values) < _BUCKETS:
        return np.sort(values)[ranks]
    near, places = _near_ranks(values, ranks, least, (_BUCKETS - 1) / (most - least))
    near.sort()
    return near[places]


@kernel
def _near_ranks(values: Floats, ranks: Ints, least: float, scale: float) -> tuple[Floats, Ints]:
    """The values in the buckets that hold the ranks, and the same ranks among those values."""
    buckets = np.empty(len(values), np.uint16)
    for index in range(len(values)):
        buckets[index] = np.int32((values[index] - least) * scale) & (_BUCKETS - 1)
    sizes, wanted = np.zeros(_BUCKETS, np.int64), np.zeros(_BUCKETS, np.uint8)
    for home in buckets:
        sizes[home] += 1
    places, passed, skipped, done = ranks.copy(), 0, 0, 0
    for bucket in range(_BUCKETS):
        passed += sizes[bucket]
        while done < len(ranks) and ranks[done] < passed:
            wanted[bucket] = 1
            places[done] -= skipped
            done += 1
        skipped += 0 if wanted[bucket] else sizes[bucket]
    near, count = np.empty(len(values) - skipped + 1), np.uint64(0)
    for index in range(len(values)):
        near[count] = values[index]
        count += wanted[buckets[index]]
    return near[:-1], places
