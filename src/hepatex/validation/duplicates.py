"""Finding the same picture twice, also after it was re-saved, resized or brightened."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from PIL import Image as Pillow

from hepatex.core.arrays import Floats
from hepatex.core.facts import Facts

# Pictures are compared coarsely with all others, and then finely with their best few matches.
_COARSE_SIDE = 12
_COARSE_FROM, _FINE_FROM = 0.7, 0.88  # the correlation of two pictures' grain
_CANDIDATES = 4
_LEAST_GRAINY_CELLS = 100  # with fewer, pictures can agree by chance
_ROUNDING = 1e-3  # of a thumbnail's half-precision values
_BLOCK = 256  # pictures compared with all others at a time
_TURNS = 8  # quarter turns and their mirror images, as augmented collections have them
_SAME_FOOTPRINT = 0.03


@dataclass(frozen=True)
class Duplicate:
    """Two cases, by their place in the list, that must stay on one side of every split."""

    first: int
    second: int
    exact: bool
    # False for different squares, masks or planes of one scan, whose labels may well differ.
    same_region: bool


def find_duplicates(facts: Sequence[Facts]) -> list[Duplicate]:
    """Enough links to join all copies: of many copies, not every pair is listed."""
    links: dict[tuple[int, int], Duplicate] = {}
    for link in (*_exact_links(facts), *_near_links(facts)):
        links.setdefault((link.first, link.second), link)
    return [links[pair] for pair in sorted(links)]


def _exact_links(facts: Sequence[Facts]) -> Iterator[Duplicate]:
    regions: dict[tuple[str, tuple[float, ...]], int] = {}
    pictures: dict[str, int] = {}
    scans: dict[str, int] = {}
    for case, fact in enumerate(facts):
        of_region = regions.setdefault((fact.picture_hash, fact.footprint), case)
        of_picture = pictures.setdefault(fact.picture_hash, case)
        of_scan = scans.setdefault(fact.scan_hash, case)
        if fact.picture_hash and of_region != case:
            yield Duplicate(of_region, case, exact=True, same_region=True)
        elif fact.picture_hash and of_picture != case:
            yield Duplicate(of_picture, case, exact=True, same_region=False)
        if fact.scan_hash and of_scan != case:
            yield Duplicate(of_scan, case, exact=True, same_region=False)


def _near_links(facts: Sequence[Facts]) -> Iterator[Duplicate]:
    firsts: dict[str, int] = {}
    for case, fact in enumerate(facts):
        if fact.picture_hash and len(fact.thumbnail) >= _COARSE_SIDE:
            firsts.setdefault(fact.picture_hash, case)
    cases = [firsts[key] for key in sorted(firsts)]  # so that row order changes nothing
    for one, other, turn in _candidates([facts[case] for case in cases]):
        first, second = facts[cases[one]], facts[cases[other]]
        if _share_grain(_turned(first.thumbnail, turn), second.thumbnail):
            # Turning a region moves it, but keeps its area.
            compared = slice(-1, None) if turn else slice(None)
            shift = np.abs(np.subtract(first.footprint, second.footprint))[compared].max()
            is_same = bool(shift <= _SAME_FOOTPRINT)
            pair = sorted((cases[one], cases[other]))
            yield Duplicate(pair[0], pair[1], exact=False, same_region=is_same)


def _candidates(facts: Sequence[Facts]) -> Iterator[tuple[int, int, int]]:
    """Pairs from different scans that look alike when the first is turned, and that turn."""
    if not facts:
        return
    details = np.stack([_detail(fact.thumbnail, _COARSE_SIDE) for fact in facts])
    grains = np.stack([_grain(detail) for detail in details]).reshape(details.shape)
    flat = grains.reshape(len(facts), -1)
    scans = np.unique([f.scan_hash or f.picture_hash for f in facts], return_inverse=True)[1]
    for start, turn in product(range(0, len(facts), _BLOCK), range(_TURNS)):
        block = _turned(grains[start : start + _BLOCK], turn)
        # A quarter turn or a mirror changes the sign of a mixed difference.
        sign = -1 if (turn + turn // 4) % 2 else 1
        likeness = sign * block.reshape(len(block), -1) @ flat[start:].T
        for row in np.flatnonzero(likeness.max(axis=1) >= _COARSE_FROM).tolist():
            alike = np.flatnonzero(likeness[row] >= _COARSE_FROM)
            alike = alike[(alike > row) & (scans[start + alike] != scans[start + row])]
            for column in alike[np.argsort(-likeness[row, alike])[:_CANDIDATES]].tolist():
                yield start + row, start + column, turn


def _turned(pictures: Floats, turn: int) -> Floats:
    return np.rot90(pictures[..., ::-1] if turn >= 4 else pictures, turn, axes=(-2, -1))


def _share_grain(first: Floats, second: Floats) -> bool:
    side = min(len(first), len(second))
    ours, theirs = _grain(_detail(first, side)), _grain(_detail(second, side))
    is_grainy = min(np.count_nonzero(ours), np.count_nonzero(theirs)) >= _LEAST_GRAINY_CELLS
    return bool(is_grainy and ours @ theirs >= _FINE_FROM)


def _detail(thumbnail: Floats, side: int) -> Floats:
    """Mixed differences, which shading along either axis does not reach."""
    picture = Pillow.fromarray(np.ascontiguousarray(thumbnail, dtype=np.float32))
    values = np.asarray(picture.resize((side, side), Pillow.Resampling.BILINEAR))
    return np.diff(np.diff(values, axis=0), axis=1)


def _grain(detail: Floats) -> Floats:
    """Detail as a unit vector in which no cell has much more say than another.

    Outlines and burnt-in text are shared by all of a scanner's pictures, and would outweigh the
    speckle between them, which is not.
    """
    size = np.abs(detail).ravel()
    is_grainy = size > _ROUNDING
    if not is_grainy.any():
        return np.zeros_like(size)
    clipped = np.clip(detail.ravel() / np.median(size[is_grainy]), -1, 1) * is_grainy
    return np.asarray(clipped / np.linalg.norm(clipped))
