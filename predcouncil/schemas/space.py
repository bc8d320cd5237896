"""Where a scan's targets lie."""

import math
from typing import Literal

from predcouncil.schemas.artifacts import Arrays
from predcouncil.schemas.record import Record

# Vertices in a hemisphere of fsaverage5, 6 and 7. Each mesh begins with the vertices of the coarser ones.
FSAVERAGE = (10_242, 40_962, 163_842)

# Samples a second: what speech models take, and what a job stores.
SAMPLE_RATE = 16_000


class Space(Record):
    """Targets are numbered through a volume in C order, through the hemispheres in turn, or by column."""

    kind: Literal["volume", "surface", "columns"]
    # The grid, the vertices of each hemisphere, or the number of columns.
    shape: tuple[int, ...]
    affine: tuple[tuple[float, ...], ...] = ()
    names: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{(' + ' if self.kind == 'surface' else ' × ').join(map(str, self.shape))} {self.unit}"

    @property
    def size(self) -> int:
        return sum(self.shape) if self.kind == "surface" else math.prod(self.shape)

    @property
    def unit(self) -> str:
        return {"volume": "voxels", "surface": "vertices", "columns": "targets"}[self.kind]

    @property
    def is_fsaverage(self) -> bool:
        return self.kind == "surface" and self.shape in [(size, size) for size in FSAVERAGE]


class StoredScan(Arrays):
    """`file` holds the cleaned responses (target, volume), and `targets` their numbers."""

    targets: str
    space: Space
    volumes: int
    header_tr: float | None


class StoredSound(Arrays):
    """`file` holds a recording as bare float32 samples: mono, at the rate that speech models take."""

    key: str
    samples: int
