"""What is noted about every case as it is read, for checks that span the cohort."""

from dataclasses import dataclass

from hepatex.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Facts:
    dimensions: int  # of the region
    units: str
    modality: str | None
    scanner: str | None
    picture_hash: str  # equal for equal pixels, whatever the file format; empty when flat
    thumbnail: Array  # finds near-identical pictures
    # What could give the label away without any texture, by kind: "region size", "mask shape",
    # "picture size", "mean brightness", "spacing". A kind that does not apply is left out.
    shortcuts: dict[str, tuple[float, ...]]
    remarks: tuple[str, ...] = ()  # worth telling the user, but no reason to stop
    scan_hash: str = ""  # equal for all planes of one volume; empty for a picture
    # Where the region lies: top, bottom, left, right and its area, as shares of the picture.
    footprint: tuple[float, ...] = (0.0, 1.0, 0.0, 1.0, 1.0)
