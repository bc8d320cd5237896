"""Regions: which of a space's targets belong to each."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import pandas as pd
from nibabel.freesurfer.io import read_annot

from predcouncil.errors import InputError
from predcouncil.files.brain.recordings import hemispheres
from predcouncil.files.brain.scans import on_grid, reading
from predcouncil.files.tables import numbers, read_table
from predcouncil.schemas.array import Array
from predcouncil.schemas.space import FSAVERAGE, Space
from predcouncil.schemas.sweep import Atlas

Regions = dict[str, Array]

_BACKGROUND = {"", "unknown", "background", "medial_wall", "???"}
# A table with more columns than this holds voxels, not regions.
_MOST_NAMED_COLUMNS = 2000


def regions_of(space: Space, atlas: Atlas | None) -> Regions:
    """With no atlas, each named column is a region."""
    if not atlas:
        return _grouped(np.array(space.names if len(space.names) <= _MOST_NAMED_COLUMNS else ()))
    names, path = _label_names(atlas.labels) if atlas.labels else {}, atlas.maps[0]
    kind = {".nii": "volume", ".gz": "volume", ".gii": "surface", ".annot": "surface"}.get(
        path.suffix.lower()
    )
    if kind and kind != space.kind:
        raise InputError(f"The atlas {path} is for {kind}s, and the scans have {space}.")
    if kind == "volume":
        regions = _named(_whole_numbers(on_grid(path, space), path), names)
    elif kind == "surface":
        regions = _surface(atlas.maps if atlas.maps[1:] else hemispheres(path), space, names)
    else:
        with reading(path):
            labels = read_table(path, ["region|name|label|roi"])["region"].to_numpy(str)
        if len(labels) != space.size:
            raise InputError(f"The atlas {path} has {len(labels)} rows, and the scans have {space}.")
        regions = _grouped(labels)
    if not regions:
        raise InputError(f"The atlas {path} has no region within the scans. Is it in their space?")
    return regions


def local_destrieux(folders: Sequence[Path]) -> Atlas | None:
    """The Destrieux atlas, if FreeSurfer's subjects in one of `folders` or nilearn's cache has it."""
    from nilearn.datasets.utils import get_data_dirs

    pairs = [
        *(
            [folder / f"fsaverage/label/{side}.aparc.a2009s.annot" for side in ("lh", "rh")]
            for folder in folders
        ),
        *(_in_nilearn(Path(folder)) for folder in get_data_dirs()),
    ]
    return next((Atlas(maps=tuple(pair)) for pair in pairs if all(map(Path.is_file, pair))), None)


def fetch_destrieux() -> Atlas:
    from nilearn.datasets import fetch_atlas_surf_destrieux

    try:
        fetch_atlas_surf_destrieux(verbose=0)
    except OSError as error:
        raise InputError(f"The Destrieux atlas could not be downloaded: {error}") from error
    atlas = local_destrieux(())
    assert atlas, "nilearn keeps what it fetched"
    return atlas


def _in_nilearn(folder: Path) -> list[Path]:
    return [folder / "destrieux_surface" / f"{side}.aparc.a2009s.annot" for side in ("left", "right")]


def _surface(paths: Sequence[Path], space: Space, names: dict[int, str]) -> Regions:
    if len(paths) != len(space.shape):
        raise InputError(f"The atlas needs a file for each of the scans' {len(space.shape)} hemispheres.")
    regions: Regions = {}
    for side, (path, size) in enumerate(zip(paths, space.shape, strict=True)):
        labels, own_names = _hemisphere(path)
        # A coarser fsaverage atlas labels an even sample of a finer mesh's vertices.
        if len(labels) != size and not {len(labels), size} <= set(FSAVERAGE):
            raise InputError(f"The atlas {path} has {len(labels):,} vertices, and the scans have {size:,}.")
        prefix = ("L ", "R ")[side] if len(paths) == 2 else ""
        for name, vertices in _named(labels[:size], own_names | names).items():
            regions[prefix + name] = vertices + sum(space.shape[:side])
    return regions


def _hemisphere(path: Path) -> tuple[Array, dict[int, str]]:
    with reading(path):
        if path.suffix.lower() == ".annot":
            labels, _, names = read_annot(path)
            return labels, {index: name.decode() for index, name in enumerate(names)}
        image: Any = nibabel.load(path)
        return _whole_numbers(image.darrays[0].data, path), image.labeltable.get_labels_as_dict()


def _whole_numbers(labels: Array, path: Path) -> Array:
    if np.abs(labels - labels.round()).max() > 1e-3:
        raise InputError(f"The atlas {path} should hold a whole number for each region, not probabilities.")
    return labels.round().astype(int)


def _label_names(path: Path) -> dict[int, str]:
    with reading(path):
        table = read_table(path, ["index|id|value", "name|label|region"])
    return {int(index): table["name"][row] for row, index in numbers(table, "index", path).dropna().items()}


def _named(labels: Array, names: dict[int, str]) -> Regions:
    distinct, inverse = np.unique(labels, return_inverse=True)
    return _grouped(np.array([names.get(n, str(n) if n > 0 else "") for n in distinct], object)[inverse])


def _grouped(labels: Array) -> Regions:
    codes, names = pd.factorize(labels)
    return {
        str(name): np.flatnonzero(codes == code)
        for code, name in enumerate(names)
        if name.lower() not in _BACKGROUND
    }
