"""Mode-by-mode algebra on stacks of tensors, and reading a long sequence a stack at a time.

Axis 0 of a stack counts its tensors, so mode m is axis m + 1.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from hepatex.core.arrays import Array, Floats
from hepatex.core.errors import InputError

STACK_ENTRIES = 2**19


@dataclass(frozen=True)
class Part:
    """The same part of every tensor in a sequence, read only when it is asked for."""

    tensors: Any
    part: int | slice

    def __len__(self) -> int:
        return len(self.tensors)

    def __getitem__(self, rows: Any) -> Any:
        chosen = self.tensors[rows]
        return chosen[self.part] if np.ndim(rows) == 0 else Part(chosen, self.part)


def stacks(tensors: Any, shape: tuple[int, ...], entries: int = STACK_ENTRIES) -> Iterator[Floats]:
    """Stacks of about `entries` numbers, in single precision if that holds the values."""
    step = max(1, entries // prod(shape))
    for start in range(0, len(tensors), step):
        stop = min(start + step, len(tensors))
        if isinstance(tensors, np.ndarray) and tensors.shape[1:] == shape:
            stack = tensors[start:stop]
        else:
            loaded = [_load(tensors, index, shape) for index in range(start, stop)]
            stack = loaded[0][None] if len(loaded) == 1 else np.stack(loaded)
        yield np.ascontiguousarray(stack, dtype=np.result_type(stack, np.float32))


def _load(tensors: Any, index: int, shape: tuple[int, ...]) -> Array:
    tensor = np.asarray(tensors[index])
    if tensor.shape != shape:
        raise InputError(
            f"Tensor {index} has shape {tensor.shape}; expected {shape}. Resample all to one grid."
        )
    return tensor


def mean_tensor(tensors: Any, shape: tuple[int, ...]) -> Floats:
    total, precision = np.zeros(shape), np.dtype(np.float32)
    for stack in stacks(tensors, shape):
        total += stack[0] if len(stack) == 1 else stack.sum(axis=0, dtype=float)
        precision = np.result_type(precision, stack)
    total /= len(tensors)
    return total.astype(precision, copy=False)


def project(stack: Floats, bases: Sequence[Floats | None]) -> Floats:
    """Multiply each mode by its (size, new size) matrix. A mode with None is left as it is."""
    matrices = {axis: basis for axis, basis in enumerate(bases, start=1) if basis is not None}
    # This order of products takes the fewest multiplications.
    cost = {axis: 1 / basis.shape[0] - 1 / basis.shape[1] for axis, basis in matrices.items()}
    for axis in sorted(cost, key=cost.__getitem__):
        before, after = stack.shape[:axis], stack.shape[axis + 1 :]
        basis = matrices[axis].astype(stack.dtype, copy=False)
        if prod(after) == 1:
            product = stack.reshape(-1, len(basis)) @ basis
        else:
            product = basis.T @ stack.reshape(prod(before), len(basis), prod(after))
        stack = product.reshape(*before, -1, *after)
    return stack


def scatter(stack: Floats, mode: int) -> Floats:
    """The sum of the outer products of a mode's fibres."""
    fibres = np.moveaxis(stack, mode + 1, 0).reshape(stack.shape[mode + 1], -1)
    return fibres @ fibres.T


def leading_eigenvectors(matrix: Floats, count: int) -> Floats:
    """As columns, strongest first, each with its largest entry positive."""
    vectors = np.linalg.eigh(matrix)[1][:, ::-1][:, :count]
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(count)]
    signed: Floats = vectors * np.sign(largest)
    return signed
