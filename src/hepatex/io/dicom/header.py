"""A DICOM file's header, read quickly.

Most of pydicom's time goes into turning each element of each slice into objects. The slices of
a series agree in nearly all of them, so here each distinct value is converted once.
"""

import zlib
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from pydicom import Dataset, dcmread, uid
from pydicom.charset import convert_encodings
from pydicom.datadict import dictionary_VR, tag_for_keyword
from pydicom.dataelem import RawDataElement, convert_raw_data_element
from pydicom.filereader import data_element_generator
from pydicom.tag import Tag

from hepatex.io.files import reading
from hepatex.io.limits import MAX_UNPACKED_BYTES, check_limit

_LEAVE_ON_DISK = 1024  # bytes; larger values, pixels above all, are read when they are needed
_PIXEL_KEYWORDS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_MASK_MODALITIES = ("SEG", "RTSTRUCT")
_CHARACTER_SET = 0x00080005


class Header:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._elements: dict[int, Any] = {}
        self.pixel_span: tuple[int, int] | None = None  # their offset and length, if plainly stored
        with reading(path), path.open("rb") as file:
            if not self._skim(file):
                self._elements = dict.fromkeys(map(int, self.dataset.keys()))
                self.syntax: uid.UID = self.dataset.file_meta.TransferSyntaxUID
                self._kind = self.dataset.file_meta.get("MediaStorageSOPClassUID")
            if not self.has_pixels and self._promises_pixels():
                raise EOFError("it ends before its pixels")

    def _skim(self, file: BinaryIO) -> bool:
        """Index the elements of a little-endian file with a preamble, which nearly all are."""
        if file.read(132)[128:] != b"DICM":
            return False
        meta = data_element_generator(file, False, True, lambda tag, *_: tag >> 16 != 2)
        self._elements = {int(element.tag): element for element in meta}
        self.syntax, self._kind = self.get("TransferSyntaxUID"), self.get("MediaStorageSOPClassUID")
        if self.syntax == uid.DeflatedExplicitVRLittleEndian:
            _check_inflated_size(self.path, file)
            return False
        if self.syntax in (None, uid.ExplicitVRBigEndian):
            return False
        first = file.read(6)
        file.seek(-len(first), 1)
        is_implicit = not first[4:].isalpha()  # some files are wrong about it
        elements = data_element_generator(file, is_implicit, True, defer_size=_LEAVE_ON_DISK)
        self._elements = {int(element.tag): element for element in elements}
        if pixels := self._elements.get(_tag("PixelData")[0]):
            self.pixel_span = pixels.value_tell, pixels.length
        return True

    @cached_property
    def dataset(self) -> Dataset:
        """The whole of it, for sequences and lookup tables."""
        dataset = dcmread(self.path, defer_size=_LEAVE_ON_DISK, force=True)
        if not dataset.file_meta.get("TransferSyntaxUID"):
            implicit, little = dataset.original_encoding
            explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
            syntax = uid.ImplicitVRLittleEndian if implicit else explicit
            dataset.file_meta.TransferSyntaxUID = syntax
        return dataset

    def __contains__(self, keyword: str) -> bool:
        return _tag(keyword)[0] in self._elements

    def get(self, keyword: str) -> Any:
        """An element's value, or None."""
        tag, is_sequence = _tag(keyword)
        if tag not in self._elements:
            return None
        raw = self._elements[tag]
        if is_sequence or type(raw) is not RawDataElement or (raw.length and raw.value is None):
            return self.dataset.get(keyword)
        character_set = getattr(self._elements.get(_CHARACTER_SET), "value", None)
        return _converted(tag, raw.VR, raw.value, character_set) if raw.length else None

    def __getitem__(self, keyword: str) -> Any:
        if (value := self.get(keyword)) is None:
            raise ValueError(f"its header has no {keyword}")
        return value

    @property
    def has_pixels(self) -> bool:
        return any(keyword in self for keyword in _PIXEL_KEYWORDS)

    @property
    def is_mask(self) -> bool:
        return self.get("Modality") in _MASK_MODALITIES or "ROIContourSequence" in self

    @property
    def is_scan(self) -> bool:
        return self.has_pixels and not self.is_mask and self.get("Modality") != "RTDOSE"

    def _promises_pixels(self) -> bool:
        """A slice cut short must not pass for a stray file, or its series would lose an end."""
        return not self._elements or "Image Storage" in uid.UID(self._kind or "").name


@cache
def _tag(keyword: str) -> tuple[int, bool]:
    """Its number, and whether it is a sequence."""
    tag = tag_for_keyword(keyword)
    assert tag is not None, keyword
    return tag, dictionary_VR(tag) == "SQ"


@lru_cache(maxsize=4096)
def _converted(tag: int, vr: str | None, value: bytes, character_set: bytes | None) -> Any:
    raw = RawDataElement(Tag(tag), vr, len(value), value, 0, vr is None, True)
    return convert_raw_data_element(raw, encoding=_encodings(character_set)).value


@cache
def _encodings(character_set: bytes | None) -> list[str]:
    names = (character_set or b"").decode("latin-1").split("\\")
    return convert_encodings([name.strip(" \0") for name in names])


def _check_inflated_size(path: Path, file: BinaryIO) -> None:
    """pydicom inflates such a file in one go, whatever that takes."""
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while not inflater.eof and (packed := file.read(2**14)):
        size += len(inflater.decompress(packed))
        check_limit(path, size, MAX_UNPACKED_BYTES, "bytes or more when unpacked")
