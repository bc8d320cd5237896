"""A map follows the user's own glossary and council, so an edit counts without its option being repeated."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeVar, get_args

from predcouncil.councils import PRESETS
from predcouncil.files.documents import find_named
from predcouncil.files.owned import file_digest
from predcouncil.files.paths import file_at, place_of
from predcouncil.ontology import SHIPPED
from predcouncil.ontology.exam import exam_beside
from predcouncil.schemas.literature import MapSettings, SettingsFile, SettingsFiles
from predcouncil.schemas.record import digest
from predcouncil.store.database import Store

T = TypeVar("T")
Kind = Literal["glossary", "council"]
_PRESETS = {"glossary": SHIPPED, "council": PRESETS}
_RECORD = "settings files"


class SettingsTracker:
    """The files that one job takes its settings from. A preset is not followed: an upgrade is no edit."""

    def __init__(self, store: Store, notice: Callable[[str], None] = lambda _: None) -> None:
        self.store, self.notice = store, notice
        self._files = dict((store.record(_RECORD, SettingsFiles) or SettingsFiles()).files)

    def choose(self, kind: Kind, given: T | None) -> T | Path | None:
        """What to load: the option that was given, else the map's own file if it was edited."""
        if given:
            path = find_named(given, _PRESETS[kind], kind) if isinstance(given, str | Path) else None
            self._files[kind] = self._seen(kind, path) if path and path.parent != _PRESETS[kind] else None
            return given
        if not (known := self._files.get(kind)):
            self._warn_of_unknown_file(kind)
            return None
        if not (found := self._find(known)):
            self.notice(f"The {kind} {file_at(known.place)} is gone, so the map's own copy is used.")
            return None
        self._files[kind] = now = self._seen(kind, found)
        if now.content == known.content:
            return None
        self.notice(f"The {kind} {found} has been edited, and this job follows the edit.")
        return found

    def edited(self) -> dict[str, str]:
        """The name of each file that has changed since the map was scored."""
        return {
            kind: found.name
            for kind in get_args(Kind)
            if (known := self._files.get(kind)) and (found := self._find(known))
            if _content(kind, found) != known.content
        }

    def save(self) -> None:
        self.store.set_record(_RECORD, SettingsFiles(files=self._files))

    def _find(self, known: SettingsFile) -> Path | None:
        """A copy of a whole project follows its own files."""
        paths = (
            os.path.normpath(self.store.folder.resolve() / file_at(known.from_map)),
            file_at(known.place),
        )
        return next((Path(each).absolute() for each in paths if os.access(each, os.R_OK)), None)

    def _seen(self, kind: Kind, path: Path) -> SettingsFile:
        return SettingsFile(
            place=place_of(path), from_map=place_of(path, self.store.folder), content=_content(kind, path)
        )

    def _warn_of_unknown_file(self, kind: Kind) -> None:
        """Version 0.1.0 kept a file's content and not its path."""
        settings = self.store.record("settings", MapSettings)
        held = settings and getattr(settings, kind)
        if (
            held
            and kind not in self._files
            and held.name not in {file.stem for file in _PRESETS[kind].iterdir()}
        ):
            self.notice(
                f"This map does not know the file of its {kind} {held.name}."
                f" Give --{kind} once, and later edits are followed."
            )


def _content(kind: Kind, path: Path) -> str:
    files = [path, exam_beside(path)] if kind == "glossary" else [path]
    return digest([file_digest(file) for file in files if file.is_file()])
