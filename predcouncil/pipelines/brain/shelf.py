"""A sweep's shelf, which also holds scans and their sound."""

import numpy as np

from predcouncil.pipelines.shared.shelf import FOLDER
from predcouncil.pipelines.shared.sound_shelf import SoundShelf
from predcouncil.schemas.array import Array
from predcouncil.schemas.space import StoredScan


class ScanShelf(SoundShelf):
    def keep_whole(self, name: str, array: Array) -> str:
        """A file that can be read in parts."""
        file = f"{FOLDER}/scans/{name}.npy"
        with self.store.files.replacing(file) as partial:
            np.save(partial, array)
        return file

    def scan(self, key: str) -> StoredScan | None:
        found = self.store.result(key, StoredScan)
        whole = found and all((self.store.folder / file).is_file() for file in (found.file, found.targets))
        return found if whole else None

    def targets(self, scan: StoredScan) -> Array:
        return np.asarray(np.load(self.store.folder / scan.targets))

    def responses(self, scan: StoredScan, targets: Array) -> Array:
        """(volume, target), with NaN for the targets that the scan lacks."""
        own = self.targets(scan)
        rows = np.searchsorted(own, targets).clip(max=len(own) - 1)
        values = np.asarray(np.load(self.store.folder / scan.file, mmap_mode="r")[rows])
        values[own[rows] != targets] = np.nan
        return values.T
