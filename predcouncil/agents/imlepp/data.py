"""Find the data sets under the folder given as `--data`. None is bundled with the package."""

from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from predcouncil.errors import InputError
from predcouncil.schemas.record import digest

# Each data set's usual folder name, and a file that identifies the folder if it has another name.
DATA_SETS = {
    "bistable": "nc.csv",
    "natural-stories": "processed_wordinfo.tsv",
    "sap-garden-path": "items_ClassicGP*.csv",
    "ucl-n400-reading": "all_measures.csv",
    "novels": "*.txt*",
}


def _identifies(file: Path, data_set: str) -> bool:
    return fnmatch(file.name.lower(), DATA_SETS[data_set].lower())


@dataclass(frozen=True)
class DataSets:
    """Locates data sets. `root` contains their folders, or is one of them with the others beside it."""

    root: Path | None
    asked: set[str] = field(default_factory=set)

    def find(self, name: str) -> Path | None:
        """A data set's folder, or None if it is absent. For the novels it may be a single book."""
        self.asked.add(name)
        if self.root is None:
            return None
        if self.root.is_file() and name == "novels" and _identifies(self.root, name):
            return self.root
        folder = self.root if self.root.is_dir() else self.root.parent
        if (folder / name).is_dir():
            return folder / name
        # A licence is a text file too, so a folder counts as novels only if it matches no other data set.
        own = next(
            (each for each in DATA_SETS if any(_identifies(file, each) for file in folder.iterdir())), None
        )
        if own == name:
            return folder
        return folder.parent / name if own and (folder.parent / name).is_dir() else None

    def require(self, name: str) -> Path:
        if found := self.find(name):
            return found
        where = f"{self.root} does not have it" if self.root else "no --data was given"
        raise InputError(
            f"This experiment needs the data set {name!r}, and {where}. Give --data a folder that holds"
            f" {name}/{DATA_SETS[name]}; docs/imlepp.md says where to get it."
        )

    def stamp(self) -> str:
        """A hash that changes whenever a file of a requested data set changes."""
        paths = [found for name in sorted(self.asked) if (found := self.find(name))]
        files = [file for place in paths for file in (place, *sorted(place.rglob("*"))) if file.is_file()]
        facts = {str(file): file.stat() for file in files}
        return digest(
            {file: (each.st_size, each.st_mtime_ns, each.st_ctime_ns) for file, each in facts.items()}
        )
