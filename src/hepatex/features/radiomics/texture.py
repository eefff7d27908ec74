"""The six texture families, and the IBSI's ways to get one value from many matrices."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hepatex.features.radiomics.grid import LevelGrid
from hepatex.features.radiomics.matrix import Matrix, emphases
from hepatex.features.radiomics.neighbours import DEPENDENCE_MEASURES, TONE_MEASURES, measure_tone
from hepatex.features.radiomics.pairs import PAIR_MEASURES, measure_pairs, pair_matrices
from hepatex.features.radiomics.runs import RUN_MEASURES, run_matrices
from hepatex.features.radiomics.settings import IbsiSettings
from hepatex.features.radiomics.zones import DISTANCE_ZONE_MEASURES, SIZE_ZONE_MEASURES


class Family(NamedTuple):
    measures: tuple[str, ...]
    matrices: Callable[[LevelGrid], Iterable[Matrix]]
    measure: Callable[[Matrix], Sequence[float] | None] = emphases
    directional: bool = False  # a matrix for each direction


def _size_zones(grid: LevelGrid) -> list[Matrix]:
    return [grid.zones.matrix(grid.zones.sizes, grid.level_count, grid.kept.count)]


def _distance_zones(grid: LevelGrid) -> list[Matrix]:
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
        self._open: dict[int, Matrix] = {}
        self._values: list[Sequence[float]] = []

    def add(self, direction: int, matrix: Matrix) -> None:
        slot = 0 if self.merge_directions else direction
        self._open[slot] = self._open[slot] + matrix if slot in self._open else matrix
        if not (self.merge_directions or self.merge_slices):
            self._close()

    def end_slice(self) -> None:
        if not self.merge_slices:
            self._close()

    def features(self) -> dict[str, float]:
        """Empty matrices are left out of the average. If all are empty, it is NaN."""
        self._close()
        measures = self.family.measures
        means = np.mean(self._values or [[np.nan] * len(measures)], axis=0).tolist()
        tags = (f"{self.name}_{measure}_{self.suffix}" for measure in measures)
        return dict(zip(tags, means, strict=False))  # only dependence has the last emphasis

    def _close(self) -> None:
        self._values += filter(None, map(self.family.measure, self._open.values()))
        self._open.clear()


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
            for direction, matrix in enumerate(TEXTURE_FAMILIES[name].matrices(part)):
                for aggregation in aggregations:
                    aggregation.add(direction, matrix)
            for aggregation in aggregations:
                aggregation.end_slice()
    features: dict[str, float] = {}
    for aggregations in wanted.values():
        for aggregation in aggregations:
            features |= aggregation.features()
    return features
