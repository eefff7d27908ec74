"""From rows of the sheet to regions, reading each scan once."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from hepatex.core.arrays import Mask
from hepatex.core.cohort import Case
from hepatex.core.description import Needs
from hepatex.core.errors import InputError
from hepatex.core.image import Image, Region
from hepatex.io.files import shown
from hepatex.io.formats import open_scan
from hepatex.io.masks import open_mask
from hepatex.io.placing import Target
from hepatex.io.scan import Scan
from hepatex.io.segments import Segment, Segmentation
from hepatex.io.views import View, choose_plane, locate

T = TypeVar("T")


def read_regions(cases: Iterable[Case], needs: Needs) -> Iterator[Region | InputError]:
    """One region for each case, or what is wrong with it.

    Consecutive cases of one scan share its `Image` and `whole_mask`. A frame of a loop is an
    image of its own, and so is each unbroken stretch of a series with gaps.
    """
    for _, rows in groupby(cases, lambda case: (case.image, case.series, case.pixel_units)):
        reader = _ScanReader(needs)
        for case in rows:
            try:
                yield reader.region(case)
            except InputError as error:
                yield error


class _Recent(Generic[T]):
    """Remembers the last few results, failures too: a damaged file is also read only once."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._results: dict[Hashable, T | InputError] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._results:
            if len(self._results) == self._size:
                del self._results[next(iter(self._results))]
            try:
                self._results[key] = make()
            except InputError as error:
                self._results[key] = InputError(str(error))
                raise
        result = self._results[key]
        if isinstance(result, InputError):
            raise InputError(str(result))
        return result


class _ScanReader:
    """Makes the regions of one scan."""

    def __init__(self, needs: Needs) -> None:
        self._needs = needs
        self._scan: _Recent[Scan] = _Recent(1)
        self._images: _Recent[Image] = _Recent(4)
        self._mask_files: _Recent[Segmentation] = _Recent(2)
        self._masks: _Recent[tuple[Mask, Mask]] = _Recent(4)

    def region(self, case: Case) -> Region:
        path = case.image
        if path is None:
            raise InputError("image is blank. Fill it in.")
        if self._needs.mask and case.mask is None:
            raise InputError("there is no mask, and this recipe needs one. Fill in a mask column.")
        scan = self._scan.get(None, lambda: open_scan(path, case.series, case.pixel_units))
        plane = choose_plane(scan, case, self._needs)
        view = View.of(scan, plane, case.square)
        image = self._images.get(view, lambda: view.read(scan))
        region = locate(image, plane, case.square)
        if case.mask is None:
            return self._without_mask(region, path)
        return self._with_mask(
            region, case.mask, case.mask_label, Target(scan, plane is not None), view
        )

    def _without_mask(self, region: Region, path: Path) -> Region:
        if not region.image.has_padding:
            return region
        pixels = region.pixels[(..., *region.square.slices)] if region.square else region.pixels
        missing = np.count_nonzero(np.isnan(pixels))
        if missing == pixels.size:
            raise InputError(f"The region in {shown(path)} holds only padding or NaN pixels.")
        return _noting_missing(region, missing)

    def _with_mask(
        self, region: Region, path: Path, label: str | None, target: Target, view: View
    ) -> Region:
        image = region.image
        outline, usable = self._masks.get(
            (path, label, target.by_plane, view),
            lambda: self._read_mask(image, path, label, target, view),
        )
        if usable.shape != image.pixels.shape:  # a picture drawn on this row's plane alone
            whole = np.zeros(image.pixels.shape, dtype=bool)
            whole[region.plane] = outline[0] & ~np.isnan(region.pixels)
            drawn, region = outline[0], replace(region, whole_mask=whole)
        else:
            drawn, region = region.part_of(outline), replace(region, whole_mask=usable)
        if not (self._needs.allow_empty or region.mask.any()):
            where = f" in {region.position_text}" if region.position_text else ""
            fault = "covers only padding or NaN pixels" if drawn.any() else "is empty"
            raise InputError(f"The mask {shown(path)} {fault}{where}. Correct it or drop the row.")
        if not image.has_padding:
            return region
        return _noting_missing(region, np.count_nonzero(drawn & ~region.mask))

    def _read_mask(
        self, image: Image, path: Path, label: str | None, target: Target, view: View
    ) -> tuple[Mask, Mask]:
        """The mask on the image's grid: as drawn, and without padding."""
        segmentation = self._mask_files.get(
            (path, target.by_plane), lambda: open_mask(path, target)
        )

        def draw(chosen: Sequence[Segment]) -> Mask:
            stored = segmentation.draw(chosen)
            if stored.shape == target.scan.grid.shape:
                stored = stored[view.planes.start : view.planes.stop]
            elif not target.by_plane:
                raise InputError(
                    f"The mask {shown(path)} is one picture, but {shown(target.scan.path)} is a "
                    "volume. Give the slice that it was drawn on, or a mask of the whole volume."
                )
            return np.ascontiguousarray(image.layout.turn(stored))

        chosen = segmentation.choose(label)
        if self._needs.liver:
            from hepatex.io.liver import whole_liver  # it brings in the compiler

            outline = whole_liver(segmentation, chosen, draw)
        else:
            outline = draw(chosen)
        if image.pixels.ndim == 2:
            outline = outline[0]
        elif not target.by_plane:
            _check_is_not_striped(path, outline)
        if image.has_padding and outline.shape == image.pixels.shape:
            return outline, outline & ~np.isnan(image.pixels)
        return outline, outline


def _check_is_not_striped(path: Path, mask: Mask) -> None:
    """Outlines from a thicker series land on every second or third slice."""
    steps = np.diff(np.flatnonzero(mask.any(axis=(1, 2))))
    if len(steps) > 1 and steps.min() == steps.max() > 1:
        raise InputError(
            f"The mask {shown(path)} marks only one slice in {steps[0]}, as if drawn on a thicker "
            "series. Give the scan that it was drawn on, or work on single slices."
        )


def _noting_missing(region: Region, count: int | np.intp) -> Region:
    if not count:
        return region
    return replace(region, remarks=(f"{count:,} padding or NaN pixels are left out of the region",))
