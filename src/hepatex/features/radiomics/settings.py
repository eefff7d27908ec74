"""What can be set about IBSI features."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from hepatex.core.errors import InputError, unknown
from hepatex.imaging.discretise import MAX_LEVELS
from hepatex.imaging.resample import Interpolation

FAMILIES = ("morph", "moran", "loc", "stat", "ih", "ivh", "cm", "rlm", "szm", "dzm", "ngt", "ngl")
DEFAULT_BIN_WIDTH = 25.0  # Hounsfield units
DEFAULT_BINS = 32

Positive = Annotated[float, Meta(gt=0)]


@dataclass(frozen=True, kw_only=True)
class IbsiSettings:
    families: Annotated[
        tuple[str, ...],
        Meta(description=f"Any of {', '.join(FAMILIES)} and diagnostics.", min_length=1),
    ] = FAMILIES
    aggregations: Annotated[
        Literal["average", "merged", "all"],
        Meta(description="Average the texture matrices' features, merge the matrices, or all."),
    ] = "average"
    dimensions: Annotated[
        Literal[2, 3] | None,
        Meta(description="2 resamples a volume and measures its texture slice by slice."),
    ] = None
    spacing: Annotated[
        Positive | None, Meta(description="Resample to voxels of this many millimetres.")
    ] = None
    interpolation: Annotated[
        Interpolation, Meta(description="How the scan is resampled: linear, cubic or nearest.")
    ] = "linear"
    range: Annotated[
        tuple[float, float] | None,
        Meta(description="Leave out voxels whose values are outside low,high."),
    ] = None
    outliers: Annotated[
        Positive | None,
        Meta(description="Leave out voxels more than this many standard deviations from the mean."),
    ] = None
    bins: Annotated[
        Annotated[int, Meta(ge=2, le=MAX_LEVELS)] | None,
        Meta(description=f"A fixed number of grey levels; {DEFAULT_BINS} unless the scan is CT."),
    ] = None
    bin_width: Annotated[
        Positive | None,
        Meta(description=f"A fixed width of grey level; {DEFAULT_BIN_WIDTH:g} HU for CT."),
    ] = None
    ivh_bins: Annotated[
        Annotated[int, Meta(ge=2)] | None,
        Meta(description="A fixed number of bins for the intensity-volume histogram."),
    ] = None
    ivh_bin_width: Annotated[
        Positive | None, Meta(description="A fixed bin width for the intensity-volume histogram.")
    ] = None

    def __post_init__(self) -> None:
        known = (*FAMILIES, "diagnostics")
        for family in self.families:
            if family not in known:
                raise unknown("family", family, known)
        for count, width in ("bins", "bin_width"), ("ivh_bins", "ivh_bin_width"):
            if getattr(self, count) is not None and getattr(self, width) is not None:
                raise InputError(f"Both {count} and {width} are set; expected one. Drop the other.")
        if self.range is not None and not self.range[0] < self.range[1]:
            low, high = self.range
            raise InputError(f"Setting range is {low:g},{high:g}; expected low,high, rising.")
