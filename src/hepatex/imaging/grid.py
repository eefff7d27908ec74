"""Where a file's voxels lie in the patient, and how to turn them the standard way."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, permutations

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.core.image import Layout

# The cosine between two axes that should be perpendicular; rounding in headers stays far below.
SHEAR_TOLERANCE = 2e-3
# How far a slice may be from its place in an even stack, as a share of the step.
STEP_TOLERANCE = 0.1

# Patient axes are x to the left, y to the back and z to the head. For planes across each of
# them: the (axis, sign) along which slices, rows and columns run, as viewers show them.
_STANDARD_VIEWS = {
    0: ((0, 1), (2, -1), (1, 1)),
    1: ((1, 1), (2, -1), (0, 1)),
    2: ((2, 1), (1, 1), (0, 1)),
}


@dataclass(frozen=True, eq=False)
class Grid:
    """A stack of planes in the file's own order: (slices, rows, columns)."""

    shape: tuple[int, ...]
    spacing: tuple[float, ...] | None = None  # millimetres
    steps: Floats | None = None  # (3, 3): the move in the patient for one step along each axis
    origins: Floats | None = None  # (slices, 3): the centre of each plane's first pixel

    @classmethod
    def placed(cls, shape: tuple[int, ...], steps: Floats, origins: Floats) -> "Grid":
        """A grid in space. One origin stands for an even stack."""
        if origins.ndim == 1:
            origins = origins + np.arange(shape[0])[:, None] * steps[0]
        return cls(shape, rounded_spacing(np.linalg.norm(steps, axis=1)), steps, origins)

    @property
    def is_placed(self) -> bool:
        return self.steps is not None

    @property
    def geometry(self) -> tuple[Floats, Floats]:
        """The steps and origins of a placed grid."""
        assert self.steps is not None
        assert self.origins is not None
        return self.steps, self.origins

    @property
    def affine(self) -> Floats:
        """From (column, row, slice, 1) to the patient."""
        steps, origins = self.geometry
        return np.vstack([np.column_stack([*steps[::-1], origins[0]]), [0, 0, 0, 1]])

    @property
    def shear(self) -> float:
        """The largest cosine between two axes that have more than one voxel."""
        if self.steps is None:
            return 0.0
        steps = self.steps[np.array(self.shape) > 1]
        directions = steps / np.linalg.norm(steps, axis=1, keepdims=True)
        return float(np.abs(np.triu(directions @ directions.T, 1)).max(initial=0))

    @property
    def tilt(self) -> float:
        """The shear, in degrees from perpendicular."""
        return float(np.degrees(np.arcsin(self.shear)))

    @cached_property
    def runs(self) -> list[range]:
        """The stretches of evenly spaced slices; more than one means gaps."""
        if self.steps is None or self.origins is None:
            return [range(self.shape[0])]
        slips = np.linalg.norm(np.diff(self.origins, axis=0) - self.steps[0], axis=1)
        breaks = np.flatnonzero(slips > STEP_TOLERANCE * np.linalg.norm(self.steps[0])) + 1
        return [range(*ends) for ends in pairwise([0, *breaks.tolist(), self.shape[0]])]

    def part(self, slices: range) -> "Grid":
        origins = None if self.origins is None else self.origins[slices.start : slices.stop]
        return replace(self, shape=(len(slices), *self.shape[1:]), origins=origins)

    def indices_of(self, points: Floats) -> Floats:
        """The fractional (slice, row, column) of points in the patient, for an even stack."""
        steps, origins = self.geometry
        return np.linalg.solve(steps.T, (points - origins[0]).T).T

    def standard_layout(self, across: int | None = None) -> Layout:
        """How to turn the stack the standard way, keeping the axis `across` first if given."""
        if self.steps is None:
            first = across or 0
            return Layout(axes=(first, *(axis for axis in range(3) if axis != first)))
        directions = self.steps / np.linalg.norm(self.steps, axis=1, keepdims=True)
        nearest = max(
            permutations(range(3)), key=lambda order: np.abs(directions[(0, 1, 2), order]).sum()
        )
        view = _STANDARD_VIEWS[2 if across is None else nearest[across]]
        return Layout(
            axes=tuple(nearest.index(axis) for axis, _ in view),
            flipped=tuple(bool(directions[nearest.index(a), a] * sign < 0) for a, sign in view),
            affine=self.affine,
        )

    def __str__(self) -> str:
        text = " x ".join(map(str, self.shape[::-1] if self.shape[0] > 1 else self.shape[:0:-1]))
        if self.steps is None or self.origins is None or self.spacing is None:
            return f"{text} pixels"
        axes = " ".join(_point(step / np.linalg.norm(step)) for step in self.steps[::-1])
        spacing = " x ".join(f"{length:g}" for length in self.spacing[::-1])
        return f"{text} voxels of {spacing} mm, origin {_point(self.origins[0])}, axes {axes}"


def rounded_spacing(lengths: Iterable[float]) -> tuple[float, ...]:
    """To the seven digits that a NIfTI header holds, so that every format gives the same."""
    return tuple(float(f"{length:.7g}") for length in lengths)


def _point(values: Floats) -> str:
    return f"({', '.join(f'{round(value, 3) + 0.0:g}' for value in values)})"
