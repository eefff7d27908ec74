"""Outlines drawn in LabelMe, filled as LabelMe's own export fills them."""

import base64
import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw

from hepatex.core.arrays import Mask
from hepatex.core.errors import InputError
from hepatex.imaging.grid import Grid
from hepatex.io.files import reading, shown
from hepatex.io.limits import MAX_TEXT_BYTES, check_limit, check_shape
from hepatex.io.placing import Target
from hepatex.io.segments import Segment, Segmentation

_Coordinate = Annotated[float, msgspec.Meta(ge=-100_000, le=100_000)]
# The fewest and the most points of each shape that has an area. Lines and points are passed over.
_AREAS = {
    "polygon": (3, math.inf),
    "oriented_rectangle": (4, 4),
    "rectangle": (2, 4),
    "circle": (2, 2),
    "mask": (2, 2),
}


class _Shape(msgspec.Struct):
    label: str
    points: list[tuple[_Coordinate, _Coordinate]]
    shape_type: str | None = None
    mask: str | None = None

    @property
    def kind(self) -> str:
        return self.shape_type or "polygon"


class _Annotation(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_height: int | None = None
    image_width: int | None = None


def open_labelme(path: Path, target: Target) -> Segmentation:
    annotation = _parse(path)
    _, rows, columns = target.scan.grid.shape
    grid = Grid((1, annotation.image_height or rows, annotation.image_width or columns))
    if grid.shape[1:] != (rows, columns):
        raise target.mismatch(path, grid, "was drawn on a picture of another size")
    shapes = [shape for shape in annotation.shapes if shape.kind in _AREAS]
    for shape in shapes:
        fewest, most = _AREAS[shape.kind]
        if not fewest <= len(shape.points) <= most:
            raise InputError(
                f"The {shape.kind} {shape.label!r} in {shown(path)} has {len(shape.points)} "
                f"points; expected {fewest}{' or more' if most > fewest else ''}. Draw it again."
            )

    def draw(chosen: Sequence[Segment]) -> Mask:
        canvas, labels = Pillow.new("L", (columns, rows)), {segment.name for segment in chosen}
        with reading(path):
            for shape in shapes:
                if shape.label in labels:
                    _paint(path, shape, canvas)
        return target.place(path, np.asarray(canvas)[None] > 0, grid)

    labels = dict.fromkeys(shape.label for shape in shapes)
    return Segmentation(path, [Segment(name=label) for label in labels], draw)


def _parse(path: Path) -> _Annotation:
    check_limit(path, path.stat().st_size, MAX_TEXT_BYTES, "bytes")
    with reading(path):
        try:
            return msgspec.json.decode(path.read_text("utf-8-sig", "replace"), type=_Annotation)
        except msgspec.ValidationError as error:
            raise InputError(f"{shown(path)} is not a LabelMe file: {error}.") from error


def _paint(path: Path, shape: _Shape, canvas: Pillow.Image) -> None:
    pen = ImageDraw.Draw(canvas)
    (left, top), (right, bottom) = np.min(shape.points, axis=0), np.max(shape.points, axis=0)
    if shape.kind == "rectangle":
        pen.rectangle((left, top, right, bottom), outline=1, fill=1)
    elif shape.kind == "circle":
        pen.circle(shape.points[0], math.dist(*shape.points), outline=1, fill=1)
    elif shape.kind == "mask":
        with Pillow.open(io.BytesIO(base64.b64decode(shape.mask or "")), formats=["PNG"]) as patch:
            check_shape(path, patch.size)
            canvas.paste(1, (int(left), int(top)), Pillow.fromarray(np.asarray(patch) > 0))
    else:
        pen.polygon(shape.points, outline=1, fill=1)
