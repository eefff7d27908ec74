"""The `.hepatex` file: a zip of `model.json` and plain arrays. Opening one runs no code."""

import io
import math
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from hepatex import __version__
from hepatex.core.arrays import Array
from hepatex.core.errors import InputError
from hepatex.core.plain import flatten, rebuild
from hepatex.core.recipe import Recipe
from hepatex.core.settings import build_settings
from hepatex.io.atomic import replacing
from hepatex.learn.calibration import Calibrated
from hepatex.learn.envelope import Envelope
from hepatex.study.columns import SheetColumn
from hepatex.study.model import Model
from hepatex.study.scan_kind import ScanKind

FORMAT_VERSION = 1
MANIFEST = "model.json"
MOST_MANIFEST_BYTES = 64 * 2**20
MOST_UNPACKED_BYTES = 2 * 2**30
MOST_PARTS = 50_000
# What zip, JSON and .npy readers raise at a file that is not what it claims.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, msgspec.MsgspecError, EOFError, LookupError, OSError),
    *(OverflowError, RuntimeError, SyntaxError, TypeError, ValueError),
)


class Versioned(msgspec.Struct):
    format_version: int


class Manifest(Versioned):
    hepatex_version: str
    recipe: str
    settings: dict[str, Any]
    classes: Annotated[tuple[str, ...], msgspec.Meta(min_length=2)]
    features: tuple[str, ...]
    sheet_columns: tuple[SheetColumn, ...]
    scan_kind: ScanKind | None
    simulated: bool
    arrays: Annotated[int, msgspec.Meta(ge=0, le=MOST_PARTS)]
    estimator: Any
    envelopes: dict[str, Any]


def save_model(model: Model, path: Path) -> None:
    arrays: list[Array] = []
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        hepatex_version=__version__,
        recipe=model.recipe.name,
        settings=asdict(model.recipe.settings),
        classes=model.classes,
        features=model.features,
        sheet_columns=model.sheet_columns,
        scan_kind=model.scan_kind,
        simulated=model.simulated,
        estimator=flatten(model.estimator, arrays),
        envelopes={name: flatten(each, arrays) for name, each in model.envelopes.items()},
        arrays=len(arrays),
    )
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        # Entries are undated, so that equal models are equal files.
        text = msgspec.json.format(msgspec.json.encode(manifest), indent=1)
        archive.writestr(zipfile.ZipInfo(MANIFEST), text, zipfile.ZIP_DEFLATED)
        for index, array in enumerate(arrays):
            content = io.BytesIO()
            np.save(content, array, allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(_array_name(index)), content.getbuffer())


def read_model(path: Path, find_recipe: Callable[[str], type[Recipe[Any]]]) -> Model:
    if not path.is_file():
        raise InputError(f"There is no model file at {path}. Expected models/<recipe>.hepatex.")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _read_manifest(archive)
            # Importing the recipe makes its estimators known to `rebuild`.
            kind = find_recipe(manifest.recipe)
            recipe = kind(build_settings(kind.Settings, manifest.settings))
            arrays = [_read_array(archive, index) for index in range(manifest.arrays)]
        return _assemble(manifest, recipe, arrays, path)
    except DAMAGE as error:
        cause = str(error.args[0] if isinstance(error, KeyError) else error).rstrip(".")
        raise InputError(
            f"Cannot open {path} as a hepatex model: {cause}. Expected an unchanged file from "
            "the models folder of a study."
        ) from None


def _read_manifest(archive: zipfile.ZipFile) -> Manifest:
    parts = archive.infolist()
    unpacked = sum(part.file_size for part in parts)
    if len(parts) > MOST_PARTS or unpacked > MOST_UNPACKED_BYTES:
        raise ValueError(
            f"it unpacks to {unpacked:,} bytes in {len(parts):,} parts; the limits are "
            f"{MOST_UNPACKED_BYTES:,} and {MOST_PARTS:,}"
        )
    if {part.compress_type for part in parts} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise ValueError("it uses a compression other than deflate")
    if (size := archive.getinfo(MANIFEST).file_size) > MOST_MANIFEST_BYTES:
        raise ValueError(f"{MANIFEST} has {size:,} bytes; the limit is {MOST_MANIFEST_BYTES:,}")
    with archive.open(MANIFEST) as file:
        text = file.read(size)
    if (version := msgspec.json.decode(text, type=Versioned).format_version) != FORMAT_VERSION:
        raise ValueError(
            f"it has format version {version}, and hepatex {__version__} reads version "
            f"{FORMAT_VERSION}. Upgrade hepatex if the model comes from a newer one"
        )
    return msgspec.json.decode(text, type=Manifest)


def _read_array(archive: zipfile.ZipFile, index: int) -> Array:
    part = archive.getinfo(_array_name(index))
    with archive.open(part) as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype.kind not in "biufU":
            raise ValueError(f"{part.filename} is not an array of numbers or text")
        if file.tell() + math.prod(shape) * dtype.itemsize != part.file_size:
            raise ValueError(f"{part.filename} is not the size that its header claims")
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)


def _assemble(manifest: Manifest, recipe: Recipe[Any], arrays: list[Array], path: Path) -> Model:
    estimator = rebuild(manifest.estimator, arrays)
    envelopes = {name: rebuild(tree, arrays) for name, tree in manifest.envelopes.items()}
    if not isinstance(estimator, Calibrated) or not hasattr(estimator, "estimator_"):
        raise ValueError("it holds no fitted estimator")
    if not all(isinstance(each, Envelope) for each in envelopes.values()):
        raise ValueError("its record of the training range is not one")
    if recipe.reads_scans != (manifest.scan_kind is not None):
        raise ValueError("it does not say what its recipe reads")
    return Model(
        recipe=recipe,
        classes=manifest.classes,
        features=manifest.features,
        sheet_columns=manifest.sheet_columns,
        scan_kind=manifest.scan_kind,
        estimator=estimator,
        envelopes=envelopes,
        simulated=manifest.simulated,
        source=path,
    )


def _array_name(index: int) -> str:
    return f"arrays/{index}.npy"
