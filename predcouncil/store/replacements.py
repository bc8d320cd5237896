"""New content at a study's path replaces the study.

The new content is read and scored as a study of its own, and takes the old one's id as the job ends. So a
file that cannot be read loses nothing, and no work on the old text can land on the new one.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from predcouncil.analysis.literature.versions import first_passages, is_revision, same_study
from predcouncil.files.paths import file_at, place_of
from predcouncil.schemas.literature import Origin
from predcouncil.schemas.names import readable
from predcouncil.schemas.paper import Paper
from predcouncil.store import studies
from predcouncil.store.database import Store
from predcouncil.store.paper_files import crops_of, inherit_paper, save_paper
from predcouncil.store.studies import READ


class Replacements:
    """`contents` has the digest of each file that a job was given."""

    def __init__(self, store: Store, contents: Mapping[Path, str], notice: Callable[[str], None]) -> None:
        self.store, self.contents, self.notice = store, contents, notice
        self.origins = studies.load_origins(store)
        self.replaced: list[str] = []
        # Whose file each was, before this job.
        self._owners = {origin.place: id_ for id_, origin in self.origins.items() if not origin.replaces}

    def edited(self, file: Path) -> str | None:
        """The study that was read from other content at this path."""
        origin = self.origins.get(study := self._owners.get(place_of(file), ""))
        return study if origin and origin.content != self.contents[file] else None

    def is_source(self, study: str, file: Path) -> bool:
        """Whether the study was read from these bytes, and not from another copy or an earlier text."""
        return study in self.origins and self.origins[study].content == self.contents[file]

    def note(self, given: Mapping[Path, str], may_be_source: Callable[[str, Path], bool]) -> None:
        """Record the file of each study that has none, or whose own is gone. The likeliest comes first."""
        for file in sorted(
            given, key=lambda file: (not self.edited(file), not self.is_source(given[file], file))
        ):
            origin = self.origins.get(study := given[file])
            is_there = origin and os.path.exists(file_at(origin.place))  # noqa: PTH110 (it never raises)
            if not is_there and (self.is_source(study, file) or may_be_source(study, file)):
                self._set(study, file, replaces=self.edited(file))

    def exclude_replaced(self, study: str) -> None:
        """A job that is stopped must not leave both texts counted."""
        earlier = (origin := self.origins.get(study)) and origin.replaces
        if earlier and (facts := studies.load_study(self.store, earlier)):
            flagged = facts.model_copy(update={"same_as": study})
            studies.save_study(self.store, flagged, studies.load_paper(self.store, earlier))

    def drop(self, study: str) -> None:
        inherit_paper(self.store, study)
        studies.remove_study(self.store, study)
        self.origins.pop(study, None)

    def settle(self, given: dict[Path, str]) -> None:
        """Drop what the given files no longer hold. `given` follows each study that takes another's id."""
        at_place, namesakes = defaultdict(list), defaultdict(list)
        for study, origin in self.origins.items():
            at_place[origin.place].append(study)
        known, at_hand = studies.load_studies(self.store), set(given.values())
        for study in known.keys() - at_hand:
            for _, name in self.store.slots(study, READ):
                namesakes[name, known[study].title].append(study)
        for file in given:
            with self.store.transaction():
                rivals = [other for other in at_place.pop(place_of(file), ()) if other != given[file]]
                # The first text comes last, since the new one may take its id.
                for other in sorted(filter(self.origins.get, rivals), key=self._is_first):
                    self._settle_one(given, file, other)
                study, name = given[file], readable(file.name)
                # A file that was moved as well as edited, or whose path was never recorded.
                for other in namesakes.pop((name, known[study].title), ()) if study in known else ():
                    if (len(other), other) < (len(study), study) and self._is_revision(other, given[file]):
                        self._take_over(given, file, other)
        self._owners.clear()

    def _settle_one(self, given: dict[Path, str], file: Path, other: str) -> None:
        study = given[file]
        is_new = (origin := self.origins.get(study)) is not None and origin.replaces == other
        if other in given.values() and not (is_new and self._is_revision(other, study)):
            # Its file was renamed, and another took the name.
            self._set(other, None)
            if is_new:
                self._set(study, file)
        elif not studies.load_study(self.store, other):
            self.drop(other)
            if is_new:
                self._set(study, file)
        elif not studies.load_study(self.store, study):
            self.notice(f"{file.name} has changed but cannot be read, so {other} keeps its earlier text.")
        elif is_new:
            self._take_over(given, file, other)
        else:
            self.drop(other)
            self.notice(f"{file.name} now holds {study}, which replaces {other}.")

    def _take_over(self, given: dict[Path, str], file: Path, old: str) -> None:
        store, new = self.store, given[file]
        paper = studies.load_paper(store, new)
        assert paper, "only a paper that was read replaces another"
        if self._is_revision(old, new):
            # A copy of the earlier text is then still known, and does not come back as a second study.
            studies.move_sources(store, old, new)
        self.drop(old)
        studies.copy_slots(store, new, old)
        studies.move_sources(store, new, old)
        for name, crop in crops_of(store, new, paper).items():
            store.files.write(studies.paper_file(old, name), crop.read_bytes())
        save_paper(store, old, paper)
        self.drop(new)
        self._set(old, file)
        given.update({each: old for each, study in given.items() if study == new})
        self.replaced.append(old)
        self.notice(f"{file.name} has changed, and its new text replaces the study {old}.")

    def _is_first(self, study: str) -> bool:
        return not self.origins[study].replaces

    def _is_revision(self, old: str, new: str) -> bool:
        before, after = (studies.load_paper(self.store, study) for study in (old, new))
        return bool(before and after and is_revision(before, after))

    def _set(self, study: str, file: Path | None, replaces: str | None = None) -> None:
        self.origins.pop(study, None)
        if file:
            self.origins[study] = Origin(place=place_of(file), content=self.contents[file], replaces=replaces)
        studies.save_origin(self.store, study, self.origins.get(study))


def flag_versions(store: Store, at_hand: Mapping[str, Paper]) -> None:
    """Mark each preprint whose published version is in the map. Papers not `at_hand` are loaded."""
    known = studies.load_studies(store)
    found = ((study, at_hand.get(study) or studies.load_paper(store, study)) for study in known)
    openings = {study: first_passages(paper) for study, paper in found if paper}
    versions = same_study(openings)
    with store.transaction():
        for id_ in openings:
            if known[id_].same_as != versions.get(id_):
                flagged = known[id_].model_copy(update={"same_as": versions.get(id_)})
                studies.save_study(store, flagged, studies.load_paper(store, id_))
