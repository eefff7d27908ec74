"""The six texture families, and the IBSI's ways to get one value from many matrices."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from hepatex.features.radiomics.grid import LevelGrid
from hepatex.features.radiomics.matrix import Matrices, emphases
from hepatex.features.radiomics.neighbours import DEPENDENCE_MEASURES, TONE_MEASURES, measure_tone
from hepatex.features.radiomics.pairs import PAIR_MEASURES, measure_pairs, pair_matrices
from hepatex.features.radiomics.runs import RUN_MEASURES, run_matrices
from hepatex.features.radiomics.settings import IbsiSettings
from hepatex.features.radiomics.zones import DISTANCE_ZONE_MEASURES, SIZE_ZONE_MEASURES


class Family(NamedTuple):
    measures: tuple[str, ...]
    matrices: Callable[[LevelGrid], Iterable[Matrices]]
    measure: Callable[[Matrices], list[tuple[float, ...]]] = emphases
    directional: bool = False  # a matrix for each direction


def _size_zones(grid: LevelGrid) -> list[Matrices]:
    return [grid.zones.matrix(grid.zones.sizes, grid.level_count, grid.kept.count)]


def _distance_zones(grid: LevelGrid) -> list[Matrices]:
    return [grid.zones.matrix(grid.zones.depths, grid.level_count, grid.kept.count)]


TEXTURE_FAMILIES = {
    "cm": Family(PAIR_MEASURES, pair_matrices, measure_pairs, directional=True),
    "rlm": Family(RUN_MEASURES, run_matrices, directional=True),
    "szm": Family(SIZE_ZONE_MEASURES, _size_zones),
    "dzm": Family(DISTANCE_ZONE_MEASURES, _distance_zones),
    "ngt": Family(TONE_MEASURES, lambda grid: [grid.neighbourhoods.tone], measure_tone),
    "ngl": Family(DEPENDENCE_MEASURES, lambda grid: [grid.neighbourhoods.dependence]),
}


class Aggregation:
    """Merges a family's matrices across directions, slices, both or neither; averages the rest."""

    def __init__(self, name: str, extent: str, merge_directions: bool) -> None:
        self.name, self.family = name, TEXTURE_FAMILIES[name]
        self.merge_directions, self.merge_slices = merge_directions, extent == "2_5D"
        self.suffix = extent
        if self.family.directional:
            self.suffix += "_comb" if merge_directions else "_avg"
        self._open: dict[int, Matrices] = {}
        self._values: list[tuple[float, ...]] = []

    def add(self, batch: int, matrices: Matrices) -> None:
        if self.merge_directions:
            batch, matrices = 0, matrices.merged()
        self._open[batch] = self._open[batch].plus(matrices) if batch in self._open else matrices
        if not (self.merge_directions or self.merge_slices):
            self._close()

    def end_slice(self) -> None:
        if not self.merge_slices:
            self._close()

    def features(self) -> dict[str, float]:
        """Empty matrices are left out of the average. If all are empty, it is NaN."""
        self._close()
        tags, count = _tags(self.name, self.suffix), len(self._values)
        if not count:
            return dict.fromkeys(tags, np.nan)
        means = [sum(column) / count for column in zip(*self._values, strict=True)]
        return dict(zip(tags, means, strict=False))  # only dependence has the last emphasis

    def _close(self) -> None:
        while self._open:
            self._values += self.family.measure(self._open.popitem()[1])


@cache
def _tags(name: str, suffix: str) -> tuple[str, ...]:
    return tuple(f"{name}_{measure}_{suffix}" for measure in TEXTURE_FAMILIES[name].measures)


def texture(grid: LevelGrid, settings: IbsiSettings) -> dict[str, float]:
    """The features of the texture families among `settings.families`."""
    by_slice = grid.kept.mask.ndim == 2 or settings.dimensions == 2
    if settings.aggregations == "all":
        features = _aggregate(grid.slices(), settings, ["2D", "2_5D"])
        return features if by_slice else features | _aggregate([grid], settings, ["3D"])
    if by_slice:
        merged = settings.aggregations == "merged"
        return _aggregate(grid.slices(), settings, ["2_5D" if merged else "2D"])
    return _aggregate([grid], settings, ["3D"])


def _aggregate(
    parts: Iterable[LevelGrid], settings: IbsiSettings, extents: Sequence[str]
) -> dict[str, float]:
    merges = {"average": [False], "merged": [True], "all": [False, True]}[settings.aggregations]
    wanted = {
        name: [
            Aggregation(name, extent, merge)
            for extent in extents
            for merge in (merges if family.directional else [False])
        ]
        for name, family in TEXTURE_FAMILIES.items()
        if name in settings.families
    }
    for part in parts:
        for name, aggregations in wanted.items():
            for batch, matrices in enumerate(TEXTURE_FAMILIES[name].matrices(part)):
                for aggregation in aggregations:
                    aggregation.add(batch, matrices)
            for aggregation in aggregations:
                aggregation.end_slice()
    features: dict[str, float] = {}
    for aggregations in wanted.values():
        for aggregation in aggregations:
            features |= aggregation.features()
    return features
