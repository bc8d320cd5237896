"""Files to papers: recognise each file, and read it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.placement import Needs
from predcouncil.actors.work import Batch, Role, Worker
from predcouncil.agents.reader.sources import reader_version
from predcouncil.agents.reader.versions import opening, same_study
from predcouncil.files.owned import file_digest
from predcouncil.pipelines.literature.paper_files import MARKDOWN, crops_of
from predcouncil.pipelines.literature.replacing import Replacements
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.names import readable
from predcouncil.schemas.paper import Paper
from predcouncil.schemas.record import digest
from predcouncil.store import studies
from predcouncil.store.database import Store
from predcouncil.store.studies import READ

if TYPE_CHECKING:
    from predcouncil.agents.reader.read import ParsedPaper


def reader_role() -> Role:
    return Role("reading", _reader, partial(Needs, 0.5, single_threaded=True))


class PaperFlow:
    """Reads each file that is new, and hands every paper of the map to `prepare`."""

    def __init__(self, coordinator: Coordinator, reader: Role, prepare: Callable[[str, Paper], None]) -> None:
        self.coordinator, self.store = coordinator, coordinator.store
        self.reader, self._prepare = reader, prepare
        self.sources = studies.load_sources(self.store)
        # The study of each file that this job was given.
        self.given: dict[Path, str] = {}
        # What `finish` needs of each paper, so that none is loaded twice.
        self._openings: dict[str, Paper] = {}
        self._reader_version = reader_version()
        self._digests: dict[Path, str] = {}
        self.replacements = Replacements(self.store, self._digests, coordinator.observer.notice)

    def start(self, files: Iterable[Path]) -> None:
        """Submit the files that are new, and take up the map's other papers where they stand."""
        stored = studies.load_studies(self.store)
        taken = {study.casefold() for study in stored}
        digests = self._digests
        digests |= {file: file_digest(file) for file in files}
        taken |= {self.sources[each].casefold() for each in digests.values() if each in self.sources}
        taken |= {file.parent.name.casefold() for file in digests if self._is_in_the_way(file)}
        for file, content in digests.items():
            # A study also knows its earlier texts, and an edit that is undone brings one back.
            if (edited := self.replacements.edited(file)) and self.sources.get(content) == edited:
                del self.sources[content]
            self.given[file] = self.sources.get(content) or self._new_study(file, content, taken)
        self.replacements.note(self.given, self._may_be_source)
        seen: set[str] = set()
        for file, study in self.given.items():
            content = digests[file]
            if study in seen or (study in stored and not self.replacements.is_source(study, file)):
                self.coordinator.observer.notice(f"{file.name} is the same paper as {study}.")
            else:
                seen.add(study)
                self._read(study, file, content)
        for study in stored.keys() - seen:
            if paper := studies.load_paper(self.store, study):
                self._hand_on(study, paper)

    def finish(self) -> list[Failure]:
        """Replace edited studies, and flag second versions. Returns the files that could not be read."""
        self.replacements.settle(self.given)
        with self.store.transaction():
            self.replacements.note(self.given, self._may_be_source)
        for study in self.replacements.replaced:
            self._openings.pop(study, None)
        flag_versions(self.store, self._openings)
        return [
            Failure(item=str(file), cause=fault.cause)
            for file, study in self.given.items()
            for key in self.store.slots(study, READ).values()
            if (fault := self.store.fault(key))
        ]

    def _is_in_the_way(self, file: Path) -> bool:
        """Whether a study named after the paper's folder would have its text written over the paper."""
        place = studies.paper_folder(self.store, file.parent.name) / MARKDOWN
        return file.name.casefold() == MARKDOWN and place.exists() and place.samefile(file)

    def _may_be_source(self, study: str, file: Path) -> bool:
        """Whether the study is new, or was read from these bytes or this name."""
        slots, own = self.store.slots(study, READ), self._read_key(file, self._digests[file])
        return not slots or any(key == own or name == readable(file.name) for (_, name), key in slots.items())

    def _read_key(self, file: Path, content: str) -> str:
        return digest(READ, content, file.suffix.lower(), self._reader_version)

    def _new_study(self, file: Path, content: str, taken: set[str]) -> str:
        plain = unicodedata.normalize("NFC", readable(file.stem))
        stem = re.sub(r"[^\w&+.,-]+", "_", plain).strip("._-")[:60] or "paper"
        study = next(name for n in count(1) if (name := stem + f"-{n}" * (n > 1)).casefold() not in taken)
        taken.add(study.casefold())
        # A file of this name that could not be read gives way to its repaired copy.
        if study in self.sources.values():
            self.replacements.drop(study)
            self.sources = studies.load_sources(self.store)
        self._note_source(content, study)
        return study

    def _note_source(self, content: str, study: str) -> None:
        self.sources[content] = study
        studies.save_source(self.store, content, study)

    def _read(self, study: str, file: Path, content: str) -> None:
        key = self._read_key(file, content)
        if key not in self.store.slots(study, READ).values():
            self.store.set_slots(study, READ, {("", readable(file.name)): key})
        fault, paper = self.store.fault(key), self.store.result(key, Paper)
        if fault and fault.lasting:
            return
        if paper and len(crops_of(self.store, study, paper)) == sum(
            bool(figure.image) for figure in paper.figures
        ):
            self._admit(study, file, content, paper)
            return
        self.store.forget(key)
        self.coordinator.submit(
            Batch(
                self.reader,
                {key: readable(file.name)},
                shared=file.read_bytes,
                keep=partial(self._keep_crops, study),
                then=lambda: self._admit(study, file, content, self.store.result(key, Paper)),
            )
        )

    def _keep_crops(self, study: str, reading: "ParsedPaper") -> Paper:
        for name, png in reading.crops.items():
            self.store.files.write(studies.paper_file(study, name), png)
        return reading.paper

    def _admit(self, study: str, file: Path, content: str, paper: Paper | None) -> None:
        if paper is None:
            return
        # A second download of a paper often differs in its bytes alone.
        text = digest([passage.text for passage in paper.passages])
        original = self.sources.get(text, study)
        with self.store.transaction():
            if original not in (study, self.replacements.edited(file)):
                self.replacements.drop(study)
                self._note_source(content, original)
                self.given[file] = original
                self.coordinator.observer.notice(f"{file.name} is the same paper as {original}.")
                return
            self._note_source(text, study)
            if paper.unread_pages:
                pages = ", ".join(map(str, paper.unread_pages))
                self.coordinator.observer.notice(f"{file.name}: these scanned pages gave no text: {pages}.")
            self._hand_on(study, paper)
            self.replacements.stand_down(study)

    def _hand_on(self, study: str, paper: Paper) -> None:
        self._openings[study] = opening(paper)
        self._prepare(study, paper)


def flag_versions(store: Store, at_hand: Mapping[str, Paper]) -> None:
    """Mark each preprint whose published version is in the map. Papers not `at_hand` are loaded."""
    known = studies.load_studies(store)
    found = ((study, at_hand.get(study) or studies.load_paper(store, study)) for study in known)
    openings = {study: opening(paper) for study, paper in found if paper}
    versions = same_study(openings)
    with store.transaction():
        for id_ in openings:
            if known[id_].same_as != versions.get(id_):
                flagged = known[id_].model_copy(update={"same_as": versions.get(id_)})
                studies.save_study(store, flagged, studies.load_paper(store, id_))


def _reader() -> Worker:
    from predcouncil.agents.reader.read import read_paper

    return lambda content, names: [read_paper(name, content) for name in names]
