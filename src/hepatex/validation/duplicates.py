"""Finding the same picture twice, also after it was re-saved, resized or brightened."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
from PIL import Image as Pillow

from hepatex.core.arrays import Floats
from hepatex.core.facts import Facts

# Pictures are compared coarsely with all others, and then finely with their best few matches.
_COARSE_SIDE = 12
_COARSE_FROM, _FINE_FROM = 0.6, 0.8  # the correlation of two pictures' grain
_MATCHES = 4
# A copy is at most this far from its picture, as a share of the distance to the last match.
_STANDS_OUT = 0.5
_LEAST_GRAINY_CELLS = 100  # with fewer, pictures can agree by chance
_ROUNDING = 1e-5  # of a thumbnail's values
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
    for one, other, turn in _near_copies([facts[case] for case in cases]):
        first, second = facts[cases[one]], facts[cases[other]]
        # Turning a region moves it, but keeps its area.
        compared = slice(-1, None) if turn else slice(None)
        shift = np.abs(np.subtract(first.footprint, second.footprint))[compared].max()
        is_same = bool(shift <= _SAME_FOOTPRINT)
        pair = sorted((cases[one], cases[other]))
        yield Duplicate(pair[0], pair[1], exact=False, same_region=is_same)


def _near_copies(facts: Sequence[Facts]) -> Iterator[tuple[int, int, int]]:
    """Pairs that are one picture once the first is turned, and that turn."""

    @lru_cache(maxsize=4096)
    def fine(picture: int, side: int) -> Floats:
        grain = _grain(facts[picture].thumbnail, side)
        return grain if np.count_nonzero(grain) >= _LEAST_GRAINY_CELLS else np.zeros_like(grain)

    def likeness(one: int, other: int, turn: int) -> float:
        side = min(len(facts[one].thumbnail), len(facts[other].thumbnail))
        return float(np.vdot(_turned(fine(one, side), turn), fine(other, side)))

    for one, turn, matches in _coarse_matches(facts):
        found = [likeness(one, other, turn) for other in matches]
        # Pictures of one phantom or pattern are all alike, and none more than the others.
        crowd = min(found) if len(found) == _MATCHES else -1
        least = max(_FINE_FROM, 1 - _STANDS_OUT * (1 - crowd))
        yield from (
            (one, m, turn) for m, value in zip(matches, found, strict=True) if value >= least
        )


def _coarse_matches(facts: Sequence[Facts]) -> Iterator[tuple[int, int, list[int]]]:
    """For each picture and turn, the few pictures of other scans that look most like it."""
    if not facts:
        return
    grains = np.stack([_grain(fact.thumbnail, _COARSE_SIDE) for fact in facts])
    flat = grains.reshape(len(facts), -1)
    scans = np.unique([f.scan_hash or f.picture_hash for f in facts], return_inverse=True)[1]
    for start, turn in product(range(0, len(facts), _BLOCK), range(_TURNS)):
        block = _turned(grains[start : start + _BLOCK], turn)
        likeness = block.reshape(len(block), -1) @ flat.T
        for row in np.flatnonzero(likeness.max(axis=1) >= _COARSE_FROM).tolist():
            alike = np.flatnonzero(likeness[row] >= _COARSE_FROM)
            alike = alike[scans[alike] != scans[start + row]]
            if alike.size:
                best = np.argpartition(-likeness[row, alike], min(_MATCHES, alike.size) - 1)
                yield start + row, turn, alike[best[:_MATCHES]].tolist()


def _turned(grains: Floats, turn: int) -> Floats:
    """A quarter turn or a mirror also changes the sign of a mixed difference."""
    mirrored = -grains[..., ::-1] if turn >= 4 else grains
    turned = np.rot90(mirrored, turn, axes=(-2, -1))
    return -turned if turn % 2 else turned


def _grain(thumbnail: Floats, side: int) -> Floats:
    """A picture's faint detail, of length 1: its mixed differences, with the strong ones damped.

    Outlines, shading and burnt-in text are shared by all of a scanner's pictures, and would
    outweigh the speckle between them, which is not.
    """
    picture = Pillow.fromarray(np.ascontiguousarray(thumbnail, dtype=np.float32))
    values = np.asarray(picture.resize((side, side), Pillow.Resampling.BILINEAR))
    detail = np.diff(np.diff(values, axis=0), axis=1)
    is_grainy = np.abs(detail) > _ROUNDING
    if not is_grainy.any():
        return np.zeros_like(detail)
    relative = detail * is_grainy / np.median(np.abs(detail[is_grainy]))
    damped = relative / (1 + relative**2)
    return np.asarray(damped / np.linalg.norm(damped))
