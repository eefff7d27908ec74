"""The fitness that Wu, Lee, Chen and Hsieh (2013) give a mask of features."""

import numpy as np

from hepatex.core.arrays import Floats, Ints, Mask
from hepatex.learn.fusion.neighbour_hits import NeighbourHits
from hepatex.learn.scaling import RangeScaler


class Fitness:
    """hits x candidates - size, so one more hit outweighs any saving of features.

    A hit is a row that 9-NN gets right on the mask's columns, scaled to [0, 1], with all rows of
    its patient left out. The empty mask scores below every other. Each mask is scored only once.
    """

    def __init__(self, X: Floats, labels: Ints, patients: Ints) -> None:
        self.rows, self.candidates = X.shape
        # Arrays, even where the caller has told scikit-learn to give DataFrames.
        self._hits = NeighbourHits(np.asarray(RangeScaler().fit_transform(X)), labels, patients)
        (empty,) = _keys(np.zeros((1, self.candidates), dtype=bool))
        self._seen = {empty: -self.candidates - 1}

    def __call__(self, masks: Mask) -> Ints:
        keys = _keys(masks)
        unseen = {key: row for row, key in enumerate(keys) if key not in self._seen}
        if unseen:
            new = masks[list(unseen.values())]
            values = self._hits(new) * self.candidates - np.count_nonzero(new, axis=1)
            self._seen.update(zip(unseen, values.tolist(), strict=True))
        return np.array([self._seen[key] for key in keys])

    def hits(self, values: Floats) -> Floats:
        """The number of hits behind each value."""
        hits: Floats = np.maximum(values // self.candidates + 1, 0)
        return hits

    def best_masks(self) -> Mask:
        """Every mask that has reached the highest value so far, in the order they were seen."""
        record = max(self._seen.values())
        packed = [list(key) for key, value in self._seen.items() if value == record]
        return np.unpackbits(np.array(packed, np.uint8), axis=1, count=self.candidates).view(bool)


def _keys(masks: Mask) -> list[bytes]:
    packed = np.ascontiguousarray(np.packbits(masks, axis=1))
    keys: list[bytes] = packed.view(f"V{packed.shape[1]}").ravel().tolist()
    return keys
