"""Finding the same picture twice, also after it was re-saved, resized or brightened."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.core.facts import Facts

_NEAR_FROM = 0.85  # the correlation of two pictures' grain
_LEAST_GRAINY_CELLS = 80  # with fewer, pictures can agree by chance
_BLOCK = 512  # pictures compared with all others at a time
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
    """Enough links to join all copies: n copies of a picture give n - 1 links, not every pair."""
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
        if fact.picture_hash:
            firsts.setdefault(fact.picture_hash, case)
    cases = list(firsts.values())
    if len(cases) < 2:
        return
    for one, other in _similar_pairs(_grains(facts[case].thumbnail for case in cases)):
        first, second = facts[cases[one]], facts[cases[other]]
        if not first.scan_hash or first.scan_hash != second.scan_hash:
            same = np.allclose(first.footprint, second.footprint, rtol=0, atol=_SAME_FOOTPRINT)
            yield Duplicate(cases[one], cases[other], exact=False, same_region=bool(same))


def _grains(thumbnails: Iterable[Floats]) -> Floats:
    return np.stack([_grain(thumbnail) for thumbnail in thumbnails])


def _grain(thumbnail: Floats) -> Floats:
    """A picture's fine detail as a unit vector, in which no cell has more say than another.

    Outlines, shading and burnt-in text are shared by all of a scanner's pictures; the speckle
    between them is not.
    """
    detail = np.diff(np.diff(thumbnail, axis=0), axis=1).ravel()
    size = np.abs(detail)
    grainy = size[size > 1e-4 * np.ptp(thumbnail)]
    if grainy.size < _LEAST_GRAINY_CELLS:
        return np.zeros_like(detail)
    clipped = np.clip(detail / np.median(grainy), -1, 1)
    return clipped / np.linalg.norm(clipped)


def _similar_pairs(grains: Floats) -> Iterator[tuple[int, int]]:
    for start in range(0, len(grains), _BLOCK):
        similar = np.triu(grains[start : start + _BLOCK] @ grains[start:].T >= _NEAR_FROM, 1)
        for one, other in np.argwhere(similar).tolist():
            yield start + one, start + other
