"""A simulated contrast CT of the upper abdomen, with a healthy or diseased liver.

Anatomy is drawn in millimetres from the middle of the body: z to the head, y to the back and x to
the patient's left. Build, enhancement, noise and grid vary by patient, whatever the diagnosis.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.core.errors import unknown

DIAGNOSES = ("normal", "cirrhosis", "cyst", "cancer")
AIR, FAT, WATER, MUSCLE, BONE = -1000.0, -95.0, 8.0, 50.0, 450.0  # Hounsfield units

Point: TypeAlias = tuple[float, float, float] | Array


@dataclass(frozen=True, eq=False)
class Scan:
    """Arrays are (slices, rows, columns)."""

    pixels: Array  # Hounsfield units
    liver: Mask  # lesions included
    lesions: Mask
    spacing: tuple[float, ...]


class Grid:
    """Where each voxel lies in the body."""

    def __init__(self, shape: tuple[int, ...], spacing: Array) -> None:
        self.shape, self.spacing = shape, spacing
        along = [(np.arange(n) - (n - 1) / 2) * mm for n, mm in zip(shape, spacing, strict=True)]
        self.axes = np.ix_(*(axis.astype(np.float32) for axis in along))

    def ellipsoid(self, centre: Point, radii: Point) -> Floats:
        """0 at the centre and 1 on the surface. An infinite radius makes a cylinder."""
        z, y, x = (
            np.square((axis - float(middle)) / float(radius))
            for axis, middle, radius in zip(self.axes, centre, radii, strict=True)
        )
        distance: Floats = np.sqrt(z + y + x)
        return distance

    def ripples(self, random: Generator, length: float) -> Floats:
        """A smooth random field of unit spread, with bumps some `length` millimetres wide."""
        knots = np.maximum(np.multiply(self.shape, self.spacing) // length, 2).astype(int)
        field = random.standard_normal(tuple(knots), dtype=np.float32)
        for count, size in zip(knots, self.shape, strict=True):
            gaps = np.arange(count)[:, None] - np.linspace(0, count - 1, size)
            weights = np.exp(-2 * gaps**2, dtype=np.float32)
            field = np.tensordot(field, weights / np.linalg.norm(weights, axis=0), (0, 0))
        return field

    def position(self, index: Array) -> Floats:
        return np.array([axis.flat[at] for axis, at in zip(self.axes, index, strict=True)])


def draw_scan(diagnosis: str, random: Generator, shape: tuple[int, int, int] | None = None) -> Scan:
    """One patient. By default the grid is small, and its shape is drawn at random too."""
    if diagnosis not in DIAGNOSES:
        raise unknown("diagnosis", diagnosis, DIAGNOSES)
    if shape is None:
        columns = int(random.integers(176, 225))
        shape = int(random.integers(20, 29)), columns * 4 // 5, columns
    pixel = random.uniform(345, 375) / shape[2]
    grid = Grid(shape, np.round([random.uniform(175, 195) / shape[0], pixel, pixel], 3))
    scarring = random.uniform(0.4, 1) if diagnosis == "cirrhosis" else random.uniform(0, 0.2)
    parenchyma = random.normal(108, 7) - 14 * scarring

    pixels, cavity = _body(grid, random, scarring)
    liver = _liver_outline(grid, random, scarring, cavity)
    tissue = parenchyma + (2 + 13 * scarring) * grid.ripples(random, random.uniform(5, 7))
    tissue += random.uniform(35, 70) * _vessels(grid, random, liver, calibre=1 - 0.4 * scarring)
    lesions = np.zeros(shape, dtype=bool)
    if diagnosis == "cyst":
        lesions = _add_cysts(tissue, grid, random, liver)
    elif diagnosis == "cancer":
        lesions = _add_tumours(tissue, grid, random, liver, parenchyma)
    pixels[liver] = tissue[liver]
    return Scan(_acquire(pixels, random), liver, lesions & liver, tuple(grid.spacing.tolist()))


def _body(grid: Grid, random: Generator, scarring: float) -> tuple[Floats, Floats]:
    """Everything but the liver, and the abdominal cavity as an ellipsoid."""
    radii = np.array([np.inf, 100, 138]) * random.uniform(0.92, 1.06, 3)
    cavity = grid.ellipsoid((0, 0, 0), radii)
    spleen = np.array([45, 36, 24]) * (random.uniform(0.85, 1.1) + 0.3 * scarring)
    blood = random.uniform(140, 200)
    pixels = np.full(grid.shape, AIR, dtype=np.float32)
    pixels[cavity < random.uniform(1.13, 1.17)] = FAT
    pixels[cavity < 1.09] = MUSCLE
    pixels[(abs(cavity - 1.045) < 0.025) & (grid.ripples(random, 20) > 0.6)] = BONE
    pixels[cavity < 1] = FAT
    pixels[(grid.ellipsoid((10, 35, 88), spleen) < 1) & (cavity < 0.98)] = 0.7 * blood
    pixels[grid.ellipsoid((-20, -15, 55), (55, 26, 32)) < 1] = 25  # the stomach
    pixels[grid.ellipsoid((0, 38, 18), (np.inf, 11, 11)) < 1] = blood  # the aorta
    pixels[grid.ellipsoid((0, 0.72 * radii[1], 0), (np.inf, 19, 21)) < 1] = 0.6 * BONE
    return pixels, cavity


def _liver_outline(grid: Grid, random: Generator, scarring: float, cavity: Floats) -> Mask:
    """Two lobes. Scarring shrinks the right, swells the left and makes the surface nodular."""
    right = np.array([76, 80, 60]) * random.uniform(0.92, 1.08, 3) * (1 - 0.1 * scarring)
    left = np.array([42, 32, 66]) * random.uniform(0.88, 1.12, 3) * (1 + 0.15 * scarring)
    lobes = grid.ellipsoid((0, 2, -74), right) ** -4 + grid.ellipsoid((22, -54, -2), left) ** -4
    distance = lobes**-0.25 + 0.04 * grid.ripples(random, 45)
    distance = np.maximum(distance, cavity + 0.02) + 0.025 * scarring * grid.ripples(random, 9)
    pieces = ndimage.label((distance < 1) & (cavity < 1))[0]
    liver: Mask = pieces == 1 + np.bincount(pieces.ravel())[1:].argmax()
    return liver


def _vessels(grid: Grid, random: Generator, liver: Mask, calibre: float) -> Floats:
    """The share of each voxel that is blood, for a tree that fans out from the hilum."""
    blood = np.zeros(grid.shape, dtype=np.float32)
    inside = np.argwhere(liver)
    junctions = [np.array([0.0, -10.0, -35.0])]
    for branch in range(24):
        end = grid.position(random.choice(inside))
        start = min(junctions, key=lambda junction: float(np.linalg.norm(junction - end)))
        path = np.linspace(start, end, 40)
        junctions.extend(path[[13, 26]])
        radius = calibre * 5.5 / (1 + branch) ** 0.35
        for point, width in zip(path, np.linspace(radius, 0.6 * radius, len(path)), strict=True):
            _stamp(blood, grid, point, width)
    return blood


def _stamp(blood: Floats, grid: Grid, centre: Array, radius: float) -> None:
    middle = centre / grid.spacing + (np.array(grid.shape) - 1) / 2
    reach = np.maximum(radius / grid.spacing, 0.6)
    ends = np.clip([middle - reach, middle + reach + 1], 0, grid.shape).astype(int)
    box = tuple(map(slice, *ends))
    z, y, x = (((at - m) / r) ** 2 for at, m, r in zip(np.ogrid[box], middle, reach, strict=True))
    np.maximum(blood[box], np.minimum(2 * (1 - z - y - x), 1), out=blood[box])


def _lesion(grid: Grid, random: Generator, liver: Mask, radius: float) -> Floats:
    """An ellipsoid whose centre is well inside the liver."""
    inside = np.argwhere(ndimage.minimum_filter(liver, np.ceil(24 / grid.spacing).astype(int)))
    centre = grid.position(random.choice(inside))
    return grid.ellipsoid(centre, radius * random.uniform(0.88, 1.12, 3))


def _add_cysts(tissue: Floats, grid: Grid, random: Generator, liver: Mask) -> Mask:
    """Round, sharp, even and as dark as water."""
    radii = [random.uniform(17, 30), *random.uniform(7, 20, random.integers(2, 6))]
    cysts: Mask = np.any([_lesion(grid, random, liver, radius) < 1 for radius in radii], axis=0)
    tissue[cysts] = WATER + random.uniform(-6, 8)
    return cysts


def _add_tumours(
    tissue: Floats, grid: Grid, random: Generator, liver: Mask, parenchyma: float
) -> Mask:
    """Lobulated and mottled, darker than the liver, with an enhancing rim and a dead centre."""
    tumours = np.zeros(grid.shape, dtype=bool)
    lobulation = 1 + 0.1 * grid.ripples(random, 16)
    mottled = parenchyma - random.uniform(24, 45) + 15 * grid.ripples(random, 5)
    rim = random.uniform(5, 25)
    for radius in [random.uniform(24, 42), *random.uniform(10, 22, random.integers(1, 4))]:
        distance = _lesion(grid, random, liver, radius) * lobulation
        share = np.clip((1.1 - distance) / 0.2, 0, 1)
        tissue += share * (mottled - 18 * (distance < 0.4) - tissue)
        tissue += rim * np.clip(1 - abs(distance - 1.12) / 0.12, 0, 1)
        tumours |= distance < 1
    return tumours


def _acquire(pixels: Floats, random: Generator) -> Array:
    """The scanner's blur and its grain, which is correlated within a slice."""
    blur = (0, 0.6, 0.6)
    grain = ndimage.gaussian_filter(random.standard_normal(pixels.shape, dtype=np.float32), blur)
    grain *= random.uniform(7, 11) / grain.std()
    seen: Array = np.rint(ndimage.gaussian_filter(pixels, blur) + grain * (pixels > AIR))
    return seen.astype(np.int16)
