"""How well a volume that was held out is rebuilt: by GND-PCA, and by PCA of flattened volumes."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.learn.fractal.gndpca import GNDPCA
from hepatex.learn.fractal.tensors import mean_tensor, stacks

BLOCK_ENTRIES = 2**25
LEAST_EIGENVALUE = 1e-6  # relative to the largest: the inner products are in single precision


def normalised_correlation(volume: Array, rebuilt: Array) -> float:
    """The cosine of the angle between them."""
    first, second = volume.ravel().astype(float), rebuilt.ravel().astype(float)
    return float(first @ second / np.sqrt((first @ first) * (second @ second)))


def core_compression(shape: Sequence[int], ranks: Sequence[int], count: int) -> float:
    """The numbers in `count` volumes over those in their cores, the bases and the mean."""
    bases = sum(size * rank for size, rank in zip(shape, ranks, strict=True))
    return count * prod(shape) / (count * prod(ranks) + bases + prod(shape))


def flat_compression(shape: Sequence[int], components: int, count: int) -> float:
    """The same for flattened PCA, whose every component is as large as a volume."""
    return count * prod(shape) / (count * components + (components + 1) * prod(shape))


class HeldOutReconstruction:
    """Rebuilds volumes of a lazy sequence from models that never saw their patient."""

    def __init__(self, volumes: Any, patients: Ints) -> None:
        self.volumes, self.patients = volumes, patients
        self.shape: tuple[int, ...] = volumes[0].shape
        self.inner_products = self._inner_products()

    def training_rows(self, case: int) -> Ints:
        return np.flatnonzero(self.patients != self.patients[case])

    def by_gndpca(self, case: int, sizes: Sequence[Sequence[int]], sweeps: int) -> Iterator[Floats]:
        for ranks in sizes:
            model = GNDPCA(ranks, sweeps).fit(self.volumes[self.training_rows(case)])
            yield model.inverse_transform(model.cores([self.volumes[case]]))[0]

    def by_flattened_pca(self, case: int) -> Floats:
        """With every component kept, that is the nearest affine blend of the training volumes."""
        rows = self.training_rows(case)
        among, across = self.inner_products[np.ix_(rows, rows)], self.inner_products[rows, case]
        centring = np.eye(len(rows)) - 1 / len(rows)
        inverse = np.linalg.pinv(centring @ among @ centring, LEAST_EIGENVALUE, hermitian=True)
        blend = 1 / len(rows) + centring @ inverse @ centring @ (across - among.mean(axis=1))
        rebuilt = np.zeros(self.shape)
        for row, weight in zip(rows, blend, strict=True):
            rebuilt += weight * self.volumes[row]
        return rebuilt

    def _inner_products(self) -> Floats:
        """The origin moves to the cohort's mean for precision; no blend depends on where it is."""
        origin = mean_tensor(self.volumes, self.shape)

        def blocks() -> Iterator[Floats]:
            for stack in stacks(self.volumes, self.shape, BLOCK_ENTRIES):
                yield (stack - origin).reshape(len(stack), -1)

        return np.block([[left @ right.T for right in blocks()] for left in blocks()]).astype(float)
