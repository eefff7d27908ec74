"""The settings of the `iomil` recipe."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from hepatex.imaging.liver_square import SIDE
from hepatex.learn.bags.share_rule import PUBLISHED_THRESHOLD

SWEPT_BLOCKS = tuple(SIDE // count for count in range(2, 7))


@dataclass(frozen=True, kw_only=True)
class IomilSettings:
    block: Annotated[
        int, Meta(description=f"Side of a block in the {SIDE} x {SIDE} liver.", ge=16, le=SIDE)
    ] = 113
    levels: Annotated[int, Meta(description="Grey levels after equalising.", ge=2, le=256)] = 16
    threshold: Annotated[
        Annotated[float, Meta(ge=0, lt=1)] | Literal["auto"],
        Meta(
            description="P: a slice is negative when more than this share of its blocks are. "
            "auto picks it in the training fold."
        ),
    ] = PUBLISHED_THRESHOLD
    particles: Annotated[int, Meta(description="Size of the swarm.", ge=1, le=1000)] = 10
    evaluations: Annotated[
        int, Meta(description="Pairs of C and gamma that the swarm tries.", ge=1)
    ] = 100
    max_instances: Annotated[
        int, Meta(description="Most blocks that one SVM learns from; more are sampled.", ge=20)
    ] = 4000
    sweeps: Annotated[
        bool, Meta(description="Draw accuracy against block size, P, C and gamma.")
    ] = False

    @property
    def swept_blocks(self) -> list[int]:
        return sorted({self.block, *SWEPT_BLOCKS}) if self.sweeps else []

    @property
    def sides(self) -> tuple[int, ...]:
        """Of the blocks that describe a slice. The whole slice is one block, for a baseline."""
        return tuple(sorted({self.block, SIDE, *self.swept_blocks}))
