"""The morphology family for volumes, and its counterpart for the outline in a picture."""

from math import dist, isfinite
from typing import NamedTuple

import numpy as np

from hepatex.core.arrays import Floats, Ints
from hepatex.core.jit import kernel
from hepatex.features.radiomics.hull import planar_hull, solid_hull
from hepatex.features.radiomics.mesh import area_and_perimeter, volume_and_area
from hepatex.features.radiomics.prepare import Prepared

# What can be known without the spacing: of a volume, and of a picture with square pixels.
_WITHOUT_SPACING = {
    3: ("vol_dens_aabb", "vol_dens_aee", "vol_dens_conv_hull"),
    2: (
        *("circularity", "pca_elongation", "area_dens_aabb", "area_dens_aee"),
        *("area_dens_conv_hull", "perimeter_dens_conv_hull"),
    ),
}


class _Spread(NamedTuple):
    radii: Floats  # of the ellipsoid with the region's covariance, longest first
    shift: float  # from the centre of the outline to the centre of the intensities


def morphology(region: Prepared) -> dict[str, float]:
    """Whatever needs an unknown spacing, or would divide by 0, is NaN."""
    dimensions = region.pixels.ndim
    spacing = np.ones(dimensions) if region.spacing is None else region.spacing
    with np.errstate(divide="ignore", invalid="ignore"):
        found = (_solid if dimensions == 3 else _planar)(region, spacing)
    suffix = "" if dimensions == 3 else "_2D"
    known = found if region.spacing is not None else _WITHOUT_SPACING[dimensions]
    return {
        f"morph_{name}{suffix}": value if name in known and isfinite(value) else np.nan
        for name, value in found.items()
    }


def _solid(region: Prepared, spacing: Floats) -> dict[str, float]:
    from scipy.special import elliprg

    volume, area = volume_and_area(region.outline, spacing)
    sphericity = (36 * np.pi * volume**2) ** (1 / 3) / area
    (a, b, c), shift = _spread(region, spacing)
    # The sum of the manual's Legendre series. The reference values need it, though it is the
    # ellipsoid's true area only when b * b = a * c.
    ellipsoid_area = 4 * np.pi * b * elliprg(a * a, b * b, c * c)
    box = _box_sides(region, spacing)
    hull = solid_hull(region.outline, spacing)
    return {
        "volume": volume,
        "vol_approx": region.outline.count * spacing.prod(),
        "area_mesh": area,
        "av": area / volume,
        "comp_1": sphericity**1.5 / (6 * np.pi),
        "comp_2": sphericity**3,
        "sph_dispr": 1 / sphericity,
        "sphericity": sphericity,
        "asphericity": 1 / sphericity - 1,
        "com": shift,
        "diam": _diameter(hull.corners),
        "pca_maj_axis": 2 * a,
        "pca_min_axis": 2 * b,
        "pca_least_axis": 2 * c,
        "pca_elongation": b / a,
        "pca_flatness": c / a,
        "vol_dens_aabb": volume / box.prod(),
        "area_dens_aabb": area / (2 * (box.prod() / box).sum()),
        "vol_dens_aee": volume / (4 / 3 * np.pi * a * b * c),
        "area_dens_aee": area / ellipsoid_area,
        "vol_dens_conv_hull": volume / hull.size,
        "area_dens_conv_hull": area / hull.boundary,
        "integ_int": volume * region.values.mean(),
    }


def _planar(region: Prepared, spacing: Floats) -> dict[str, float]:
    area, perimeter = area_and_perimeter(region.outline, spacing)
    (a, b), shift = _spread(region, spacing)
    hull = planar_hull(region.outline, spacing)
    return {
        "area": area,
        "area_approx": region.outline.count * spacing.prod(),
        "perimeter": perimeter,
        "perimeter_to_area": perimeter / area,
        "circularity": 2 * np.sqrt(np.pi * area) / perimeter,
        "com": shift,
        "diam": _diameter(hull.corners),
        "pca_maj_axis": 2 * a,
        "pca_min_axis": 2 * b,
        "pca_elongation": b / a,
        "area_dens_aabb": area / _box_sides(region, spacing).prod(),
        "area_dens_aee": area / (np.pi * a * b),
        "area_dens_conv_hull": area / hull.size,
        "perimeter_dens_conv_hull": perimeter / hull.boundary,
        "integ_int": area * region.values.mean(),
    }


def _box_sides(region: Prepared, spacing: Floats) -> Floats:
    sides: Floats = spacing * [part.stop - part.start for part in region.box]
    return sides


def _spread(region: Prepared, spacing: Floats) -> _Spread:
    centre, covariance = _moments(region.outline.starts, region.outline.lengths)
    variances = np.linalg.eigvalsh(covariance * spacing * spacing[:, None])[::-1]
    variances[variances < 1e-12 * variances[0]] = 0  # a flat region has no thickness at all
    weighted = _weighted_centre(region.kept.starts, region.kept.lengths, region.values)
    return _Spread(2 * np.sqrt(variances), dist(weighted * spacing, centre * spacing))


@kernel
def _moments(starts: Ints, lengths: Ints) -> tuple[Floats, Floats]:
    """The voxels' mean index and the lower half of their covariance, a span at a time."""
    count, axes = lengths.sum(), starts.shape[1]
    centre, scatter, middle = np.zeros(axes), np.zeros((axes, axes)), np.empty(axes)
    for span, length in enumerate(lengths):
        for i in range(axes):
            middle[i] = starts[span, i] + (i == axes - 1) * (length - 1) / 2
            centre[i] += length * middle[i]
            for j in range(i + 1):
                scatter[i, j] += length * middle[i] * middle[j]
        scatter[-1, -1] += length * (length * length - 1) / 12
    for i in range(axes):
        centre[i] /= count
        for j in range(i + 1):
            scatter[i, j] = (scatter[i, j] - count * centre[i] * centre[j]) / max(count - 1, 1)
    return centre, scatter


@kernel(fastmath={"reassoc"})
def _weighted_centre(starts: Ints, lengths: Ints, values: Floats) -> Floats:
    centre, total, done = np.zeros(starts.shape[1]), 0.0, 0
    for span in range(len(starts)):
        line = values[done : done + lengths[span]]
        weight = moment = 0.0
        for x in range(len(line)):
            weight += line[x]
            moment += line[x] * np.int32(x)
        for axis in range(len(centre)):
            centre[axis] += weight * starts[span, axis]
        centre[-1] += moment
        total += weight
        done += len(line)
    for axis in range(len(centre)):
        centre[axis] /= total
    return centre


def _diameter(points: Floats) -> float:
    """The greatest distance between two points."""
    centred = points - np.ones(len(points)) @ points / len(points)
    radii = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    order = np.argsort(-radii)
    return _farthest_pair(centred[order], radii[order])


@kernel
def _farthest_pair(points: Floats, radii: Floats) -> float:
    """Points come outermost first. Two cannot be farther apart than their radii add up to."""
    best = 0.0
    for i in range(len(points)):
        for j in range(i + 1, len(points)):
            if (radii[i] + radii[j]) ** 2 <= best:
                break
            square = 0.0
            for axis in range(points.shape[1]):
                square += (points[i, axis] - points[j, axis]) ** 2
            best = max(best, square)
    return float(np.sqrt(best))
