"""Write per-target brain maps as files in the scans' own format, and draw them as pictures."""

import base64
import io
import re
import warnings
from collections.abc import Container
from dataclasses import replace
from typing import Any, Self

import nibabel
import numpy as np
from nibabel.gifti.gifti import GiftiDataArray, GiftiImage, GiftiMetaData
from numpy.typing import NDArray

from predcouncil.files.owned import OwnFiles
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import FSAVERAGE
from predcouncil.schemas.sweep_results import BrainMap

_FOLDER = "maps"
# Where version 0.1 listed the maps of its last run.
_OLD_LIST = ".written"
_HEMISPHERES = {"L": "CortexLeft", "R": "CortexRight"}


class MapWriter:
    """Writes maps in place of the last run's, and keeps the group's `wanted` ones for the page."""

    def __init__(self, files: OwnFiles, wanted: Container[str]) -> None:
        self.files, self.wanted = files, wanted
        self.kept: dict[str, BrainMap] = {}
        self._written: set[str] = set()
        self._stems: dict[str, str] = {}

    def __enter__(self) -> Self:
        listed = self.files.folder / _FOLDER / _OLD_LIST
        if listed.is_file() and not self.files.under(_FOLDER):
            names = set(listed.read_text("utf-8", "replace").splitlines())
            found = (path.relative_to(listed.parent).as_posix() for path in listed.parent.rglob("*"))
            self.files.inherit([f"{_FOLDER}/{name}" for name in found if name in names])
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if not error:
            self.files.clear(_FOLDER, but=self._written)

    def save(self, brain_map: BrainMap) -> None:
        if brain_map.subject is None and brain_map.name in self.wanted:
            self.kept[brain_map.name] = brain_map
        owner = "group" if brain_map.subject is None else f"subjects/{self._stem(brain_map.subject)}"
        stem = f"{_FOLDER}/{owner}/{self._stem(brain_map.name)}"
        for ending, content in _files(brain_map).items():
            self._written.add(stem + ending)
            with self.files.replacing(stem + ending) as partial:
                if isinstance(content, np.ndarray):
                    np.save(partial, content)
                else:
                    content.to_filename(partial)

    def _stem(self, text: str) -> str:
        """A plain file name that no other text has been given, even where case does not count."""
        stem = re.sub(r"[^\w-]", "-", text)
        stem = stem if len(stem.encode()) < 200 else f"{stem[:20]}-{digest(text)[:8]}"
        return stem if self._stems.setdefault(stem.casefold(), text) == text else f"{stem}-{digest(text)[:8]}"


def picture(brain_map: BrainMap, limits: tuple[int, int] | None) -> str | None:
    """Draw a map as a PNG data URL, if its space can be drawn. With no `limits`, colours diverge from 0."""
    if brain_map.space.kind != "volume" and not brain_map.space.is_fsaverage:
        return None
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize
    from matplotlib.figure import Figure

    reach = float(np.nanquantile(np.abs(brain_map.values), 0.999)) or 1.0
    low, high = limits or (-reach, reach)
    colours: dict[str, Any] = {"cmap": "viridis" if limits else "RdBu_r", "vmin": low, "vmax": high}
    figure = Figure(figsize=(8, 2.2 if brain_map.space.kind == "volume" else 2.9))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Non-finite values")
        (_draw_slices if brain_map.space.kind == "volume" else _draw_cortex)(figure, brain_map, colours)
    figure.colorbar(
        ScalarMappable(Normalize(low, high), colours["cmap"]), figure.add_axes((0.9, 0.15, 0.015, 0.7))
    )
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=130)
    return f"data:image/png;base64,{base64.b64encode(content.getvalue()).decode()}"


def _draw_slices(figure: Any, brain_map: BrainMap, colours: dict[str, Any]) -> None:
    from nilearn import plotting

    image = _volume(brain_map)
    voxels = np.column_stack(np.unravel_index(brain_map.targets, image.shape))
    heights = nibabel.affines.apply_affine(image.affine, voxels)[:, 2]
    cuts = np.unique(np.quantile(heights, [0.15, 0.35, 0.55, 0.75, 0.9], method="nearest"))
    # nilearn draws NaN as 0, and hides what lies within the threshold of 0. A true 0 must stay in sight.
    shown = nibabel.Nifti1Image(
        np.nan_to_num(np.where(image.dataobj == 0, 1e-6, image.dataobj)), image.affine
    )
    outline = _volume(replace(brain_map, values=np.ones(len(brain_map.targets))))
    display = plotting.plot_img(
        outline,
        cut_coords=cuts.tolist(),
        display_mode="z",
        axes=figure.add_axes((0, 0.05, 0.88, 0.9)),
        threshold=0.5,
        colorbar=False,
        annotate=False,
        cmap="gray_r",
        vmin=0,
        vmax=8,
    )
    display.add_overlay(shown, threshold=1e-9, interpolation="nearest", **colours)
    display.annotate(size=7)


def _draw_cortex(figure: Any, brain_map: BrainMap, colours: dict[str, Any]) -> None:
    from nilearn import datasets, plotting

    # The one mesh that comes with nilearn. Finer ones begin with its vertices.
    meshes = datasets.load_fsaverage("fsaverage5")["inflated"].parts
    sulci = datasets.load_fsaverage_data("fsaverage5", data_type="sulcal").data.parts
    for place, (side, values) in enumerate(
        zip(("left", "right"), np.split(_dense(brain_map), 2), strict=True)
    ):
        axes = figure.add_axes((0.44 * place, -0.12, 0.44, 1.24), projection="3d")
        plotting.plot_surf(
            meshes[side],
            values[: FSAVERAGE[0]],
            bg_map=np.where(sulci[side] > 0, 0.3, 0.05),
            bg_on_data=True,
            hemi=side,
            view="lateral",
            axes=axes,
            colorbar=False,
            **colours,
        )


def _dense(brain_map: BrainMap) -> NDArray[np.float32]:
    values = np.full(brain_map.space.size, np.nan, np.float32)
    values[brain_map.targets] = brain_map.values
    return values


def _volume(brain_map: BrainMap) -> Any:
    return nibabel.Nifti1Image(
        _dense(brain_map).reshape(brain_map.space.shape), np.array(brain_map.space.affine)
    )


def _files(brain_map: BrainMap) -> dict[str, Any]:
    """What to write, by the ending of its name."""
    space = brain_map.space
    if space.kind == "volume":
        return {".nii.gz": _volume(brain_map)}
    if space.kind == "columns":
        return {".npy": _dense(brain_map)}
    if len(space.shape) == 1:
        return {".func.gii": _gifti(_dense(brain_map), {})}
    sides = zip(_HEMISPHERES.items(), np.split(_dense(brain_map), space.shape[:1]), strict=True)
    return {
        f"_hemi-{side}.func.gii": _gifti(values, {"AnatomicalStructurePrimary": name})
        for (side, name), values in sides
    }


def _gifti(values: NDArray[np.float32], meta: dict[str, str]) -> Any:
    return GiftiImage(darrays=[GiftiDataArray(values)], meta=GiftiMetaData(meta))
