"""The grey levels of a volume or one slice, laid out for the texture kernels."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from hepatex.core.arrays import Array
from hepatex.features.radiomics.flat_mask import FlatMask
from hepatex.features.radiomics.neighbours import Neighbourhoods, survey_neighbourhoods
from hepatex.features.radiomics.zones import Zones, find_zones


class LevelGrid:
    """`levels` is flat, with 0 outside the kept voxels. A walk that two families need is kept."""

    def __init__(
        self, outline: FlatMask, kept: FlatMask, kept_levels: Array, level_count: int
    ) -> None:
        self.outline, self.kept, self.level_count = outline, kept, level_count
        self.kept_levels = kept_levels
        self.levels = kept.blank(np.uint16)
        self.levels[: kept.mask.size][kept.mask.ravel()] = kept_levels

    def slices(self) -> Iterator["LevelGrid"]:
        """Each slice that has a kept voxel. A picture is its own only slice."""
        if self.kept.mask.ndim == 2:
            yield self
            return
        start = 0
        for outline_mask, kept_mask in zip(self.outline.mask, self.kept.mask, strict=True):
            kept = FlatMask(kept_mask)
            if kept.count:
                outline = kept if self.outline is self.kept else FlatMask(outline_mask)
                levels = self.kept_levels[start : start + kept.count]
                yield LevelGrid(outline, kept, levels, self.level_count)
            start += kept.count

    @cached_property
    def zones(self) -> Zones:
        return find_zones(self.levels, self.kept, self.outline)

    @cached_property
    def neighbourhoods(self) -> Neighbourhoods:
        return survey_neighbourhoods(self.levels, self.kept, self.level_count)
