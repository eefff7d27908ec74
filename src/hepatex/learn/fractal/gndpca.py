"""Generalised N-dimensional PCA: one small basis for each mode of a tensor."""

from math import prod
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from hepatex.core.arrays import Floats
from hepatex.core.errors import InputError
from hepatex.learn.base import Estimator
from hepatex.learn.fractal.tensors import (
    leading_eigenvectors,
    mean_tensor,
    project,
    scatter,
    stacks,
)


class GNDPCA(TransformerMixin, Estimator, stored_as="gndpca"):
    """Reduces each tensor to a core of shape `ranks`. A rank of None leaves its mode as it is.

    X is an array whose first axis counts the tensors, or any sequence with `len` and `[index]`.
    It is read a few tensors at a time, once for each reduced mode in each sweep, and twice more.

    `bases_` holds a (size, rank) matrix or None for each mode. `energies_` is the share of the
    centred training tensors' squared norm that the cores hold, at the start and after each sweep.
    """

    def __init__(self, ranks: Any, sweeps: int = 2, random_state: Any = None) -> None:
        self.ranks = ranks
        self.sweeps = sweeps
        self.random_state = random_state  # unused: nothing here is random

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        check_scalar(self.sweeps, "sweeps", Integral, min_val=0)
        X = self._checked(X, reset=True)
        shape = np.shape(X[0])
        ranks = check_ranks(self.ranks, shape)
        self.n_features_in_ = shape[0]
        self.mean_ = _finite(mean_tensor(X, shape))

        reduced = {mode: rank for mode, rank in enumerate(ranks) if rank is not None}
        scatters = self._whole_scatters(X, list(reduced))
        self.bases_: list[Floats | None] = [
            None if rank is None else leading_eigenvectors(scatters[mode], rank)
            for mode, rank in enumerate(ranks)
        ]
        total = np.trace(scatters[min(reduced)])
        captured = self._sweep(X, reduced)
        self.energies_ = captured / total if total > 0 else np.ones_like(captured)
        return self

    def cores(self, X: Any) -> Floats:
        """(tensors, *ranks)."""
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        cores = [project(stack - self.mean_, self.bases_) for stack in stacks(X, self.mean_.shape)]
        return _finite(np.concatenate(cores))

    def transform(self, X: Any) -> Floats:
        """The cores, flattened to one row a tensor, ready for a classifier."""
        cores = self.cores(X)
        return cores.reshape(len(cores), -1)

    def inverse_transform(self, X: Any) -> Floats:
        """The tensors that cores stand for. The cores may be flattened or not."""
        check_is_fitted(self)
        cores = np.asarray(X)
        shape = tuple(
            size if basis is None else basis.shape[1]
            for size, basis in zip(self.mean_.shape, self.bases_, strict=True)
        )
        if cores.shape[1:] not in (shape, (prod(shape),)):
            raise InputError(
                f"Found cores of shape {cores.shape[1:]}; expected {shape} or ({prod(shape)},)."
            )
        cores = cores.reshape(len(cores), *shape).astype(np.result_type(cores, self.mean_))
        tensors = project(cores, [None if basis is None else basis.T for basis in self.bases_])
        tensors += self.mean_
        return tensors

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _checked(self, X: Any, *, reset: bool) -> Any:
        """Arrays and tables are checked as scikit-learn does. A sequence stays unread."""
        if hasattr(X, "__array__") or hasattr(X, "toarray"):
            return validate_data(self, X, reset=reset, allow_nd=True, ensure_all_finite=False)
        if not len(X):
            raise InputError("Found no tensors; expected at least one.")
        return X

    def _whole_scatters(self, X: Any, modes: list[int]) -> dict[int, Floats]:
        scatters: dict[int, Floats] = {m: np.zeros((self.mean_.shape[m],) * 2) for m in modes}
        for stack in stacks(X, self.mean_.shape):
            centred = stack - self.mean_
            for mode in modes:
                scatters[mode] += scatter(centred, mode)
        return scatters

    def _projected_scatter(self, X: Any, mode: int) -> Floats:
        """One mode's scatter with the others projected. Centring comes last, where it is cheap."""
        others = [None if other == mode else basis for other, basis in enumerate(self.bases_)]
        mean = project(self.mean_[None], others)
        total = np.zeros((self.mean_.shape[mode],) * 2)
        for stack in stacks(X, self.mean_.shape):
            total += scatter(project(stack, others) - mean, mode)
        return total

    def _sweep(self, X: Any, reduced: dict[int, int]) -> Floats:
        """Update each mode in turn. Returns the energy held at the start and after each sweep."""
        first = min(reduced)
        matrix = self._projected_scatter(X, first)
        captured = [_energy(matrix, self.bases_[first])]
        for sweep in range(self.sweeps):
            for mode, rank in reduced.items():
                if (sweep, mode) != (0, first):
                    matrix = self._projected_scatter(X, mode)
                self.bases_[mode] = leading_eigenvectors(matrix, rank)
            captured.append(_energy(matrix, self.bases_[max(reduced)]))
        return np.array(captured)


def check_ranks(ranks: Any, shape: tuple[int, ...]) -> tuple[int | None, ...]:
    """One rank or None for each mode. A lone number serves for every mode."""
    ranks = (ranks,) * len(shape) if np.ndim(ranks) == 0 else tuple(ranks)
    if len(ranks) != len(shape) or all(rank is None for rank in ranks):
        raise InputError(
            f"Found ranks {ranks} for tensors of shape {shape}; expected one for each of the "
            f"{len(shape)} modes, and a number for at least one."
        )
    for mode, (rank, size) in enumerate(zip(ranks, shape, strict=True)):
        if rank is not None and not (isinstance(rank, Integral) and 1 <= int(rank) <= size):
            raise InputError(
                f"Rank {rank} does not fit mode {mode} of tensors of shape {shape}; "
                f"choose a whole number from 1 to {size}."
            )
    return tuple(ranks)


def _energy(matrix: Floats, basis: Any) -> float:
    return float(np.sum(basis * (matrix @ basis)))


def _finite(values: Floats) -> Floats:
    if not np.isfinite(values).all():
        raise InputError("The tensors hold NaN or infinity; expected finite numbers. Fill them in.")
    return values
