"""A scan's file as responses: NIfTI, GIFTI, an array or a table."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import nibabel
import numpy as np
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError
from scipy.linalg import orth

from predcouncil.errors import InputError
from predcouncil.files.brain.recordings import Recording, is_there
from predcouncil.files.tables import column_name, number_in, read_grid
from predcouncil.schemas.array import Array
from predcouncil.schemas.space import Space

_VALUES_AT_ONCE = 2**24
_SECONDS_IN = {"msec": 1e-3, "usec": 1e-6}
# Columns of a table that count its rows.
_NO_TARGET = {"", "time", "time_s", "time_(s)", "volume", "tr", "index", "frame", "unnamed:_0"}


@dataclass(frozen=True)
class Raw:
    """A scan whose values may still be on disk."""

    space: Space
    volumes: int
    # The TR in its header, if that states one.
    tr: float | None
    # Gives the targets within the mask, and their values (target, volume).
    read: Callable[[], tuple[Array, Array]]


@dataclass(frozen=True)
class Responses:
    """The usable targets of a scan, and their standardised values (target, volume)."""

    targets: Array
    values: Array
    remark: str


@contextmanager
def reading(*paths: Path) -> Iterator[None]:
    """Name the file when it is missing, cut short or of another format."""
    if missing := [path for path in paths if not is_there(path)]:
        raise InputError(f"{missing[0]} does not exist.")
    try:
        yield
    except (OSError, EOFError, ValueError, zlib.error, ExpatError, ImageFileError, HeaderDataError) as error:
        raise InputError(f"{paths[0]} cannot be read: {' '.join(str(error).split())}") from error


def open_scan(files: Sequence[Path], mask: Path | None) -> Raw:
    path, name = files[0], files[0].name.lower()
    with reading(*files):
        if name.endswith((".nii", ".nii.gz")):
            return _volumes(path, mask)
        if name.endswith(".gii"):
            sides = [_vertices(side) for side in files]
            space, values = Space(kind="surface", shape=tuple(map(len, sides))), np.concatenate(sides)
        else:
            names, rows = ((), np.load(path, mmap_mode="r")) if name.endswith(".npy") else _table(path)
            if not isinstance(rows, np.ndarray) or rows.ndim not in (1, 2) or rows.dtype.kind not in "iuf":
                raise InputError(f"{path} should hold numbers, as volumes × targets.")
            values = rows.reshape(len(rows), -1).T
            space = Space(kind="columns", shape=(len(values),), names=names)
    return Raw(space, values.shape[1], None, lambda: (np.arange(len(values)), values))


def read_responses(raw: Raw, confounds: Array | None) -> Responses:
    """Without its confounds, standardised within the run, and without the targets that hold no signal."""
    nuisance = _nuisance(np.empty((raw.volumes, 0)) if confounds is None else confounds, raw.volumes)
    targets, values = raw.read()
    finite, usable = np.zeros((2, len(targets)), bool)
    cleaned = np.empty(values.shape, np.float32)
    done, step = 0, max(1, _VALUES_AT_ONCE // 4 // raw.volumes)
    for part in (slice(start, start + step) for start in range(0, len(targets), step)):
        finite[part] = np.isfinite(values[part]).all(1)
        usable[part] = finite[part] & (values[part] != values[part, :1]).any(1)
        block = values[part][usable[part]].astype(float)
        block -= block @ nuisance @ nuisance.T
        cleaned[done : done + len(block)] = block / block.std(1, keepdims=True)
        done += len(block)
    counts = {"are constant": (finite & ~usable).sum(), "hold NaN or infinity": (~finite).sum()}
    faults = " and ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    found = f"of its {len(targets):,} {raw.space.unit}, {faults}"
    if not done:
        raise InputError(f"{found}, so nothing is left to score." if faults else "its mask is empty.")
    return Responses(targets[usable], cleaned[:done], f"{found}: those are left out." if faults else "")


def on_grid(path: Path, space: Space) -> Array:
    """A mask's or an atlas's value at each voxel of a space."""
    from nilearn.image import resample_img

    with reading(path):
        image = nibabel.squeeze_image(nibabel.load(path))
        if image.ndim != 3:
            raise InputError(f"{path} should be one 3-D image, and has the shape {image.shape}.")
        if image.shape != space.shape or not np.allclose(image.affine, space.affine, atol=1e-3):
            image = resample_img(image, np.array(space.affine), space.shape, interpolation="nearest")
        return np.ravel(np.nan_to_num(image.get_fdata()))


def _volumes(path: Path, mask: Path | None) -> Raw:
    # Kept open, a compressed file is unpacked once, however many slabs it is read in.
    image: Any = nibabel.load(path, keep_file_open=True)
    if len(image.shape) != 4:
        raise InputError(f"{path} should be a 4-D image, and has the shape {image.shape}.")
    volumes = image.shape[3]
    space = Space(kind="volume", shape=image.shape[:3], affine=(image.affine.round(3) + 0.0).tolist())
    step, unit = float(image.header.get_zooms()[3]), image.header.get_xyzt_units()[1]

    def read() -> tuple[Array, Array]:
        inside = np.flatnonzero(on_grid(mask, space)) if mask else np.arange(space.size)
        voxels = np.unravel_index(inside, space.shape)
        values = np.empty((len(inside), volumes), np.float32)
        slab = max(1, _VALUES_AT_ONCE // space.size)
        for start in range(0, volumes, slab):
            values[:, start : start + slab] = image.dataobj[..., start : start + slab][voxels]
        return inside, values

    # Tools that know no TR write 0 or 1.
    return Raw(space, volumes, None if step in (0, 1) else round(step * _SECONDS_IN.get(unit, 1), 5), read)


def _vertices(path: Path) -> Array:
    image: Any = nibabel.load(path)
    return np.column_stack([array.data for array in image.darrays])


def _table(path: Path) -> tuple[tuple[str, ...], Array]:
    if path.suffix.lower() in (".npz", ".mat", ".h5", ".mgz", ".mgh"):
        raise InputError(f"{path} is none of NIfTI, GIFTI, .npy and a table.")
    grid = read_grid(path)
    if grid.shape[1] == 1 and path.suffix.lower() in (".txt", ".1d"):
        grid = grid.iloc[:, 0].str.split(expand=True).fillna("")
    # A title above the table fills one cell of its row.
    grid = grid[grid.ne("").sum(axis="columns").ge(min(2, grid.shape[1])).cummax()]
    first = list(grid.iloc[0])
    names: tuple[str, ...] = ()
    if _is_header(first):
        grid = grid.loc[:, [column_name(cell) not in _NO_TARGET for cell in first]]
        names, grid = tuple(grid.iloc[0]), grid.iloc[1:]
    if grid.empty:
        raise InputError(f"{path} holds no volumes.")
    values = [[number_in(cell) for cell in row] for row in grid.to_numpy()]
    for row, found in zip(grid.index, values, strict=True):
        if None in found:
            raise InputError(f"{path}, row {row}: {grid.loc[row].iloc[found.index(None)]!r} is not a number.")
    # pandas heads unnamed columns 0, 1, 2.
    return () if names[:1] == ("0",) else names, np.array(values, float)


def _is_header(cells: Sequence[str]) -> bool:
    """Whether a row holds names, or rising whole numbers from 0 or 1, as an atlas's labels are."""
    if any(number_in(cell) is None for cell in cells):
        return True
    labels = [int(cell) if cell.isdecimal() else -1 for cell in cells if cell]
    return len(labels) > 1 and labels[0] in (0, 1) and labels == sorted(set(labels))


def confounds_of(recording: Recording) -> Array:
    """(volume, regressor), with one for each volume before the scanner's steady state."""
    from nilearn.interfaces.fmriprep import load_confounds

    files = [str(path) for path in recording.bold]
    try:
        table, steady = load_confounds(files if files[1:] else files[0], recording.confounds, motion="basic")
    except (OSError, ValueError, LookupError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"its confounds cannot be read: {cause} `confounds: []` does without.") from error
    rows = np.arange(len(table))
    early = rows[:0] if steady is None else np.setdiff1d(rows, steady)
    return np.column_stack([table.fillna(0), rows[:, None] == early]).astype(float)


def _nuisance(confounds: Array, volumes: int) -> Array:
    """An orthonormal basis of the mean and the confounds."""
    if len(confounds) != volumes:
        raise InputError(f"it has {volumes} volumes, but its confounds have {len(confounds)} rows.")
    if confounds.shape[1] > volumes / 2:
        raise InputError(f"its {volumes} volumes are too few for {confounds.shape[1]} confounds.")
    return np.asarray(orth(np.column_stack([np.ones(volumes), confounds])))
