"""Writing where a model looks: a PNG for each case, and a NIfTI for each volume."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.core.cohort import Case
from hepatex.core.errors import InputError
from hepatex.core.exhibits import Picture
from hepatex.core.image import Image, Region
from hepatex.core.recipe import Classifier, Recipe
from hepatex.imaging.preview import fullest_plane, grey_limits, paint
from hepatex.io.atomic import replacing
from hepatex.io.maps import write_volume
from hepatex.study.survey import by_scan, read_again
from hepatex.study.workshop import Workshop


def check_map_folder(folder: Path, cases: Sequence[Case]) -> None:
    """Maps must neither replace a scan or mask, nor join a folder that is read as one."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--maps {folder} is a file; expected a folder.")
    place = folder.resolve()
    for source in {path for case in cases for path in (case.image, case.mask) if path}:
        named_like_a_map = "_heat." in source.name and source.parent.resolve() == place
        if named_like_a_map or place.is_relative_to(source.resolve()):
            raise InputError(f"Maps in {folder} could spoil {source}. Choose another folder.")


def write_heat_maps(
    recipe: Recipe[Any], fitted: Classifier, cases: Sequence[Case], folder: Path, workshop: Workshop
) -> dict[str, list[str | None]]:
    """Return the files' names as columns. The rows of one scan share its NIfTI."""
    folder.mkdir(parents=True, exist_ok=True)
    scans = by_scan(cases)
    stems = dict(
        zip((case.row for case in cases), _stems(case.name for case in cases), strict=True)
    )
    volume_stems = _stems(map(_scan_name, scans))
    calls = [
        partial(
            _write_scan,
            recipe,
            fitted,
            rows,
            {case.row: folder / f"{stems[case.row]}_heat.png" for case in rows},
            folder / f"{stem}_heat.nii.gz",
        )
        for rows, stem in zip(scans, volume_stems, strict=True)
    ]
    written = workshop.do("Drawing heat maps", calls)
    volumes = {case.row: name for rows, name in zip(scans, written, strict=True) for case in rows}
    return {
        "heat_map": [f"{stems[case.row]}_heat.png" for case in cases],
        "heat_volume": [volumes[case.row] for case in cases],
    }


def _write_scan(
    recipe: Recipe[Any],
    fitted: Classifier,
    cases: Sequence[Case],
    picture_paths: Mapping[int, Path],
    volume_path: Path,
) -> str | None:
    """A series with gaps, or a loop, has no one grid, and gets pictures only."""
    volumes: dict[Image, tuple[Region, Floats]] = {}
    for case, region in zip(cases, read_again(cases, recipe.needs), strict=True):
        heat = recipe.heat_map(fitted, region)
        with replacing(picture_paths[case.row]) as draft:
            paint(_overlay(region, heat)).save(draft, format="PNG", compress_level=1)
        if region.image.pixels.ndim == 3:
            if region.image not in volumes:
                volumes[region.image] = region, np.zeros(region.image.pixels.shape, np.float32)
            planes = volumes[region.image][1][... if region.plane is None else region.plane]
            np.maximum(planes, heat, out=planes)
    # A row for the whole scan covers those for its slices.
    grids = [each for each in volumes.values() if each[0].plane is None] or list(volumes.values())
    if len(grids) != 1:
        return None
    region, volume = grids[0]
    write_volume(volume, region, volume_path)
    return volume_path.name


def _overlay(region: Region, heat: Floats) -> Picture:
    """A whole plane, blank outside the mask."""
    if heat.ndim == 3:
        plane = fullest_plane(region.mask, heat)
        region, heat = replace(region, plane=plane), heat[plane]
    pixels = np.where(region.mask, region.pixels, np.nan)
    return Picture(label="", pixels=pixels, limits=grey_limits(region), heat=heat)


def _scan_name(rows: Sequence[Case]) -> str:
    first = rows[0]
    return first.name if len(rows) == 1 or first.image is None else first.image.name.split(".")[0]


def _stems(names: Iterable[str]) -> list[str]:
    """File names that stay in the folder and differ, even where case is ignored."""
    taken: set[str] = set()
    stems = []
    for name in names:
        safe = re.sub(r"[^\w.-]+", "_", name).strip("._")[-60:] or "case"
        options = (safe if number == 1 else f"{safe}_{number}" for number in count(1))
        stems.append(next(stem for stem in options if stem.casefold() not in taken))
        taken.add(stems[-1].casefold())
    return stems
