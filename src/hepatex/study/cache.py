"""Finished work on disk, found again by what it was made from."""

import hashlib
import zlib
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hepatex.core.arrays import Array
from hepatex.core.plain import flatten, rebuild
from hepatex.io.atomic import replacing

NUMERIC_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba")
DIGEST_BYTES = 32


@cache
def source_hash() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return fingerprint(*(source.read_bytes() for source in sources))


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in NUMERIC_LIBRARIES}


def fingerprint(*parts: object) -> str:
    """A hash of arrays, bytes, and things whose `repr` says all about them."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            part = repr((part.dtype, part.shape)).encode() + part.tobytes()
        digest.update(
            hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest()
        )
    return digest.hexdigest()


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Cache:
    """Entries are plain data behind a checksum: reading one runs no code.

    Without `keeps`, the folder is scratch space for tensors and nothing else is stored.
    """

    folder: Path
    keeps: bool
    code_version: str = ""

    @classmethod
    def lasting(cls, folder: Path) -> "Cache":
        folder.mkdir(parents=True, exist_ok=True)
        return cls(folder.resolve(), True, fingerprint(source_hash(), library_versions()))

    def key(self, *parts: object) -> str:
        return fingerprint(self.code_version, *parts)[:40]

    def get(self, key: str) -> Any:
        """The stored value, or None if there is none or it is damaged."""
        if not self.keeps:
            return None
        try:
            entry = (self.folder / key).read_bytes()
        except OSError:
            return None
        digest, body = entry[:DIGEST_BYTES], entry[DIGEST_BYTES:]
        if digest != _seal(key, body):
            return None
        tree, packed = msgspec.msgpack.decode(body)
        arrays = [np.frombuffer(raw, kind).reshape(shape).copy() for kind, shape, raw in packed]
        return rebuild(tree, arrays)

    def put(self, key: str, value: Any) -> None:
        if not self.keeps:
            return
        arrays: list[Array] = []
        tree = flatten(value, arrays)
        packed = [(array.dtype.str, array.shape, array.tobytes()) for array in arrays]
        body = msgspec.msgpack.encode([tree, packed])
        with replacing(self.folder / key) as draft:
            draft.write_bytes(_seal(key, body) + body)

    def tensor_path(self, key: str) -> Path:
        return self.folder / f"{key}.npy"

    def put_tensor(self, key: str, values: Array) -> int | None:
        """Store an array where it can be mapped into memory, and return the file's checksum."""
        with replacing(self.tensor_path(key)) as draft, draft.open("wb") as file:
            np.save(file, values)
        return self.tensor_checksum(key) if self.keeps else None

    def tensor_checksum(self, key: str) -> int | None:
        try:
            return zlib.crc32(self.tensor_path(key).read_bytes())
        except OSError:
            return None


def _seal(key: str, body: bytes) -> bytes:
    return hashlib.sha256(key.encode() + body).digest()
