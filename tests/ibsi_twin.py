"""The IBSI's texture features the slow way: a voxel at a time, formula by formula."""

from collections import Counter
from itertools import product

import numpy as np
from scipy import ndimage


def around(dimensions):
    return [step for step in product((-1, 0, 1), repeat=dimensions) if any(step)]


def directions(dimensions):
    return [step for step in around(dimensions) if step > (0,) * dimensions]


def voxels_of(levels):
    return {place: int(level) for place, level in np.ndenumerate(levels) if level}


def moved(place, step, times=1):
    return tuple(a + times * b for a, b in zip(place, step, strict=True))


def pairs(levels, step):
    voxels, found = voxels_of(levels), Counter()
    for place, level in voxels.items():
        for way in (1, -1):
            if other := voxels.get(moved(place, step, way)):
                found[level, other] += 1
    return found


def runs(levels, step):
    voxels, found = voxels_of(levels), Counter()
    for place, level in voxels.items():
        if voxels.get(moved(place, step, -1)) != level:
            length = 1
            while voxels.get(moved(place, step, length)) == level:
                length += 1
            found[level, length] += 1
    return found


def zones(levels, outline):
    """By size, and by distance."""
    depth = ndimage.distance_transform_cdt(np.pad(outline, 1), "taxicab")
    depth = depth[(slice(1, -1),) * levels.ndim]
    sizes, distances = Counter(), Counter()
    for level in set(levels[levels > 0].tolist()):
        labels, count = ndimage.label(levels == level, np.ones((3,) * levels.ndim))
        for label in range(1, count + 1):
            sizes[level, int((labels == label).sum())] += 1
            distances[level, int(depth[labels == label].min())] += 1
    return sizes, distances


def neighbourhoods(levels):
    """Each voxel's level and its neighbours' levels."""
    voxels = voxels_of(levels)
    return [
        (level, [v for step in around(levels.ndim) if (v := voxels.get(moved(place, step)))])
        for place, level in voxels.items()
    ]


def dependence(blocks):
    return Counter((level, 1 + others.count(level)) for level, others in blocks)


def _unpack(cells):
    i, j = np.array(list(cells), dtype=float).T
    counts = np.array(list(cells.values()), dtype=float)
    return i, j, counts / counts.sum(), counts.sum()


def _margin(keys, p):
    return np.array([p[keys == key].sum() for key in np.unique(keys)])


def _bits(p):
    return -p @ np.log2(p)


def pair_measures(cells, level_count):
    i, j, p, _ = _unpack(cells)
    mean, gap = p @ i, abs(i - j)
    variance, centred = p @ (i - mean) ** 2, i + j - 2 * mean
    shares = dict(zip(np.unique(i), _margin(i, p), strict=True))
    hx, hxy = _bits(_margin(i, p)), _bits(p)
    hxy1 = -p @ np.log2([shares[a] * shares[b] for a, b in zip(i, j, strict=True)])
    hxy2 = _bits(np.outer(_margin(i, p), _margin(i, p)).ravel())
    flat = len(shares) == 1
    return [
        *(p.max(), mean, variance, hxy),
        *(p @ gap, p @ (gap - p @ gap) ** 2, _bits(_margin(gap, p))),
        *(p @ (i + j), p @ centred**2, _bits(_margin(i + j, p)), p @ p, p @ gap**2, p @ gap),
        *(p @ (1 / (1 + gap)), p @ (1 / (1 + gap / level_count))),
        *(p @ (1 / (1 + gap**2)), p @ (1 / (1 + (gap / level_count) ** 2))),
        p[gap > 0] @ gap[gap > 0] ** -2,
        1 if flat else p @ ((i - mean) * (j - mean)) / variance,
        *(p @ (i * j), p @ centred**2, p @ centred**3, p @ centred**4),
        0 if flat else (hxy - hxy1) / hx,
        np.sqrt(max(1 - np.exp(-2 * (hxy2 - hxy)), 0)),
    ]


def emphases(cells, voxels):
    i, j, p, total = _unpack(cells)
    powers = (0, -2), (0, 2), (-2, 0), (2, 0), (-2, -2), (2, -2), (-2, 2), (2, 2)
    by_level, by_size = (np.sum(_margin(keys, p) ** 2) for keys in (i, j))
    return [
        *(p @ (i**a * j**b) for a, b in powers),
        *(by_level * total, by_level, by_size * total, by_size, total / voxels),
        *(p @ (i - p @ i) ** 2, p @ (j - p @ j) ** 2, _bits(p), p @ p),
    ]


def tone_measures(blocks):
    blocks = [(level, abs(level - np.mean(others))) for level, others in blocks if others]
    levels, gaps = np.array(blocks).T
    i = np.unique(levels)
    p, s = _margin(levels, np.full(len(levels), 1 / len(levels))), _margin(levels, gaps)
    if len(i) == 1:
        return [1e6, 0, 0, 0, 0]
    apart, both = abs(i[:, None] - i), p[:, None] + p
    return [
        1 / (p @ s),
        p @ apart**2 @ p / (len(i) * (len(i) - 1)) * s.sum() / len(levels),
        p @ s / abs((i * p)[:, None] - i * p).sum(),
        (apart * ((p * s)[:, None] + p * s) / both).sum() / len(levels),
        (both * apart**2).sum() / s.sum(),
    ]


def texture(levels, outline):
    """{(family, aggregation): values} for a volume, in the manual's order."""
    slices = [(a, b) for a, b in zip(levels, outline, strict=True) if a.any()]
    found = {}
    for extent, groups in {
        "2D": [[each] for each in slices],
        "2_5D": [slices],
        "3D": [[(levels, outline)]],
    }.items():
        measured = [_measure_merged(group, levels.max()) for group in groups]
        for family, suffix in measured[0]:
            rows = [row for each in measured for row in each[family, suffix]]
            found[family, extent + suffix] = np.mean(rows, axis=0)
    return found


def _measure_merged(parts, level_count):
    steps = directions(parts[0][0].ndim)
    voxels = sum(np.count_nonzero(levels) for levels, _ in parts)
    cm, rlm = (
        [sum((count(levels, step) for levels, _ in parts), Counter()) for step in steps]
        for count in (pairs, runs)
    )
    szm, dzm = (sum(each, Counter()) for each in zip(*(zones(*p) for p in parts), strict=True))
    blocks = [block for levels, _ in parts for block in neighbourhoods(levels)]
    return {
        ("cm", "_avg"): [pair_measures(cells, level_count) for cells in cm if cells],
        ("cm", "_comb"): [pair_measures(sum(cm, Counter()), level_count)],
        ("rlm", "_avg"): [emphases(cells, voxels)[:16] for cells in rlm],
        ("rlm", "_comb"): [emphases(sum(rlm, Counter()), voxels * len(steps))[:16]],
        ("szm", ""): [emphases(szm, voxels)[:16]],
        ("dzm", ""): [emphases(dzm, voxels)[:16]],
        ("ngt", ""): [tone_measures(blocks)],
        ("ngl", ""): [emphases(dependence(blocks), voxels)],
    }
